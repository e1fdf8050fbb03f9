# Checks submodules out, and empties those that aren't wanted.

# Prints the name of the submodule at $1, if it is to be checked out.
submodule_at() {
  [ -n "$submodules" ] || return 0
  git config -z --file .gitmodules --get-regexp '^submodule\..*\.path$' | as_lines |
    WANTED=$1 awk -F '\001' '$2 == ENVIRON["WANTED"] { print substr($1, 11, length($1) - 15) }' |
    while IFS= read -r found; do
      case /$found/ in */../* | */./* | *//*) continue ;; esac
      if git config "submodule.$found.url" >/dev/null &&
        [ "$(git config "submodule.$found.update")" != none ]; then
        printf '%s\n' "$found"
      fi
    done | tail -n 1
}

# Deletes all in the folder $1 but the repositories that $scratch/modules lists.
prune_modules() {
  for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
    if ! is_folder "$entry"; then
      rm -f "$entry"
    elif ! grep -qF "$entry/" "$scratch/modules"; then
      rm -rf "$entry"
    elif ! grep -qxF "$entry/" "$scratch/modules"; then
      prune_modules "$entry"
    fi
  done
}

check_out_submodule() (
  url=$(git config "submodule.$name.url")
  ref=$(git rev-parse "HEAD:$path")
  depth=0 merge_into=
  [ "$(git config --file .gitmodules --bool "submodule.$name.shallow")" != true ] || depth=1
  [ "$(realpath "./$path")" = "$PWD/$path" ] || fail "A link leads the submodule $path elsewhere."
  [ "$(grep -cF "$GIT_DIR/modules/$name/" "$scratch/modules")" -eq 1 ] ||
    fail "The repository of another submodule would be inside that of $path; rename one."
  cd "./$path"
  export GIT_PROTOCOL_FROM_USER=0  # The repository chose this URL.
  clone "$GIT_DIR/modules/$name"
)

update_submodules() {
  if [ -n "$submodules" ] && [ -s "$scratch/links" ]; then git submodule --quiet init; fi
  while IFS= read -r path; do
    name=$(submodule_at "$path")
    if [ -n "$name" ]; then
      printf '%s\n' "$GIT_DIR/modules/$name/"
    elif [ -e "$path/.git" ] || [ -L "$path/.git" ]; then
      remove "$path"
      mkdir "./$path"
    fi
  done <"$scratch/links" >"$scratch/modules"
  [ -s "$scratch/modules" ] || rm -rf "$GIT_DIR/modules"
  prune_modules "$GIT_DIR/modules"
  while IFS= read -r path; do
    name=$(submodule_at "$path")
    if [ -n "$name" ]; then check_out_submodule </dev/null; fi
  done <"$scratch/links"
}

# Brings the index and the working tree to the commit, and touches no file that is right.

# Runs git where the only .gitattributes and .lfsconfig are the commit's.
git_apart() (
  cd "$scratch/empty"
  GIT_WORK_TREE=$PWD git "$@"
)

fetch_large_files() {
  case ${GIT_LFS_SKIP_SMUDGE-} in 1 | true | on | yes) return ;; esac
  [ -n "$(git_apart ls-files ':(attr:filter=lfs)')" ] || return 0
  git lfs version >/dev/null 2>&1 ||
    fail "The repository uses Git LFS, and this agent has no git-lfs on its PATH; install it there."
  git config filter.lfs.process >/dev/null || git lfs install --local --skip-repo >/dev/null
  if [ -d "$GIT_DIR/lfs/objects" ]; then  # git-lfs trusts any object of the right size.
    [ -e "$notes/index" ] || touch -d @0 "$notes/index"
    (
      cd "$GIT_DIR/lfs/objects"
      find . -type f -cnewer "$notes/index" -exec sha256sum -z {} + |
        grep -zvE '^(.{64})  .*/\1$' | cut -z -c67- | xargs -0 rm -f
    )
  fi
  git_apart lfs fetch origin "$commit" >&2 || fail "The repository's LFS files can't be fetched."
  # git-lfs notes how it logged in, but only if it had something to download.
  git config --local --name-only --get-regexp '^lfs\..*\.access$' |
    xargs -r -d '\n' -n 1 git config --unset-all
}

# Makes the commit's index. Its entries are up to date for the files that nothing has touched.
make_index() {
  {
    git ls-tree -r "$commit" | grep -E '[/[:space:]]\.(gitattributes|lfsconfig)"?$' || true
    git config --get-regexp '^(core\.(autocrlf|eol|symlinks|attributesfile)$|filter\.|lfs\.)' || :
    echo "${GIT_LFS_SKIP_SMUDGE-} $(umask)"
  } | sha256sum >"$scratch/conversions"
  if cmp -s "$scratch/conversions" "$notes/conversions"; then
    cp -p "$notes/index" "$GIT_DIR/index" && git read-tree --reset "$commit" && return
  fi 2>/dev/null
  rm -f "$GIT_DIR/index"
  git read-tree "$commit"
}

# Narrows $scratch/same to the files of which a command says the same here and in $scratch/fresh.
# The sed script $1 takes the name from a line of its output.
keep_alike() {
  name=$1
  shift
  xargs -0 -r "$@" -- <"$scratch/same" 2>/dev/null | sort -z >"$scratch/here"
  (cd "$scratch/fresh" && xargs -0 -r "$@" --) <"$scratch/same" | sort -z |
    comm -z -12 - "$scratch/here" | sed -zn "$name" >"$scratch/alike"
  mv "$scratch/alike" "$scratch/same"
}

# Marks the other files that are right as up to date, so that they keep their times. Git's own
# comparison won't do, as it overlooks line endings and takes an LFS pointer for its file.
keep_right_files() {
  git diff-files --name-only -z --diff-filter=M --ignore-submodules >"$scratch/same"
  [ -s "$scratch/same" ] || return 0
  git_apart checkout-index --force --prefix="$scratch/fresh/" -z --stdin <"$scratch/same"
  keep_alike 's/^8[^ ]* [^ ]* //p' stat --printf '%f %s %n\0'  # Only regular files.
  keep_alike 's/^[^ ]*  //p' sha256sum -z
  git update-index --info-only -z --stdin <"$scratch/same"
}

links_in() { sed -n 's/^160000 //p' "$1"; }
files_in() { sed -n '/^160000 /!s/^[0-7]* //p' "$1" | sort -u; }

update_files() {
  list_tracked >"$scratch/tracked"
  files_in "$scratch/tracked" >"$scratch/files"
  files_in "$notes/tracked" | comm -23 - "$scratch/files" >"$scratch/gone"
  keep_right_files
  git diff-files --name-only -z --ignore-submodules | as_lines | cat - "$scratch/gone" |
    spare_mounts "$PWD/"
  links_in "$scratch/tracked" >"$scratch/links"
  links_in "$notes/tracked" | comm -23 - "$scratch/links" >"$scratch/former"
  cat "$scratch/links" "$scratch/former" | spare_mounts "$PWD/" around

  # A former submodule goes. A clone that a build has merely added to the index stays.
  while IFS= read -r path; do
    if [ -f "$path/.git" ]; then remove "$path"; fi
  done <"$scratch/former"
  # Git deletes the files, as it follows no link and takes the emptied folders along.
  {
    sed "s/^/160000 $commit\t/" "$scratch/former"
    sed "s/^/100644 $commit\t/" "$scratch/gone"
  } | as_names |
    GIT_INDEX_FILE=$scratch/index git update-index -z --index-info
  GIT_INDEX_FILE=$scratch/index git read-tree --reset -u "$(git hash-object -t tree /dev/null)"

  cp "$scratch/tracked" "$notes/tracked"
  git checkout --quiet --force --detach "$commit"
  rm -f "$notes/conversions"
  cp -p "$GIT_DIR/index" "$notes/index"
  cp "$scratch/conversions" "$notes/conversions"
}

# Brings a clone's repository to what a first fetch would make.

# Prints the index's entries as lines of a mode and a path. The clone's settings are a build's, and
# must get no command run.
list_tracked() {
  GIT_ALLOW_PROTOCOL=none git -c core.fsmonitor= ls-files --stage -z | as_lines | sed 's/ [^\t]*\t/ /'
}

# Makes $GIT_DIR a folder without links, and notes what a build has added to the working tree.
take_over() {
  printf '%s\0' "$GIT_DIR" | as_lines | spare_mounts ""
  tracked=$(GIT_DIR=.git list_tracked 2>/dev/null)
  is_folder "$GIT_DIR" || rm -f "$GIT_DIR"
  mkdir -p "$GIT_DIR"
  make_writable "$GIT_DIR"
  find "$GIT_DIR" ! -type d ! -type f -delete
  [ -d "$notes" ] || rm -f "$notes"
  rm -rf "$scratch"
  mkdir -p "$scratch/empty"
  pwd >"$notes/folder"
  printf '%s\n' "$tracked" >>"$notes/tracked"
  sort -u -o "$notes/tracked" "$notes/tracked"
  if [ ! -e "$notes/tips" ]; then
    git rev-parse --quiet --verify HEAD >"$notes/tips" 2>/dev/null || true
    cp "$GIT_DIR/shallow" "$notes/shallow" 2>/dev/null || true
    touch -d @0 "$notes/tips"  # So that the objects are checked.
  fi
}

# Sets $source to what the ref stands for on the remote: a full name, or else a commit. It asks from
# an empty repository, as the clone's settings may be a build's.
look_up() {
  set -- --git-dir="$scratch/asking"
  git "$@" init --quiet --template=
  git "$@" config remote.origin.url "$url"
  git "$@" ls-remote --symref origin HEAD 'refs/heads/*' 'refs/tags/*' "${ref:-HEAD}" \
    >"$scratch/remote"
  source=$(REF=${ref:-HEAD} awk '
    BEGIN { ref = ENVIRON["REF"]; bare = ref; sub(/^origin\//, "", bare) }
    $1 == "ref:" { if ($3 == ref) target = $2; next }
    { has[$2] = 1 }
    END {
      count = split(ref " refs/heads/" ref " refs/tags/" ref " refs/heads/" bare " refs/" ref,
                    names, " ")
      for (i = 1; i <= count && !target; i++) if (names[i] in has) target = names[i]
      print target
    }' "$scratch/remote")
  # Whoever can push could name a branch after a commit.
  if printf '%s\n' "$ref" | grep -qxE '[0-9a-f]{40}|[0-9a-f]{64}'; then
    source=$ref
  elif [ -z "$source" ]; then
    printf '%s\n' "$ref" | grep -qxE '[0-9a-fA-F]{4,64}' ||
      fail "The repository has no branch or tag \"${ref:-HEAD}\"."
    source=$ref
  fi
  export GIT_DEFAULT_HASH=sha1
  if grep -qE '^[0-9a-f]{64}' "$scratch/remote"; then GIT_DEFAULT_HASH=sha256; fi
}

# Empties $GIT_DIR but for objects, notes and submodules, and makes a repository of it again.
renew() {
  find "$GIT_DIR" -mindepth 1 -maxdepth 1 \
    ! \( -type d \( -name objects -o -name lfs -o -name modules -o -name drover \) \) \
    -exec rm -rf {} +
  if [ -d "$GIT_DIR/lfs" ]; then
    find "$GIT_DIR/lfs" -mindepth 1 -maxdepth 1 ! \( -type d -name objects \) -exec rm -rf {} +
  fi
  git init --quiet
  git config remote.origin.url "$url"
  git config remote.origin.fetch '+refs/heads/*:refs/remotes/origin/*'
  if [ "$GIT_DIR" != "$PWD/.git" ]; then
    git config core.worktree "$(realpath --relative-to="$GIT_DIR" .)"
    remove .git
    printf 'gitdir: %s\n' "$(realpath --relative-to=. "$GIT_DIR")" >.git
  fi
}

# Gives the history that is here some refs, so that the server sends only what is new. Fails if a
# build has damaged it.
offer_history() {
  touched=$(find "$GIT_DIR/objects" -cnewer "$notes/tips" -print -quit)
  (
    cd "$GIT_DIR/objects"
    find . -regextype posix-extended -type f \
      ! -regex '\./([0-9a-f]{2}/[0-9a-f]+|pack/[a-z]+-[0-9a-f]+\.(pack|idx|rev|mtimes))' -delete
  )
  if [ -s "$notes/shallow" ]; then cp "$notes/shallow" "$GIT_DIR/shallow"; fi
  awk '{ print "create refs/drover/" NR, $0 }' "$notes/tips" | git update-ref --stdin
  if [ -n "$touched" ]; then
    git rev-list --quiet --objects --all
    [ "$(git cat-file --batch-all-objects --batch-check --unordered | grep -c missing)" -eq 0 ]
  fi
}

fetch() {
  git fetch --quiet --force --no-tags --no-recurse-submodules --update-shallow --refmap= "$@"
}

fetch_everything() {
  if [ -e "$GIT_DIR/shallow" ]; then set -- "$@" --unshallow; fi
  fetch origin '+refs/heads/*:refs/remotes/origin/*' '+refs/tags/*:refs/tags/*' "$@"
}

# Sets $commit, if a branch or a tag leads to the ref. Any other commit here may be a build's own.
find_commit() {
  commit=$(git rev-parse --quiet --verify "$ref^{commit}") &&
    [ -z "$(git rev-list -1 "$commit" --not --remotes --tags)" ]
}

fetch_commit() {
  if [ "$depth" -eq 0 ]; then
    fetch_everything
    if find_commit; then return; fi
  fi
  # With a depth, git asks the server even for a commit that it has.
  if fetch --depth=$((depth > 0 ? depth : 2147483647)) origin "$ref:refs/drover/wanted"; then
    commit=$(git rev-parse --verify 'refs/drover/wanted^{commit}')
  else
    echo "Looking for $ref in the whole history."
    fetch_everything
    find_commit || fail "The repository has no branch, tag or commit \"$ref\"."
  fi
}

fetch_named() {
  case $source in
    refs/heads/*) target=refs/remotes/origin/${source#refs/heads/} ;;
    refs/tags/*) target=$source ;;
    *) target=refs/drover/wanted ;;
  esac
  if [ "$depth" -gt 0 ]; then
    fetch --depth="$depth" origin "$source:$target"
  else
    fetch_everything "$source:$target"
  fi
  commit=$(git rev-parse --verify "$target^{commit}")
}

# Left to itself, git would also bring the tags of commits that only earlier builds needed.
fetch_tags_of_history() {
  git rev-list "$commit" | awk '
    NR == FNR { has[$1]; next }
    $1 in has && $2 ~ /^refs\/tags\// { sub(/\^[{][}]$/, "", $2); print $2 ":" $2 }
  ' - "$scratch/remote" >"$scratch/tags"
  xargs -r -d '\n' git fetch --quiet --force --no-tags --no-recurse-submodules origin \
    <"$scratch/tags"
}

# Replaces $commit with its merge into $merge_into. The author and the time are fixed, so that each
# stage makes the same commit.
merge() {
  head=$commit
  (ref=$merge_into && fetch_commit)
  git merge-tree --write-tree --name-only "$merge_into" "$head" >"$scratch/merge" || {
    [ $? -eq 1 ] || fail "Merging needs git 2.38 or later on the agent, and a common history."
    sed '1,/^$/d' "$scratch/merge" >&2
    fail "The pull request conflicts with its target."
  }
  date="@$(git log -1 --format=%ct "$head") +0000"
  commit=$(GIT_AUTHOR_NAME=drover GIT_AUTHOR_EMAIL='' GIT_AUTHOR_DATE=$date \
    GIT_COMMITTER_NAME=drover GIT_COMMITTER_EMAIL='' GIT_COMMITTER_DATE=$date \
    git commit-tree --no-gpg-sign -p "$merge_into" -p "$head" -m "Merge $head into $merge_into" \
    "$(cat "$scratch/merge")")
}

# Sets $commit, and leaves the refs and the history that a first fetch would.
fetch_history() {
  case $source in
    HEAD | refs/*) fetch_named ;;
    *) fetch_commit ;;
  esac
  if [ -n "$merge_into" ]; then merge; fi
  if [ "$depth" -gt 0 ]; then fetch_tags_of_history; fi
  git update-ref --no-deref HEAD "$commit"
  git for-each-ref --format='delete %(refname)' refs/drover | git update-ref --stdin
  git pack-refs --all
  default=$(sed -n 's|^ref: refs/heads/\(.*\)\tHEAD$|refs/remotes/origin/\1|p' "$scratch/remote")
  if git show-ref --quiet --verify "$default"; then
    git symbolic-ref refs/remotes/origin/HEAD "$default"
  fi
  : >"$notes/shallow"
  if [ -e "$GIT_DIR/shallow" ]; then
    git rev-list --all | grep -xFf "$GIT_DIR/shallow" | sort >"$notes/shallow"
    cp "$notes/shallow" "$GIT_DIR/shallow"
  fi
  [ -s "$notes/shallow" ] || rm -f "$GIT_DIR/shallow"
  rm -f "$GIT_DIR/FETCH_HEAD"
  git rev-parse HEAD --all | sort -u >"$notes/tips"
}

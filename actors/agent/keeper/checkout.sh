#!/bin/sh
# A git step. It starts in the workspace, and ends by writing the commit and the branch to $result.
# No credentials reach a file or a command line: git and ssh get them through pipes.
#
# A build may have done anything to the clone, so only its objects are used again and the rest is
# made anew. A submodule is a clone like any other. To spare work, a clone's $notes folder says how
# the last git step left it:
#   tips, shallow   where the fetched history starts and ends
#   tracked         the mode and path of all that git has put in the working tree
#   index           by which the files that no build has touched are known
#   conversions     the settings that turned blobs into those files
#   folder          where the clone was made
set -eu
url=$1 ref=$2 depth=$3 submodules=$4 folder=$5 credentials=$6 result=$7

final=3  # The status of a failure that cloning again wouldn't mend.
failure=1
fail() {
  printf '%s\n' "$1" >&2
  exit "$failure"
}

command -v git >/dev/null || fail "This agent has no git on its PATH; install it there."
case $ref in
  -* | +* | *:* | *'*'*) fail "\"$ref\" is not the name of a branch, a tag or a commit." ;;
esac

export GIT_TERMINAL_PROMPT=0 LC_ALL=C
# A server that falls silent must not hold the build for ever.
export GIT_HTTP_LOW_SPEED_LIMIT="${GIT_HTTP_LOW_SPEED_LIMIT:-1}"
export GIT_HTTP_LOW_SPEED_TIME="${GIT_HTTP_LOW_SPEED_TIME:-600}"
if [ -z "${GIT_SSH_COMMAND-}${GIT_SSH-}$(git -C / config core.sshCommand)" ]; then
  export GIT_SSH_COMMAND="ssh -o BatchMode=yes -o ConnectTimeout=60 -o ServerAliveInterval=60"
fi
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY

configure() {
  count=${GIT_CONFIG_COUNT:-0}
  export "GIT_CONFIG_KEY_$count=$1" "GIT_CONFIG_VALUE_$count=$2" "GIT_CONFIG_COUNT=$((count + 1))"
}

use_key() {
  agent=$(ssh-agent -s)
  eval "$agent" >/dev/null
  trap 'kill "$SSH_AGENT_PID"' EXIT
  printenv "$credentials" | tr -d '\r' | ssh-add -q - ||
    fail "The secret $credentials is not a private key without a passphrase."
}

# Only the URL's own server is given the password, and no helper of the agent's may store it.
use_password() {
  server=$(printf '%s\n' "$url" | sed -nE 's|^(https?://)([^/]*@)?([^/]+).*|\1\3|p')
  [ -n "$server" ] || fail "The secret $credentials is no private key, so it needs an HTTP URL."
  user=$(printf '%s\n' "$url" | sed -nE 's|%|\\x|g; s|^https?://([^/:]*)(:[^/]*)?@.*|\1|p')
  configure credential.helper ""
  configure "credential.$server.username" "$(env printf %b "${user:-git}")"
  configure "credential.$server.helper" "!answer() {
    secret=\$$credentials
    case \$secret in *:*) printf 'username=%s\n' \"\${secret%%:*}\" ;; esac
    printf 'password=%s\n' \"\${secret#*:}\"
  }; answer"
}

# Turns names that end in NUL into lines. \001 stands for a newline in a name.
as_lines() { tr '\n\0' '\1\n'; }
as_names() { tr '\1\n' '\n\0'; }

# Prints a mount point below the workspace that would be crossed by writing to a path of the input,
# which is relative to $1, or by deleting it. With "around" as $2, only one at or above a path.
crossed_mount() {
  BASE=$1 ROOT=$root awk -v only="${2-}" '
    function is_in(inner, outer) { return index(inner "/", outer "/") == 1 }
    BEGIN {
      while ((getline <"/proc/self/mountinfo") > 0) {
        gsub(/\\040/, " ", $5); gsub(/\\011/, "\t", $5); gsub(/\\012/, "\001", $5)
        count = split($5, parts, /\\134/)
        point = parts[1]
        for (i = 2; i <= count; i++) point = point "\\" parts[i]
        if (index(point, ENVIRON["ROOT"] "/") == 1) points[point]
      }
    }
    {
      path = ENVIRON["BASE"] $0
      for (point in points) if (is_in(path, point) || (!only && is_in(point, path))) found = point
    }
    END { print found }'
}

# Takes the input and the arguments of crossed_mount.
spare_mounts() {
  point=$(crossed_mount "$@")
  [ -z "$point" ] || fail "The git step would change files that are mounted at $point; unmount it."
}

make_writable() {
  find "$1" -type d ! -perm -700 -exec chmod u+rwx {} \;
}

is_folder() { [ -d "$1" ] && [ ! -L "$1" ]; }

# Deletes a path of the working tree, unless a link leads to it.
remove() {
  [ "$(realpath -m "./$1")" = "$PWD/$1" ] || [ "$1" = .git ] || return 0
  printf '%s\0' "$PWD/$1" | as_lines | spare_mounts ""
  if is_folder "./$1"; then make_writable "./$1"; fi
  rm -rf "./$1"
}

# Runs a function and sets $status. As the condition of an `if`, it would go on after an error.
try() {
  set +e
  (set -e; "$@")
  status=$?
  set -e
}

# Prints the index's entries as lines of a mode and a path.
list_tracked() {
  git -c core.fsmonitor= ls-files --stage -z | as_lines | sed 's/ [^\t]*\t/ /'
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
  if [ -z "$source" ]; then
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

# Sets $commit, and leaves the refs and the history that a first fetch would.
fetch_history() {
  case $source in
    HEAD | refs/*) fetch_named ;;
    *) fetch_commit ;;
  esac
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

check_out() {
  fetch_history
  make_index
  fetch_large_files
  update_files
}

check_out_again() {
  renew
  try offer_history 2>/dev/null
  [ "$status" -eq 0 ] || exit 1
  check_out
}

check_out_afresh() {
  renew
  check_out
}

# The old objects come back if new ones don't help, so that a failing server doesn't cost them.
start_afresh() {
  echo "The clone in $PWD can't be updated; cloning again."
  mv "$GIT_DIR/objects" "$scratch/objects"
  cp -p "$notes/tips" "$notes/shallow" "$scratch" 2>/dev/null || true
  find "$notes" -mindepth 1 -maxdepth 1 ! -name scratch ! -name tracked ! -name folder \
    -exec rm -rf {} +
  try check_out_afresh
  if [ "$status" -ne 0 ] && [ ! -e "$notes/tips" ]; then
    rm -rf "$GIT_DIR/objects"
    mv "$scratch/objects" "$GIT_DIR"
    mv "$scratch/tips" "$scratch/shallow" "$notes" 2>/dev/null || true
  fi
}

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
  depth=0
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

# Makes the current folder a checkout of $ref from $url, with its repository in $1.
clone() {
  export GIT_DIR="$1" GIT_WORK_TREE="$PWD"
  notes=$GIT_DIR/drover scratch=$GIT_DIR/drover/scratch
  take_over
  look_up  # First, so that an outage doesn't cost the clone.
  failure=$final
  if [ -s "$notes/tips" ] && [ -d "$GIT_DIR/objects" ]; then
    try check_out_again
    [ "$status" -eq 0 ] || [ "$status" -eq "$final" ] || start_afresh
  else
    rm -rf "$GIT_DIR/objects"
    try check_out_afresh
  fi
  failure=1
  [ "$status" -eq 0 ] || exit 1
  update_submodules
  rm -rf "$scratch"
}

if [ -n "$credentials" ]; then
  case $(printenv "$credentials") in
    *'PRIVATE KEY-----'*) use_key ;;
    *) use_password ;;
  esac
fi
# Work that git left in the background would be killed with the build, and leave its locks.
configure gc.autoDetach false
configure maintenance.autoDetach false
configure init.defaultBranch main
configure core.splitIndex false  # The index in the notes must be whole.
configure submodule.recurse false

[ -r /proc/self/mountinfo ] || fail "The git step can't see mount points; mount /proc on the agent."
root=$(pwd -P)
case $(realpath -m "$folder")/ in
  "$root"/*) ;;
  *) fail "A link leads the folder $folder out of the workspace." ;;
esac
mkdir -p "$folder"
cd -P "$folder"
# A volume may be mounted for the clone, if it holds nothing else.
if [ -z "$(ls -A)" ] || [ "$(cat .git/drover/folder 2>/dev/null)" = "$PWD" ]; then root=$PWD; fi
clone "$PWD/.git"

case $source in
  refs/heads/*) branch=origin/${source#refs/heads/} ;;
  refs/*) branch=$source ;;
  *) branch= ;;
esac
echo "$(git rev-parse HEAD) $branch" >"$result"
git --no-pager log -1 --format="Checked out %H: %s"

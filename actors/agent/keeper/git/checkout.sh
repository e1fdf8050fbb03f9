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
url=$1 ref=$2 depth=$3 submodules=$4 folder=$5 credentials=$6 result=$7 merge_into=$8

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

# Runs a function and sets $status. As the condition of an `if`, it would go on after an error.
try() {
  set +e
  (set -e; "$@")
  status=$?
  set -e
}

# The build puts each file in the place of its line.
. ./credentials.sh
. ./deletion.sh
. ./history.sh
. ./files.sh
. ./submodules.sh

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

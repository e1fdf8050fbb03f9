#!/bin/sh
# A git step. It starts in the workspace, and ends by writing the commit and the branch to $result.
# No credentials reach a file or a command line: git and ssh get them through pipes.
set -eu
url=$1 ref=$2 depth=$3 submodules=$4 folder=$5 credentials=$6 result=$7

fail() {
  echo "$1" >&2
  exit 1
}

command -v git >/dev/null || fail "This agent has no git on its PATH; install it there."
case $ref in
  -* | +* | *:* | *'*'*) fail "\"$ref\" is not the name of a branch, a tag or a commit." ;;
esac

export GIT_TERMINAL_PROMPT=0
# A server that falls silent must not hold the build for ever.
export GIT_HTTP_LOW_SPEED_LIMIT="${GIT_HTTP_LOW_SPEED_LIMIT:-1}"
export GIT_HTTP_LOW_SPEED_TIME="${GIT_HTTP_LOW_SPEED_TIME:-600}"
if [ -z "${GIT_SSH_COMMAND-}${GIT_SSH-}$(git -C / config core.sshCommand)" ]; then
  export GIT_SSH_COMMAND="ssh -o BatchMode=yes -o ConnectTimeout=60 -o ServerAliveInterval=60"
fi
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE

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
  server=$(printf '%s\n' "$url" | sed -nE 's|^(https?://)([^/@]*@)?([^/]+).*|\1\3|p')
  [ -n "$server" ] || fail "The secret $credentials is no private key, so it needs an HTTP URL."
  configure credential.helper ""
  configure "credential.$server.helper" "!answer() {
    secret=\$$credentials
    case \$secret in *:*) ;; *) secret=git:\$secret ;; esac
    printf 'username=%s\npassword=%s\n' \"\${secret%%:*}\" \"\${secret#*:}\"
  }; answer"
}

# Sets $source to what the ref stands for on the remote: a full name, or else a commit.
look_up() {
  listing=$(git ls-remote --symref origin "${ref:-HEAD}" "${ref#origin/}")
  source=$(printf '%s\n' "$listing" | REF=${ref:-HEAD} awk '
    BEGIN { ref = ENVIRON["REF"]; bare = ref; sub(/^origin\//, "", bare) }
    $1 == "ref:" { if ($3 == ref) target = $2; next }
    { has[$2] = 1 }
    END {
      count = split(ref " refs/heads/" ref " refs/tags/" ref " refs/heads/" bare, names, " ")
      for (i = 1; i <= count && !target; i++) if (names[i] in has) target = names[i]
      print target
    }')
  if [ -z "$source" ]; then
    printf '%s\n' "$ref" | grep -qxE '[0-9a-fA-F]{4,64}' ||
      fail "The repository has no branch or tag \"${ref:-HEAD}\"."
    source=$ref
  fi
}

fetch() {
  git -c remote.origin.fetch='+refs/tags/*:refs/tags/*' remote prune origin >/dev/null || return
  set -- --quiet --force --no-recurse-submodules
  if [ "$depth" -gt 0 ]; then
    set -- "$@" --depth="$depth"
  elif [ -e .git/shallow ]; then
    set -- "$@" --unshallow --tags
  else
    set -- "$@" --tags
  fi
  if git fetch "$@" origin "$source"; then
    commit=$(git rev-parse --verify 'FETCH_HEAD^{commit}')
  elif [ "$source" = "$ref" ] && [ "${ref#refs/}" = "$ref" ]; then
    echo "Looking for $ref in the whole history."
    git fetch --quiet --force --tags --depth=2147483647 origin || return
    commit=$(git rev-parse --quiet --verify "$ref^{commit}") ||
      fail "The repository has no branch, tag or commit \"$ref\"."
  else
    return 1
  fi
}

check_out() {
  fetch && git checkout --quiet --force --detach "$commit"
}

check_out_submodules() {
  git submodule --quiet sync --recursive && git submodule update --init --recursive --force
}

connect() {
  git init --quiet && git config remote.origin.url "$url" &&
    git config --replace-all remote.origin.fetch '+refs/heads/*:refs/remotes/origin/*'
}

# Submodules can't be cloned over their old files. Unlike their paths, find follows no link.
remove_submodules() {
  # shellcheck disable=SC2016  # The inner shell expands it.
  find . -mindepth 2 -name .git -type f -exec grep -q '^gitdir: .*\.git/modules/' {} \; \
    -exec sh -c 'rm -rf "${1%/.git}"' remove {} \; 2>/dev/null || true
  rm -rf .git/modules
}

start_afresh() {
  echo "The workspace's clone is broken; cloning again."
  remove_submodules
  rm -rf .git
  connect
}

if [ -n "$credentials" ]; then
  case $(printenv "$credentials") in
    *'PRIVATE KEY-----'*) use_key ;;
    *) use_password ;;
  esac
fi
# Work that git left in the background would be killed with the build, and leave its locks.
configure gc.autoDetach false
configure init.defaultBranch main

case $(realpath -m "$folder")/ in
  "$(pwd -P)"/*) ;;
  *) fail "A link leads the folder $folder out of the workspace." ;;
esac
mkdir -p "$folder"
cd "$folder"
GIT_CEILING_DIRECTORIES=$(dirname "$PWD")
export GIT_CEILING_DIRECTORIES

is_reused=
if [ -e .git ]; then
  is_reused=yes
  find .git -name '*.lock' -type f -exec rm -f {} +  # A killed build's. No other uses this clone.
fi
connect 2>/dev/null || start_afresh
# The remote is asked first, so that an outage doesn't cost the clone.
look_up
if ! check_out; then
  [ -n "$is_reused" ] || exit 1
  start_afresh
  check_out
fi
if [ -n "$submodules" ] && ! check_out_submodules; then
  [ -n "$is_reused" ] || exit 1
  echo "The submodules can't be updated; cloning them again."
  remove_submodules
  check_out_submodules
fi

case $source in
  refs/heads/*) branch=origin/${source#refs/heads/} ;;
  refs/*) branch=$source ;;
  *) branch= ;;
esac
echo "$commit $branch" >"$result"
git --no-pager log -1 --format="Checked out %H: %s"

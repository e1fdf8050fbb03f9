#!/bin/sh
# A pool whose agents run on a fixed list of hosts, one on each.
#
#   ssh.sh start FOLDER [OPTION OF SSH...]
#   ssh.sh stop FOLDER [OPTION OF SSH...]
#
# FOLDER/hosts has a HOST or USER@HOST on each line. While a host is in use, FOLDER/taken/HOST is a
# link whose target is the name of its agent.
set -eu

if [ $# -lt 2 ] || { [ "$1" != start ] && [ "$1" != stop ]; }; then
  echo "usage: $0 (start | stop) FOLDER [OPTION...]" >&2
  exit 2
fi
verb=$1 folder=$2 name=${DROVER_AGENT_NAME:?the master sets it}
shift 2

# Runs its input on $host. The token goes that way too, so it is in no argument at either end.
on_host() {
  ssh "$@" -T -o BatchMode=yes -o ConnectTimeout=10 -o ServerAliveInterval=10 -- "$host" sh -eu
}

# Prints a script that ends the host's agent, if any, and deletes all its files but the log.
clearing() {
  echo "place=\$HOME/.local/state/drover/pool/'$host'"
  cat <<'END'
pid=$(cat "$place/pid" 2>/dev/null) || pid=none
# After a reboot, the number may be another process's.
is_running() { grep -qsF "$place/home" "/proc/$pid/cmdline"; }
for signal in TERM KILL; do
  if is_running; then kill -s $signal "$pid" || true; fi
  for _ in $(seq 100); do is_running || break; sleep 0.1; done
done
chmod -Rf u+rwX "$place" || true
rm -rf "$place"
END
}

# Prints a script that starts the agent, with each of its variables quoted for the shell.
starting() {
  env | grep -E '^DROVER_(AGENT_[A-Z_]+|TOKEN)=' | sed "s/'/'\\\\''/g; s/=/='/; s/.*/export &'/"
  cat <<'END'
mkdir -p "$place"
setsid drover agent --home "$place/home" </dev/null >"$place.log" 2>&1 &
echo $! >"$place/pid"
END
}

if [ "$verb" = start ]; then
  mkdir -p "$folder/taken"
  while read -r host _ || [ -n "$host" ]; do
    case $host in '' | '#'*) continue ;; esac
    [ ! -L "$folder/taken/$host" ] || continue
    if ! echo 'command -v drover' | on_host "$@" >/dev/null; then
      echo "$host is out of reach, or has no drover" >&2
    elif ln -sn "$name" "$folder/taken/$host" 2>/dev/null; then # Only one start can make it.
      { clearing && starting; } | on_host "$@"
      exit
    fi
  done <"$folder/hosts"
  echo "no host in $folder/hosts is free" >&2
  exit 1
fi

for link in "$folder"/taken/*; do
  [ "$(readlink "$link")" = "$name" ] || continue
  host=${link##*/}
  # 255 is ssh's own failure. The host is freed even so, as the next start clears it first.
  clearing | on_host "$@" || [ $? = 255 ]
  rm "$link"
done

#!/bin/sh
# A pool whose agents are containers on the master's machine.
#
#   podman.sh start IMAGE [OPTION OF PODMAN RUN...]
#   podman.sh stop
set -eu

container=drover-${DROVER_AGENT_NAME:?the master sets it}

case ${1:-} in
  start)
    image=${2:?name an image that has drover in it}
    shift 2
    # An --env without a value is copied from the environment, so the token is in no argument.
    # The host's network reaches a master on loopback, and --init reaps the orphans of builds.
    exec podman run --detach --name "$container" --init --network host \
      --env 'DROVER_AGENT_*' --env DROVER_TOKEN "$@" "$image" drover agent
    ;;
  stop)
    exec podman rm --force --ignore --volumes "$container"
    ;;
  *)
    echo "usage: $0 start IMAGE [OPTION...] | stop" >&2
    exit 2
    ;;
esac

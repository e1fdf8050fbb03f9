#!/bin/sh
# A pool whose agents are pods, in the namespace of kubectl's current context.
# This recipe follows kubectl's documentation, and has never been run against a cluster.
#
#   kubernetes.sh start IMAGE
#   kubernetes.sh stop
set -eu

pod=drover-${DROVER_AGENT_NAME:?the master sets it}

case ${1:-} in
  start)
    image=${2:?name an image that has drover in it}
    env | grep -E '^DROVER_(AGENT_[A-Z_]+|TOKEN)=' |
      kubectl create secret generic "$pod" --from-env-file=/dev/stdin
    kubectl create --filename - <<END
apiVersion: v1
kind: Pod
metadata:
  name: "$pod"
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  shareProcessNamespace: true # The pod's first process then reaps the orphans of builds.
  containers:
    - name: agent
      image: "$image"
      command: [drover, agent]
      envFrom:
        - secretRef:
            name: "$pod"
END
    ;;
  stop)
    exec kubectl delete pod,secret "$pod" --ignore-not-found
    ;;
  *)
    echo "usage: $0 start IMAGE | stop" >&2
    exit 2
    ;;
esac

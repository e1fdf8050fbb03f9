#!/bin/sh
# A pool whose agents are EC2 instances, from a launch template whose image has drover's package.
# This recipe follows the AWS CLI's documentation, and has never been run against AWS.
#
#   ec2.sh start TEMPLATE
#   ec2.sh stop
set -eu

name=${DROVER_AGENT_NAME:?the master sets it}

# The instance runs this as root at its first boot. It ends itself when its agent does, which covers
# a stop that comes before EC2 lists the instance.
user_data() {
  echo '#!/bin/sh'
  env | grep -E '^DROVER_(AGENT_[A-Z_]+|TOKEN)=' | sed "s/'/'\\\\''/g; s/=/='/; s/.*/export &'/"
  cat <<'END'
install -d -m 700 -o drover-agent -g drover-agent /var/lib/drover-agent
setsid --fork sh -c 'runuser -u drover-agent -- drover agent; poweroff' >/var/log/drover.log 2>&1
END
}

case ${1:-} in
  start)
    template=${2:?name a launch template}
    user_data | aws ec2 run-instances --launch-template "LaunchTemplateName=$template" --count 1 \
      --user-data file:///dev/stdin --instance-initiated-shutdown-behavior terminate \
      --tag-specifications "ResourceType=instance,Tags=[{Key=drover-agent,Value=$name}]"
    ;;
  stop)
    instances=$(aws ec2 describe-instances --filters "Name=tag:drover-agent,Values=$name" \
      Name=instance-state-name,Values=pending,running,stopping,stopped \
      --query 'Reservations[].Instances[].InstanceId' --output text)
    for instance in $instances; do
      aws ec2 terminate-instances --instance-ids "$instance"
    done
    ;;
  *)
    echo "usage: $0 start TEMPLATE | stop" >&2
    exit 2
    ;;
esac

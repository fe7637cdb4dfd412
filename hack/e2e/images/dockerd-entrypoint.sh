#!/bin/sh
set -e
case ${1:--} in -*) set -- dockerd "$@" ;; esac
[ "$1" = dockerd ] || exec "$@"
# In cgroup v2, a cgroup that holds processes cannot give controllers to Docker's containers.
if [ -e /sys/fs/cgroup/cgroup.controllers ]; then
	mkdir -p /sys/fs/cgroup/init
	xargs -n1 echo </sys/fs/cgroup/cgroup.procs >/sys/fs/cgroup/init/cgroup.procs 2>/dev/null || true
	sed 's/[^ ]\+/+&/g' /sys/fs/cgroup/cgroup.controllers >/sys/fs/cgroup/cgroup.subtree_control || true
fi
mount --make-rshared /
exec tini-static -- "$@"

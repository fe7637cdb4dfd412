#!/bin/sh
# The first process of the emulated node. It uses each daemon as a runner would, and reports what the node sees.
export PATH=/usr/sbin:/usr/bin HOME=/root
# runc cannot leave the file system that the kernel starts with, so start again on a mount of it.
if mkdir /image 2>/dev/null; then
	mount --bind / /image && cd /image && mount --move . / && exec chroot . /init
fi
mount --bind / /image
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t cgroup2 -o nsdelegate cgroup2 /sys/fs/cgroup
# busybox answers to any name that starts with its own.
for kind in run buildx build; do ln -s busybox /tool/busybox-$kind; done

say() { echo "$pod: $*"; }

await() {
	for _ in $(seq 60); do
		"$@" >/dev/null 2>&1 && return
		sleep 1
	done
	say "gave up on $*"
	tail -n 30 /pods/$pod/log
	reboot -f
}

probe() { runc exec $pod docker version; }

start() {
	pod=$1
	export DOCKER_HOST=unix:///pods/$pod/docker-socket/docker.sock
	runc run --detach --bundle /pods/$pod $pod </dev/null >/pods/$pod/log 2>&1
	await probe
	tar -C /tool -c . | docker import - tool
}

locate() {
	await pidof busybox-$1
	pid=$(pidof busybox-$1)
	say "$1 is in $(cut -d: -f3 /proc/$pid/cgroup)"
	kill -KILL $pid
}

allocate() {
	size=$1
	shift
	docker run --network none "$@" tool /busybox dd if=/dev/zero of=/dev/null bs=$size count=1
}

fit() { allocate $1 && say "$1 fits" || say "$1 does not fit"; }

start default
docker run --detach --network none tool /busybox-run sleep 1d
locate run

# As buildx starts a builder. It gives its children controllers, after which nothing can join its own cgroup.
docker run --detach --name builder --network none --cgroup-parent /docker/buildx \
	--cap-add SYS_ADMIN --security-opt apparmor=unconfined tool /busybox sh -ec '
	/busybox mount -o remount,bind,rw /sys/fs/cgroup
	cd /sys/fs/cgroup
	/busybox mkdir init
	echo 1 >init/cgroup.procs
	echo +memory >cgroup.subtree_control
	exec /busybox-buildx sleep 1d'
await pidof busybox-buildx
docker exec builder /busybox true && say 'exec works in a container with cgroups of its own'
locate buildx

printf 'FROM tool\nRUN ["/busybox-build", "sleep", "1d"]\n' | docker buildx build --network none - >>/pods/$pod/log 2>&1 &
locate build
probe >/dev/null && say 'the probe works'

allocate 16M --memory 8m || say "a container's own limit holds"
fit 16M
fit 700M
runc delete --force $pod
[ -e /sys/fs/cgroup/kubepods/$pod/docker ] || [ -e /sys/fs/cgroup/docker ] || say 'no cgroup is left'

start node-cgroups
docker run --detach --network none tool /busybox-run sleep 1d
locate run
fit 700M
reboot -f

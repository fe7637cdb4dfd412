# On cgroup v2, a privileged container sees the node's whole hierarchy, and dockerd would put its containers at the
# top. In a cgroup namespace, the top is this container's own cgroup. --cgroup-parent would not do: buildx overrides it.
if [ -e /sys/fs/cgroup/cgroup.controllers ] && ! grep -qx 0::/ /proc/self/cgroup; then
  remount='umount /sys/fs/cgroup && mount -t cgroup2 cgroup2 /sys/fs/cgroup'
  # A cgroup that holds processes cannot give controllers to its children, and a probe may join it at any moment.
  nest='
    mkdir -p /sys/fs/cgroup/init
    until sed "s/[^ ][^ ]*/+&/g" /sys/fs/cgroup/cgroup.controllers >/sys/fs/cgroup/cgroup.subtree_control; do
      for pid in $(cat /sys/fs/cgroup/cgroup.procs); do echo $pid >/sys/fs/cgroup/init/cgroup.procs; done
      [ $((tries += 1)) -lt 100 ] || break
    done 2>/dev/null
    exec "$@"'
  # Alpine's unshare has no --cgroup, so the setup has left the runner's here.
  tools=/opt/docker-tools
  for unshare in unshare "$(echo $tools/ld-*) --library-path $tools $tools/unshare" ''; do
    if [ -z "$unshare" ]; then
      echo "Docker's containers are outside this pod's limits, because no cgroup namespace can be made. The daemon needs root, privilege, and util-linux's unshare in its image or the runner's." >&2
    elif $unshare --cgroup --mount /bin/sh -c "$remount" 2>/dev/null; then
      set -- $unshare --cgroup /bin/sh -c "$remount || exit;$nest" "$0" "$@"
      break
    fi
  done
fi

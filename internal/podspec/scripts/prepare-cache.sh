# Makes the cache's folders, which the kubelet would make as root. The exit codes have the pod replaced by one with
# another volume.
cache=/setup/cache/paths
# A volume must have 15% of its blocks and inodes left. A new one may not, if it shares its file system. Some file systems
# count no inodes.
read -r blocks free_blocks inodes free_inodes <<END
$(stat -f -c '%b %a %c %d' /setup/cache 2>/dev/null)
END
if [ $((free_blocks * 100 < blocks * 15 || free_inodes * 100 < inodes * 15)) = 1 ]; then
  echo "The cache volume is nearly full." >&2
  exit 85
fi
for dir in $CACHE_PATHS; do
  if [ ! -d "$cache$dir" ] && mkdir -p "$cache$dir" && [ -d "$dir" ]; then
    # The mount would hide what the image has there.
    cp -RPp "$dir/." "$cache$dir/" || true
    chmod u+rwx "$cache$dir" || true
  fi
  if [ ! -w "$cache$dir" ]; then
    echo "This user cannot write $dir on the cache volume." >&2
    exit 86
  fi
done
# The runtime would make the folders above a mount point as root too. So they are volumes, filled from the image.
for dir in $CACHE_MOUNT_POINTS; do mkdir -p "/setup/parents$dir" || true; done
for dir in $CACHE_PARENTS; do
  for entry in "$dir"/* "$dir"/.[!.]* "$dir"/..?*; do
    if [ -e "$entry" ] || [ -L "$entry" ] && [ ! -e "/setup/parents$entry" ]; then cp -RPp "$entry" "/setup/parents$dir/" || true; fi
  done
done

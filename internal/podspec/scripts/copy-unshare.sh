# Lends the daemon this image's unshare, with its libraries. The daemon says so if it needs one and has none.
if unshare=$(command -v unshare); then
  cp -f "$unshare" $(ldd "$unshare" | grep -o '/[^ ]*') /setup/docker-tools/ || true
fi 2>/dev/null

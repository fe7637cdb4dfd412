# Leaves out the one flag that would keep a Docker older than 24 from starting, and has the image prepare the daemon.
if ! "$1" --help 2>&1 | grep -q -e --default-network-opt; then
  echo "This Docker is older than 24, so the MTU holds only for the default network. Set docker.image to a newer one." >&2
  for arg; do
    shift
    case $arg in --default-network-opt=*) ;; *) set -- "$@" "$arg" ;; esac
  done
fi
if command -v dockerd-entrypoint.sh >/dev/null; then set -- dockerd-entrypoint.sh "$@"; fi

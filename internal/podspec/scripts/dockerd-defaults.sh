# Adds the flags that depend on what the container finds. They come first, so that the template's win.
config=/etc/docker/daemon.json
previous=
for arg; do
  case "$previous $arg" in
    "--config-file "*) config=$arg ;;
    *" --config-file="*) config=${arg#*=} ;;
  esac
  previous=$arg
done
# dockerd refuses to start if a setting is both a flag and in its file.
configured() { grep -qs "\"$1\"" "$config"; }
program=$1
shift
# BuildKit speaks only HTTPS to a mirror that is not also an insecure registry.
for arg; do
  case $arg in --registry-mirror=http://*)
    mirror=${arg#*://}
    configured insecure-registries || set -- "--insecure-registry=${mirror%%/*}" "$@" ;;
  esac
done
device=eth0
while read -r name destination _ _ _ _ _ mask _; do
  if [ "$destination/$mask" = 00000000/00000000 ]; then device=$name; break; fi
done </proc/net/route
# Rootless Docker has a network of its own, which passes no packets on.
if [ "$(id -u)" = 0 ] && mtu=$(cat "/sys/class/net/$device/mtu"); then
  configured mtu || set -- "--mtu=$mtu" "$@"
  configured default-network-opts || set -- "--default-network-opt=bridge=com.docker.network.driver.mtu=$mtu" "$@"
fi
set -- "$program" "$@"

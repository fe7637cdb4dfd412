echo "pulled: $(docker run --rm pulled /busybox cat /name)"

# Only BuildKit knows --mount. The daemon has not pulled this base, so BuildKit must find the mirror itself.
cat >Dockerfile <<'END'
FROM base
RUN --mount=type=cache,target=/cache ["/busybox", "sh", "-c", "/busybox cp /sys/class/net/eth0/mtu /mtu"]
END
docker build --tag built .
echo "built on: $(docker run --rm built /busybox cat /name)"
[ "$(docker run --rm built /busybox cat /mtu)" = "$(cat /sys/class/net/eth0/mtu)" ] && echo "a build step has the pod's MTU"

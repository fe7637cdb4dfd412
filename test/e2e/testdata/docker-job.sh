docker version --format 'Docker {{.Server.Version}}'
cp /opt/busybox .
cat >Dockerfile <<'END'
FROM scratch
COPY busybox /
RUN ["/busybox", "sh", "-c", "echo built here >/note"]
ENTRYPOINT ["/busybox"]
END
docker build --quiet --tag tool .
echo "image: $(docker run --rm tool cat /note)"

echo 'from the work folder' >input
echo "mount: $(docker run --rm --volume "$PWD:/work" tool cat /work/input)"
docker run --rm --volume "$PWD:/work" tool sh -c 'echo by the container >/work/output'
echo "written back: $(cat output)"
echo "externals: $(docker run --rm --volume /home/runner/externals:/__e:ro tool cat /__e/marker)"

mtu() { docker run --rm "$@" tool cat /sys/class/net/eth0/mtu | sed "s/^$(cat /sys/class/net/eth0/mtu)$/the pod's MTU/"; }
docker network create later
echo "default network: $(mtu)"
echo "new network: $(mtu --network later)"

echo "usual socket: $(env -u DOCKER_HOST docker images --format '{{.Repository}}' tool)"
# As Testcontainers does for its reaper. The container borrows the client from the daemon's image.
echo "from a container: $(env -u DOCKER_HOST docker run --rm --volume /var/run/docker.sock:/var/run/docker.sock \
	--volume /usr:/usr:ro --volume /usr/lib:/lib:ro --volume /lib64:/lib64:ro --entrypoint docker tool images --format '{{.Repository}}' tool)"
[ -s /var/run/secrets/kubernetes.io/serviceaccount/token ] && echo 'token: still there'
touch /var/lock/job && echo 'lock: taken'

/usr/bin/sudo /usr/bin/docker version
echo 'the real sudo finds the daemon'

cp /opt/busybox .
cat >Dockerfile <<'END'
FROM scratch
COPY busybox /
RUN ["/busybox", "sh", "-c", "echo ${https_proxy#*@} >/proxy"]
END
sudo docker build --tag by-root .
echo "root's build had $(sudo docker run --rm by-root /busybox cat /proxy)"
docker build --tag by-runner .
echo "the runner can build after root"

# The container borrows curl from the daemon's image, but neither its roots nor its variables.
sudo docker run --rm --volume /usr:/usr:ro --volume /usr/lib:/lib:ro --volume /lib64:/lib64:ro by-root \
	curl --fail --silent --show-error --output /dev/null https://{{.Host}}:8443/https/Release
echo "root's container got through"

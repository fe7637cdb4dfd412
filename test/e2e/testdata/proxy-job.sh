url={{.GitHub}}/api/v3/rate_limit
curl --silent --noproxy '*' --output /dev/null $url || echo 'no way around the proxy'
curl --silent --show-error --output /dev/null $url
echo 'curl reached GitHub'
# The fake GitHub has no repository to clone, but only a trusted server gets to say so.
git ls-remote {{.GitHub}}/nobody/nothing 2>&1 | grep -q 'not found' && echo 'git reached GitHub'
roots() { grep -c 'BEGIN CERTIFICATE' "$1"; }
[ "$(roots "$SSL_CERT_FILE")" -eq $(($(roots /etc/ssl/certs/ca-certificates.crt) + 1)) ] && echo 'public roots kept'
command -v sudo || echo 'no sudo where the image has none'

image={{.Registry}}/tool
tar -C /opt -c busybox | docker import - $image
docker push --quiet $image
docker rmi $image
docker pull --quiet $image
docker run --rm $image /busybox echo 'pulled from the registry'

# The container borrows curl from the daemon's image, but neither its roots nor its variables.
docker run --rm --volume /usr:/usr:ro --volume /usr/lib:/lib:ro --volume /lib64:/lib64:ro $image \
	curl --silent --show-error --output /dev/null $url
echo 'a container reached GitHub'

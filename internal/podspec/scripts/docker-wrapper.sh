# Stands before the Docker client in PATH, and gives the CA bundle to each container that the pod's daemon starts.
_bundle=/etc/runner-ca/ca-certificates.crt
case $DOCKER_HOST in "" | unix:///run/docker-socket/docker.sock | unix:///var/run/docker.sock | unix:///run/docker.sock)
  case "$1 $2" in "container run" | "container create") shift ;; esac
  case $1 in run | create)
    _verb=$1
    shift
    # The caller's own flags come later, and win.
    for _name in SSL_CERT_FILE NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO CURL_CA_BUNDLE REQUESTS_CA_BUNDLE AWS_CA_BUNDLE; do
      set -- "--env=$_name=$_bundle" "$@"
    done
    set -- "$_verb" --volume=/etc/runner-ca:/etc/runner-ca:ro --env=APT_CONFIG=/etc/runner-ca/apt.conf "$@" ;;
  esac ;;
esac
IFS=:
for _dir in $PATH; do
  if [ -f "$_dir/docker" ] && [ -x "$_dir/docker" ] && ! [ "$_dir/docker" -ef "$0" ]; then exec "$_dir/docker" "$@"; fi
done
echo "docker: the runner's image has no Docker client" >&2
exit 127

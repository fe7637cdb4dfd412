# Stands before sudo in PATH, and has it keep the variables of the proxy, the CA and Docker. A file in sudoers.d would
# not do: GitHub's image does not read that folder.
_sudo=
IFS=:
for _dir in $PATH /usr/bin; do
  if [ -f "$_dir/sudo" ] && [ -x "$_dir/sudo" ] && ! [ "$_dir/sudo" -ef "$0" ]; then _sudo=$_dir/sudo; break; fi
done
if [ -z "$_sudo" ]; then
  echo "sudo: the runner's image has no sudo" >&2
  exit 127
fi
case $1 in -E* | --preserve-env | -e | --edit) exec "$_sudo" "$@" ;; esac
_keep=--preserve-env=http_proxy,https_proxy,no_proxy,HTTP_PROXY,HTTPS_PROXY,NO_PROXY,APT_CONFIG,DOCKER_HOST,DOCKER_CONFIG,BUILDX_CONFIG
_keep=$_keep,SSL_CERT_FILE,NODE_EXTRA_CA_CERTS,GIT_SSL_CAINFO,CURL_CA_BUNDLE,REQUESTS_CA_BUNDLE,AWS_CA_BUNDLE
# Files that root's buildx left in the runner's folder would break the runner's own builds.
if [ -n "$DOCKER_CONFIG" ]; then export BUILDX_CONFIG="${BUILDX_CONFIG:-$DOCKER_CONFIG/buildx-sudo}"; fi
# A sudoers that lists single commands refuses the flag.
if "$_sudo" -n "$_keep" true </dev/null >/dev/null 2>&1; then exec "$_sudo" "$_keep" "$@"; fi
exec "$_sudo" "$@"

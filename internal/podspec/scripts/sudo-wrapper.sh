# Stands before sudo in PATH, and has it keep the variables of the proxy, the CA and Docker. A file in sudoers.d would
# not do: GitHub's image does not read that folder.
sudo=
IFS=:
for dir in $PATH /usr/bin; do
  if [ -f "$dir/sudo" ] && [ -x "$dir/sudo" ] && ! [ "$dir/sudo" -ef "$0" ]; then sudo=$dir/sudo; break; fi
done
if [ -z "$sudo" ]; then
  echo "sudo: the runner's image has no sudo" >&2
  exit 127
fi
case $1 in -E* | --preserve-env | -e | --edit) exec "$sudo" "$@" ;; esac
keep=--preserve-env=http_proxy,https_proxy,no_proxy,HTTP_PROXY,HTTPS_PROXY,NO_PROXY,APT_CONFIG,DOCKER_HOST,DOCKER_CONFIG,BUILDX_CONFIG
keep=$keep,SSL_CERT_FILE,NODE_EXTRA_CA_CERTS,GIT_SSL_CAINFO,CURL_CA_BUNDLE,REQUESTS_CA_BUNDLE,AWS_CA_BUNDLE
# Files that root's buildx left in the runner's folder would break the runner's own builds.
if [ -n "$DOCKER_CONFIG" ]; then export BUILDX_CONFIG="${BUILDX_CONFIG:-$DOCKER_CONFIG/buildx-sudo}"; fi
# A sudoers that lists single commands refuses the flag.
if "$sudo" -n "$keep" true </dev/null >/dev/null 2>&1; then exec "$sudo" "$keep" "$@"; fi
exec "$sudo" "$@"

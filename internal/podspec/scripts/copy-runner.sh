# Copies the runner out of GitHub's image, for any user. Hidden files are the image's own settings and credentials.
# The kubelet runs this again after the node has restarted, when the runner may have updated itself.
[ ! -e /setup/runner/.tools/complete ] || exit 0
if [ ! -e /home/runner/run.sh ]; then
  echo "This image has no runner in /home/runner." >&2
  exit 1
fi
umask 0
cd /home/runner
mkdir -p /setup/runner/_work /setup/runner/externals /setup/runner/.tools/bin /setup/runner/.tools/cli-plugins
for entry in * externals/*; do
  case $entry in _* | externals | 'externals/*') continue ;; esac
  # These are a third of the size, and only job containers use them.
  case $entry in externals/*_alpine) [ -n "$CONTAINER_JOBS" ] || continue ;; esac
  case $entry in externals/*) into=externals ;; *) into= ;; esac
  cp -RHf "$entry" "/setup/runner/$into"
done
if [ -f /etc/ssl/certs/ca-certificates.crt ]; then cp -f /etc/ssl/certs/ca-certificates.crt /setup/runner/.tools/; fi
if [ -n "$DOCKER_CLIENT" ]; then
  if client=$(command -v docker); then cp -f "$client" /setup/runner/.tools/bin/; fi
  if [ -d /usr/local/lib/docker/cli-plugins ]; then cp -RLf /usr/local/lib/docker/cli-plugins /setup/runner/.tools/; fi
fi
: >/setup/runner/.tools/complete

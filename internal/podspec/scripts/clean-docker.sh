# Removes what the last job left in Docker, apart from images and the build cache. It is the daemon's postStart hook,
# so the runner starts only after it. $1 is the folder of the daemon's socket.
export DOCKER_HOST="unix://$1/docker.sock"
# If the daemon restarts, the containers are this job's own.
[ ! -e "$1/.cleaned" ] || exit 0
tries=0
until [ -S "$1/docker.sock" ] && containers=$(docker ps -aq); do
  [ $((tries += 1)) -lt 1200 ]
  sleep 0.1 2>/dev/null || sleep 1
done
if [ -e /var/lib/docker/swarm/docker-state.json ]; then docker swarm leave --force; fi
tries=0
# A container with a restart policy has started again, and may be starting others.
while [ -n "$containers" ]; do
  [ $((tries += 1)) -lt 10 ]
  docker rm --force $containers || true
  containers=$(docker ps -aq)
done
docker network prune --force &
volumes=$(docker volume ls -q)
[ -z "$volumes" ] || docker volume rm $volumes
wait $!
: >"$1/.cleaned"

# Removes what the last job left in Docker, apart from images and the build cache. It is the daemon's startup probe, so
# the runner starts only after it has succeeded. $1 is the folder of the daemon's socket.
export DOCKER_HOST="unix://$1/docker.sock"
containers=$(docker ps -aq)
# If the daemon restarts, the containers are this job's own.
[ ! -e "$1/.cleaned" ] || exit 0
if [ -e /var/lib/docker/swarm/docker-state.json ]; then docker swarm leave --force; fi
if [ -n "$containers" ]; then
  docker rm --force $containers
  # A container with a restart policy has been running again, and may have started others.
  containers=$(docker ps -aq)
  [ -z "$containers" ]
fi
docker network prune --force &
volumes=$(docker volume ls -q)
[ -z "$volumes" ] || docker volume rm $volumes
wait $!
: >"$1/.cleaned"

# Removes what the last job left in Docker, apart from images and the build cache. It is the daemon's startup probe, so
# the runner starts only after it has succeeded. $1 is the folder of the daemon's socket, and the rest are cached paths.
export DOCKER_HOST="unix://$1/docker.sock"
cleaned=$1/.cleaned
shift
containers=$(docker ps -aq)
# If the daemon restarts, the containers are this job's own.
[ ! -e "$cleaned" ] || exit 0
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
# A job in a container installs tools as root, where the next job could then add none. Two levels reach each version of
# a tool, and are quick to search.
for dir; do
  owner=$(stat -c %u "$dir") && find "$dir" -mindepth 1 -maxdepth 2 ! -user "$owner" -prune -exec chown -hR "$owner" {} + || true
done
wait $!
: >"$cleaned"

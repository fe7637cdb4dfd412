# Says what the last job left in Docker, then leaves one of each.
set -e
echo "images: [$(docker images --format '{{.Repository}}' | sort | xargs)]"
echo "containers: [$(docker ps -aq)] volumes: [$(docker volume ls -q)] networks: [$(docker network ls -q --filter type=custom)]"

mkdir -p /home/runner/_work/image && cd /home/runner/_work/image
cp /opt/busybox .
cat >Dockerfile <<'END'
FROM scratch
COPY busybox /bin/busybox
RUN ["/bin/busybox", "--install", "/bin"]
RUN mkdir -m 755 /made && touch /made/private && chmod 600 /made/private
END
echo "reused layers: $(DOCKER_BUILDKIT=0 docker build --tag built . 2>/dev/null | grep -c 'Using cache' || true)"
echo "owners: $(docker run --rm built stat -c '%a %u:%g' / /made /made/private | xargs)"

docker run --rm -v /home/runner/.cache:/cache built sh -c 'echo "bind mount: [$(cat /cache/note 2>/dev/null)]"'
echo "from the runner" >/home/runner/.cache/note
docker network create left >/dev/null
docker run --detach --restart always --network left --stop-signal KILL -v secrets:/secrets built sleep 3600 >/dev/null

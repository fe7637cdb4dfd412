# $PACKAGE and $CHANGE come from the test. It prints the milliseconds that the build took.
set -e
cp -R /mnt/source /home/runner/_work/source && cd /home/runner/_work/source
printf 'package main\n\nfunc init() { println("%s") }\n' "$CHANGE" >"$PACKAGE/change.go"
cat >Dockerfile <<END
FROM golang AS builder
WORKDIR /src
RUN --mount=type=bind --mount=type=cache,target=/cache --mount=type=tmpfs,target=/tmp \\
    ["/go/bin/go", "build", "-o", "/program", "$PACKAGE"]

FROM scratch
COPY --from=builder /program /program
END
rm -f .dockerignore
began=$(date +%s%N)
# The node reaches no registry, so an import stands in for the pull of the base image.
docker image inspect golang >/dev/null 2>&1 ||
	tar --create --directory /mnt go | docker import --change 'ENV CGO_ENABLED=0 GOTOOLCHAIN=local GOCACHE=/cache' - golang
docker build --quiet --network none --tag program .
echo "took $((($(date +%s%N) - began) / 1000000))"

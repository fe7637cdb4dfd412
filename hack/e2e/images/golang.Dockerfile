# A substitute for the golang image. The toolchain and its caches are mounted from outside.
FROM localhost/e2e/pause:test
ARG GOROOT
ARG GOCACHE
ARG GOMODCACHE
ENV PATH=$GOROOT/bin:/bin GOCACHE=$GOCACHE GOMODCACHE=$GOMODCACHE GOPROXY=off

# The fake runner with the further files of GitHub's image that runnerFrom copies.
FROM localhost/e2e/runner:test
USER root
RUN mkdir -p bin k8s-novolume /usr/local/lib/docker/cli-plugins && \
    cp /usr/local/bin/fakerunner bin/Runner.Listener && \
    touch k8s-novolume/index.js && \
    printf '#!/bin/sh\necho %s\n' "'{\"SchemaVersion\":\"0.1.0\",\"Vendor\":\"copied\"}'" >/usr/local/lib/docker/cli-plugins/docker-marker && \
    chmod 755 /usr/local/lib/docker/cli-plugins/docker-marker
USER runner

# A substitute for docker:dind, with Debian's dockerd. It also has the proxy and the registry.
FROM scratch
# hack/e2e/debian.sh makes the archive.
ADD debian.tar /
COPY dockerd-entrypoint.sh /usr/local/bin/
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin
# Distributions have the first two links, and the image "registry" has its program under the third name.
RUN rmdir /var/run /var/lock && ln -s /run /run/lock /var/ && ln -s docker-registry /usr/bin/registry
ENTRYPOINT ["dockerd-entrypoint.sh"]

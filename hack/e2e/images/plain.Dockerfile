# An image of tools, as ubuntu is: root, no /home/runner, no Docker client, no ICU and no root certificates.
# Its curl cannot be loaded, which stands for a runner that lacks a library.
FROM localhost/e2e/dind:test
RUN rm -r /usr/bin/docker /etc/ssl/certs /usr/lib/*/libcurl.so* && rm -rf /usr/libexec/docker/cli-plugins /usr/lib/*/libicu*
COPY busybox /opt/
ENTRYPOINT []
CMD ["/bin/bash"]

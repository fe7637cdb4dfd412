# The fake runner, laid out as GitHub's image is: the same user, groups and directory, and no entrypoint.
FROM localhost/e2e/dind:test
COPY fakerunner /usr/local/bin/
# A static program, from which jobs can build an image.
COPY busybox /opt/
RUN echo 'runner:x:1001:1001::/home/runner:/bin/bash' >>/etc/passwd && \
    printf 'runner:x:1001:\ndocker:x:123:runner\n' >>/etc/group && \
    mkdir -p /usr/local/sbin /home/runner/externals && \
    echo externals >/home/runner/externals/marker && \
    ln -s /usr/local/bin/fakerunner /home/runner/config.sh && \
    ln -s /usr/local/bin/fakerunner /home/runner/run.sh && \
    chown -R -h 1001:1001 /home/runner
ENV RUNNER_MANUALLY_TRAP_SIG=1
WORKDIR /home/runner
USER runner
ENTRYPOINT []
CMD ["/bin/bash"]

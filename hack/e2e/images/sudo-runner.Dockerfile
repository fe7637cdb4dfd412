# The fake runner on a system with apt and buildx. Like GitHub's image, it has a sudoers that includes no other file.
FROM scratch
# hack/e2e/sudo-runner.sh makes the archive.
ADD sudo-runner.tar /
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin RUNNER_MANUALLY_TRAP_SIG=1
COPY fakerunner /usr/local/bin/
COPY busybox /opt/
COPY ca-certificates.crt /etc/ssl/certs/
RUN groupadd --gid 123 docker && useradd --create-home --uid 1001 --groups docker runner && \
    echo 'runner ALL=(ALL:ALL) NOPASSWD:ALL' >/etc/sudoers && \
    ln -s /usr/local/bin/fakerunner /home/runner/run.sh
WORKDIR /home/runner
USER runner

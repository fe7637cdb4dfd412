metadata:
  annotations:
    cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
    garo.tietoevry.com/registration: JIT
    garo.tietoevry.com/runner-container: runner
    garo.tietoevry.com/template-hash: v1-a2f52cdcdecf10c2
  labels:
    garo.tietoevry.com/pool: ci
    velero.io/exclude-from-backup: "true"
  name: ci-7f3a9-x2k4q
  namespace: default
  ownerReferences:
  - apiVersion: garo.tietoevry.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: GithubActionRunner
    name: ci
    uid: pool-uid
spec:
  automountServiceAccountToken: false
  containers:
  - command:
    - /bin/bash
    - -c
    - <keep-errors.sh><run.sh>
    - /home/runner/run.sh
    env:
    - name: RUNNER_MANUALLY_TRAP_SIG
      value: "1"
    - name: ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE
      value: "1"
    - name: ACTIONS_RUNNER_INPUT_JITCONFIG
      valueFrom:
        secretKeyRef:
          key: jitconfig
          name: ci-7f3a9-x2k4q
    - name: RUNNER_NAME
      valueFrom:
        fieldRef:
          fieldPath: metadata.name
    - name: DOCKER_HOST
      value: unix:///run/docker-socket/docker.sock
    - name: RUNNER_PROXY_USERNAME
      valueFrom:
        secretKeyRef:
          key: username
          name: login
    - name: RUNNER_PROXY_PASSWORD
      valueFrom:
        secretKeyRef:
          key: password
          name: login
    - name: http_proxy
      value: http://$(RUNNER_PROXY_USERNAME):$(RUNNER_PROXY_PASSWORD)@proxy:3128
    - name: HTTP_PROXY
      value: http://$(RUNNER_PROXY_USERNAME):$(RUNNER_PROXY_PASSWORD)@proxy:3128
    - name: https_proxy
      value: http://$(RUNNER_PROXY_USERNAME):$(RUNNER_PROXY_PASSWORD)@proxy:3128
    - name: HTTPS_PROXY
      value: http://$(RUNNER_PROXY_USERNAME):$(RUNNER_PROXY_PASSWORD)@proxy:3128
    - name: no_proxy
      value: localhost,127.0.0.1,::1,.svc
    - name: NO_PROXY
      value: localhost,127.0.0.1,::1,.svc
    - name: DOCKER_CONFIG
      value: /run/docker-config
    image: ghcr.io/actions/actions-runner:latest
    lifecycle:
      preStop:
        exec:
          command:
          - /bin/sh
          - -c
          - <wait-for-job.sh><stop-listener.sh>
          - wait-for-job
    name: runner
    resources: {}
    volumeMounts:
    - mountPath: /run/docker-socket
      name: docker-socket
    - mountPath: /run
      name: docker-socket
    - mountPath: /home/runner/_work
      name: work
    - mountPath: /run/docker-config
      name: docker-config
    - mountPath: /usr/local/sbin/sudo
      name: runner-sudo
      readOnly: true
      subPath: sudo
  initContainers:
  - command:
    - /bin/sh
    - -ec
    - <copy-unshare.sh><prepare-run.sh><copy-externals.sh><client-config.sh><install-sudo.sh>
    env:
    - name: EXTERNALS
      value: /home/runner/externals
    - name: RUNNER_PROXY_USERNAME
      valueFrom:
        secretKeyRef:
          key: username
          name: login
    - name: RUNNER_PROXY_PASSWORD
      valueFrom:
        secretKeyRef:
          key: password
          name: login
    - name: http_proxy
      value: http://$(RUNNER_PROXY_USERNAME):$(RUNNER_PROXY_PASSWORD)@proxy:3128
    - name: HTTP_PROXY
      value: http://$(RUNNER_PROXY_USERNAME):$(RUNNER_PROXY_PASSWORD)@proxy:3128
    - name: https_proxy
      value: http://$(RUNNER_PROXY_USERNAME):$(RUNNER_PROXY_PASSWORD)@proxy:3128
    - name: HTTPS_PROXY
      value: http://$(RUNNER_PROXY_USERNAME):$(RUNNER_PROXY_PASSWORD)@proxy:3128
    - name: no_proxy
      value: localhost,127.0.0.1,::1,.svc
    - name: NO_PROXY
      value: localhost,127.0.0.1,::1,.svc
    - name: SUDO_WRAPPER
      value: <sudo-wrapper.sh>
    image: ghcr.io/actions/actions-runner:latest
    name: runner-setup
    resources: {}
    volumeMounts:
    - mountPath: /setup/docker-tools
      name: docker-tools
    - mountPath: /setup/run
      name: docker-socket
    - mountPath: /setup/externals
      name: docker-externals
    - mountPath: /setup/docker-config
      name: docker-config
    - mountPath: /setup/sudo
      name: runner-sudo
  - args:
    - dockerd
    - --host=unix:///run/docker-socket/docker.sock
    - --host=unix:///var/run/docker.sock
    - --group=123
    - --mtu=1400
    - --default-network-opt=bridge=com.docker.network.driver.mtu=1400
    - --registry-mirror=https://mirror.acme.example
    command:
    - /bin/sh
    - -c
    - <dockerd-defaults.sh><dockerd.sh><dockerd-cgroup.sh>exec "$@"
    - docker
    env:
    - name: RUNNER_PROXY_USERNAME
      valueFrom:
        secretKeyRef:
          key: username
          name: login
    - name: RUNNER_PROXY_PASSWORD
      valueFrom:
        secretKeyRef:
          key: password
          name: login
    - name: http_proxy
      value: http://$(RUNNER_PROXY_USERNAME):$(RUNNER_PROXY_PASSWORD)@proxy:3128
    - name: HTTP_PROXY
      value: http://$(RUNNER_PROXY_USERNAME):$(RUNNER_PROXY_PASSWORD)@proxy:3128
    - name: https_proxy
      value: http://$(RUNNER_PROXY_USERNAME):$(RUNNER_PROXY_PASSWORD)@proxy:3128
    - name: HTTPS_PROXY
      value: http://$(RUNNER_PROXY_USERNAME):$(RUNNER_PROXY_PASSWORD)@proxy:3128
    - name: no_proxy
      value: localhost,127.0.0.1,::1,.svc
    - name: NO_PROXY
      value: localhost,127.0.0.1,::1,.svc
    image: docker.io/library/docker:dind
    name: docker
    resources: {}
    restartPolicy: Always
    securityContext:
      privileged: true
    startupProbe:
      exec:
        command:
        - docker
        - --host=unix:///run/docker-socket/docker.sock
        - version
      failureThreshold: 120
      periodSeconds: 1
      timeoutSeconds: 10
    volumeMounts:
    - mountPath: /opt/docker-tools
      name: docker-tools
      readOnly: true
    - mountPath: /var/lib/docker
      name: docker-storage
    - mountPath: /run/docker-socket
      name: docker-socket
    - mountPath: /home/runner/_work
      name: work
    - mountPath: /home/runner/externals
      name: docker-externals
  restartPolicy: Never
  schedulingGates:
  - name: garo.tietoevry.com/registration
  securityContext:
    supplementalGroups:
    - 123
  terminationGracePeriodSeconds: 3600
  volumes:
  - emptyDir: {}
    name: docker-tools
  - emptyDir: {}
    name: docker-storage
  - emptyDir: {}
    name: docker-socket
  - emptyDir: {}
    name: work
  - emptyDir: {}
    name: docker-externals
  - emptyDir: {}
    name: docker-config
  - emptyDir: {}
    name: runner-sudo
status: {}

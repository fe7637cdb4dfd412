metadata:
  annotations:
    cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
    garo.tietoevry.com/registration: JIT
    garo.tietoevry.com/runner-container: runner
    garo.tietoevry.com/template-hash: v1-0b34d60a8c5509c9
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
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
    - mountPath: /run/docker-socket
      name: docker-socket
    - mountPath: /run
      name: docker-socket
    - mountPath: /home/runner/_work
      name: work
  initContainers:
  - command:
    - /bin/sh
    - -ec
    - <copy-unshare.sh><prepare-run.sh><copy-externals.sh>
    env:
    - name: EXTERNALS
      value: /home/runner/externals
    image: ghcr.io/actions/actions-runner:latest
    name: runner-setup
    resources: {}
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
    - mountPath: /setup/docker-tools
      name: docker-tools
    - mountPath: /setup/run
      name: docker-socket
    - mountPath: /setup/externals
      name: docker-externals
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
    terminationMessagePolicy: FallbackToLogsOnError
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
status: {}

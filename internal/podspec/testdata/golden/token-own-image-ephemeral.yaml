metadata:
  annotations:
    cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
    garo.tietoevry.com/registration: Token
    garo.tietoevry.com/runner-container: runner
    garo.tietoevry.com/template-hash: v1-3c9d2b39e0a14aae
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
  - env:
    - name: ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE
      value: "1"
    - name: RUNNER_NAME
      valueFrom:
        fieldRef:
          fieldPath: metadata.name
    - name: ACTIONS_RUNNER_INPUT_NAME
      valueFrom:
        fieldRef:
          fieldPath: metadata.name
    - name: RUNNER_TOKEN
      valueFrom:
        secretKeyRef:
          key: RUNNER_TOKEN
          name: ci-regtoken
    - name: ACTIONS_RUNNER_INPUT_TOKEN
      valueFrom:
        secretKeyRef:
          key: RUNNER_TOKEN
          name: ci-regtoken
    - name: ACTIONS_RUNNER_INPUT_UNATTENDED
      value: "true"
    - name: ACTIONS_RUNNER_INPUT_REPLACE
      value: "true"
    - name: ACTIONS_RUNNER_INPUT_URL
      value: https://git.acme.example/acme
    - name: GH_API_ENDPOINT
      value: https://git.acme.example
    - name: GH_ORG
      value: acme
    - name: GITHUB_HOST
      value: git.acme.example
    - name: RUNNER_SCOPE
      value: org
    - name: ORG_NAME
      value: acme
    - name: GITHUB_URL
      value: https://git.acme.example/
    - name: RUNNER_ORG
      value: acme
    - name: RUNNER_LABELS
      value: ci
    - name: ACTIONS_RUNNER_INPUT_LABELS
      value: ci
    - name: RUNNER_GROUP
      value: shared
    - name: ACTIONS_RUNNER_INPUT_RUNNERGROUP
      value: shared
    - name: ACTIONS_RUNNER_INPUT_EPHEMERAL
      value: "true"
    - name: RUNNER_EPHEMERAL
      value: "true"
    - name: EPHEMERAL
      value: "true"
    - name: RUNNER_WORKDIR
      value: /home/runner/_work
    - name: ACTIONS_RUNNER_INPUT_WORK
      value: /home/runner/_work
    - name: DOCKER_HOST
      value: unix:///run/docker-socket/docker.sock
    image: registry.acme.example/ci/runner:1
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
    - mountPath: /runner
      name: runner-home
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
    image: registry.acme.example/ci/runner:1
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
    - /bin/sh
    - -c
    - <dockerd-defaults.sh><dockerd.sh><dockerd-cgroup.sh>exec "$@"
    - docker
    - dockerd
    - --host=unix:///run/docker-socket/docker.sock
    - --host=unix:///var/run/docker.sock
    - --group=123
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
    - mountPath: /runner
      name: runner-home
    - mountPath: /home/runner/externals
      name: docker-externals
  restartPolicy: Never
  securityContext:
    supplementalGroups:
    - 123
  terminationGracePeriodSeconds: 3600
  volumes:
  - emptyDir: {}
    name: runner-home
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

metadata:
  annotations:
    cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
    garo.tietoevry.com/registration: Token
    garo.tietoevry.com/runner-container: runner
    garo.tietoevry.com/template-hash: v1-6f7d87cd4c5a8e6f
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
    - <keep-errors.sh><register.sh><run.sh>
    - /home/runner/run.sh
    env:
    - name: RUNNER_MANUALLY_TRAP_SIG
      value: "1"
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
    - name: RUNNER_LABELS
      value: ci
    - name: ACTIONS_RUNNER_INPUT_LABELS
      value: ci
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
    - mountPath: /usr/local/sbin/sudo
      name: runner-sudo
      readOnly: true
      subPath: sudo
  initContainers:
  - command:
    - /bin/sh
    - -ec
    - <install-sudo.sh>
    env:
    - name: SUDO_WRAPPER
      value: <sudo-wrapper.sh>
    image: ghcr.io/actions/actions-runner:latest
    name: runner-setup
    resources: {}
    volumeMounts:
    - mountPath: /setup/sudo
      name: runner-sudo
  restartPolicy: OnFailure
  terminationGracePeriodSeconds: 3600
  volumes:
  - emptyDir: {}
    name: runner-sudo
status: {}

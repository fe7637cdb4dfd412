metadata:
  annotations:
    cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
    garo.tietoevry.com/hook-script: <index.js>
    garo.tietoevry.com/hook-template: '{"metadata":{"labels":{"garo.tietoevry.com/busy":"true","garo.tietoevry.com/pool":"ci","garo.tietoevry.com/runner":"ci-7f3a9-x2k4q","velero.io/exclude-from-backup":"true"},"annotations":{"cluster-autoscaler.kubernetes.io/safe-to-evict":"false","karpenter.sh/do-not-disrupt":"true"}},"spec":{"containers":[{"name":"$job","resources":{}}]},"script":{"version":1,"hooks":["/home/runner/k8s/index.js"]}}'
    garo.tietoevry.com/registration: JIT
    garo.tietoevry.com/runner-container: runner
    garo.tietoevry.com/template-hash: v1-7dbcdc0bc2735d99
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
    - name: ACTIONS_RUNNER_POD_NAME
      valueFrom:
        fieldRef:
          fieldPath: metadata.name
    - name: ACTIONS_RUNNER_REQUIRE_JOB_CONTAINER
      value: "true"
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
      value: localhost,127.0.0.1,::1,.svc,$(KUBERNETES_SERVICE_HOST)
    - name: NO_PROXY
      value: localhost,127.0.0.1,::1,.svc,$(KUBERNETES_SERVICE_HOST)
    - name: ACTIONS_RUNNER_CONTAINER_HOOK_TEMPLATE
      value: /etc/runner-hooks/template.json
    - name: ACTIONS_RUNNER_CONTAINER_HOOKS
      value: /etc/runner-hooks/index.js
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
    - mountPath: /home/runner/_work
      name: work
    - mountPath: /usr/local/sbin/sudo
      name: runner-sudo
      readOnly: true
      subPath: sudo
    - mountPath: /etc/runner-hooks
      name: runner-hooks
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
  restartPolicy: Never
  schedulingGates:
  - name: garo.tietoevry.com/registration
  securityContext:
    fsGroup: 123
  terminationGracePeriodSeconds: 3600
  volumes:
  - ephemeral:
      volumeClaimTemplate:
        metadata: {}
        spec:
          accessModes:
          - ReadWriteOnce
          resources:
            requests:
              storage: 1Gi
    name: work
  - emptyDir: {}
    name: runner-sudo
  - downwardAPI:
      items:
      - fieldRef:
          fieldPath: metadata.annotations['garo.tietoevry.com/hook-script']
        path: index.js
      - fieldRef:
          fieldPath: metadata.annotations['garo.tietoevry.com/hook-template']
        path: template.json
    name: runner-hooks
status: {}

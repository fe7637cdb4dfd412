metadata:
  annotations:
    cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
    garo.tietoevry.com/hook-script: <index.js>
    garo.tietoevry.com/hook-template: '{"metadata":{"labels":{"garo.tietoevry.com/busy":"true","garo.tietoevry.com/pool":"ci","garo.tietoevry.com/runner":"ci-7f3a9-x2k4q","velero.io/exclude-from-backup":"true"},"annotations":{"cluster-autoscaler.kubernetes.io/safe-to-evict":"false","karpenter.sh/do-not-disrupt":"true"}},"spec":{"containers":[{"name":"$job","env":[{"name":"SSL_CERT_FILE","value":"/__w/_runner_ca/ca-certificates.crt"},{"name":"NODE_EXTRA_CA_CERTS","value":"/__w/_runner_ca/ca-certificates.crt"},{"name":"GIT_SSL_CAINFO","value":"/__w/_runner_ca/ca-certificates.crt"},{"name":"CURL_CA_BUNDLE","value":"/__w/_runner_ca/ca-certificates.crt"},{"name":"REQUESTS_CA_BUNDLE","value":"/__w/_runner_ca/ca-certificates.crt"},{"name":"AWS_CA_BUNDLE","value":"/__w/_runner_ca/ca-certificates.crt"}],"resources":{}}]},"script":{"version":1,"hooks":["/home/runner/k8s/index.js"],"caBundle":"/etc/runner-ca/ca-certificates.crt"}}'
    garo.tietoevry.com/registration: Token
    garo.tietoevry.com/runner-container: runner
    garo.tietoevry.com/template-hash: v1-d95e3a073f0420ab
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
    - name: RUNNER_WORKDIR
      value: /home/runner/_work
    - name: ACTIONS_RUNNER_INPUT_WORK
      value: /home/runner/_work
    - name: ACTIONS_RUNNER_POD_NAME
      valueFrom:
        fieldRef:
          fieldPath: metadata.name
    - name: ACTIONS_RUNNER_REQUIRE_JOB_CONTAINER
      value: "true"
    - name: SSL_CERT_FILE
      value: /etc/runner-ca/ca-certificates.crt
    - name: NODE_EXTRA_CA_CERTS
      value: /etc/runner-ca/ca-certificates.crt
    - name: GIT_SSL_CAINFO
      value: /etc/runner-ca/ca-certificates.crt
    - name: CURL_CA_BUNDLE
      value: /etc/runner-ca/ca-certificates.crt
    - name: REQUESTS_CA_BUNDLE
      value: /etc/runner-ca/ca-certificates.crt
    - name: AWS_CA_BUNDLE
      value: /etc/runner-ca/ca-certificates.crt
    - name: APT_CONFIG
      value: /etc/runner-ca/apt.conf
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
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
    - mountPath: /home/runner/_work
      name: work
    - mountPath: /etc/runner-ca
      name: runner-ca
      readOnly: true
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
    - <join-ca.sh><trust-apt.sh><install-sudo.sh><share-ca.sh>
    env:
    - name: SUDO_WRAPPER
      value: <sudo-wrapper.sh>
    image: ghcr.io/actions/actions-runner:latest
    name: runner-setup
    resources: {}
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
    - mountPath: /setup/ca-source
      name: runner-ca-source
    - mountPath: /setup/ca
      name: runner-ca
    - mountPath: /setup/sudo
      name: runner-sudo
    - mountPath: /setup/work
      name: work
  restartPolicy: OnFailure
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
  - configMap:
      items:
      - key: root.pem
        path: ca.crt
      name: acme-ca
    name: runner-ca-source
  - emptyDir: {}
    name: runner-ca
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

metadata:
  annotations:
    cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
    garo.tietoevry.com/registration: Token
    garo.tietoevry.com/runner-container: runner
    garo.tietoevry.com/template-hash: v1-a8b81abc96d2be04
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
      value: https://git.acme.example/acme/web
    - name: GH_API_ENDPOINT
      value: https://git.acme.example
    - name: GH_ORG
      value: acme
    - name: GH_REPO
      value: web
    - name: GITHUB_HOST
      value: git.acme.example
    - name: RUNNER_SCOPE
      value: repo
    - name: REPO_URL
      value: https://git.acme.example/acme/web
    - name: GITHUB_URL
      value: https://git.acme.example/
    - name: RUNNER_REPO
      value: acme/web
    - name: RUNNER_LABELS
      value: big
    - name: ACTIONS_RUNNER_INPUT_LABELS
      value: big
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
  restartPolicy: OnFailure
  terminationGracePeriodSeconds: 3600
  volumes:
  - emptyDir: {}
    name: runner-home
status: {}

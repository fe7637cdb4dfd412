# The pod of a default pool as commit d877f2d made it. Never regenerate this file.
metadata:
  annotations:
    garo.tietoevry.com/registration: Token
    garo.tietoevry.com/template-hash: v1-56d2267344be3a16
  labels:
    garo.tietoevry.com/pool: ci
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
    - |
      set -e
      trap 'exit 143' TERM INT
      cd /home/runner
      rm -f .runner .runner_migrated .credentials .credentials_rsaparams
      ./config.sh --unattended
      unset RUNNER_TOKEN ACTIONS_RUNNER_INPUT_TOKEN
      exec ./run.sh "$@"
    - runner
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
    image: ghcr.io/actions/actions-runner:latest
    lifecycle:
      preStop:
        exec:
          command:
          - /bin/sh
          - -c
          - |
            pids() {
              found=
              for dir in /proc/[0-9]*; do
                read -r name <"$dir/comm" && [ "$name" = "$1" ] &&
                  read -r pid name state rest <"$dir/stat" && [ "$state" != Z ] && found="$found $pid"
              done 2>/dev/null
              [ -n "$found" ]
            }
            beat=/dev/shm/runner-draining
            count=0
            while pids Runner.Worker; do
              count=$((count + 1))
              { echo "$count" >"$beat"; } 2>/dev/null
              sleep 0.2 2>/dev/null || sleep 1
            done
            rm -f "$beat" 2>/dev/null || true
            if pids Runner.Listener; then kill -TERM $found 2>/dev/null || true; fi
          - wait-for-job
    name: runner
    resources: {}
  restartPolicy: OnFailure
  terminationGracePeriodSeconds: 3600
status: {}

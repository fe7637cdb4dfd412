# One pool of each kind. Every name is so long that its runners' names are cut short.
---
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata:
  name: acme-platform-integration-tests-linux-medium-long.lived-runners
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  minRunners: 2
  maxRunners: 3
  reconciliationPeriod: 1s
  labels: [long-lived]
---
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata:
  name: acme-platform-integration-tests-linux-medium-one-job-by-token
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  minRunners: 2
  maxRunners: 3
  reconciliationPeriod: 1s
  labels: [one-job]
  ephemeral: true
  registration: Token
  drainTimeout: 30m
  podTemplateSpec:
    spec:
      containers: [{name: runner, image: "myoung34/github-runner:latest"}]
---
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata:
  name: acme-platform-integration-tests-linux-medium-jit-with-docker
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  minRunners: 2
  maxRunners: 3
  reconciliationPeriod: 1s
  labels: [docker]
  ephemeral: true
  docker: {}
  podTemplateSpec:
    metadata:
      labels: {team: platform}
    spec:
      containers:
        - name: runner
          resources: {requests: {cpu: 500m, memory: 1Gi}}
        - name: exporter
          image: exporter
          ports: [{containerPort: 9100}]
---
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata:
  name: acme-platform-integration-tests-linux-medium-scale-set-job-pods
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  minRunners: 2
  maxRunners: 3
  reconciliationPeriod: 1s
  labels: [scale-set]
  ephemeral: true
  scaling: {scaleSet: {}}
  kubernetesJobs: {}
  podTemplateSpec:
    spec:
      serviceAccountName: jobs
---
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata:
  name: acme-platform-integration-tests-linux-medium-queue-by-polling
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  minRunners: 2
  maxRunners: 3
  reconciliationPeriod: 1s
  labels: [queue]
  ephemeral: true
  scaling: {queue: {repositories: [website]}}
---
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata:
  name: acme-platform-integration-tests-linux-medium-garo-template
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  minRunners: 2
  maxRunners: 3
  reconciliationPeriod: 1s
  labels: [garo]
  podTemplateSpec:
    spec:
      containers:
        - name: runner
          image: quay.io/evryfs/github-actions-runner:master
          envFrom: [{secretRef: {name: acme-platform-integration-tests-linux-medium-garo-template-regtoken}}]
          env:
            - {name: GH_ORG, value: acme}
            - {name: ACTIONS_RUNNER_INPUT_LABELS, value: garo}

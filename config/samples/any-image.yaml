# Runs jobs in a plain image. Each pod copies the current runner and the Docker client from GitHub's image, so this one
# never needs a rebuild for the runner's sake.
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata:
  name: any-image
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  minRunners: 0
  maxRunners: 10
  ephemeral: true
  rolloutStrategy: Canary
  scaling:
    scaleSet: {}
  runnerFrom: ghcr.io/actions/actions-runner:latest
  docker: {}
  podTemplateSpec:
    spec:
      containers:
        - name: runner
          image: ubuntu:24.04
          resources:
            requests: {cpu: "2", memory: 4Gi, ephemeral-storage: 10Gi}

# A pool that is ready to take the scale set "builds" over from ARC. It takes no job, and deleting it leaves the set alone.
# Its name and runnerGroup must be those of ARC's set. To hand over, follow docs/hand-over.md.
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata:
  name: builds
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  minRunners: 0
  maxRunners: 20
  ephemeral: true
  scaling:
    scaleSet:
      standby: true
  podTemplateSpec:
    spec:
      containers:
        - name: runner
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi}

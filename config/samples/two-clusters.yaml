# One of two clusters that share the jobs of runs-on: shared. Apply it to the other with runnerGroup: west.
# Create both runner groups at GitHub first. A cluster that cannot start runners leaves new jobs to the other.
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata:
  name: shared
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  runnerGroup: east
  minRunners: 0
  maxRunners: 100
  ephemeral: true
  scaling:
    scaleSet: {}
    yieldAfter: 3m # longer than a new node takes
  podTemplateSpec:
    spec:
      containers:
        - name: runner
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi}

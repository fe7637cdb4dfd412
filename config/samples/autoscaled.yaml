# An autoscaled pool with a new pod for each job. Workflows say "runs-on: ci".
# Runner groups exclude public repositories by default, so try a private one first.
# The pool needs a token: kubectl create secret generic github --from-literal=token=TOKEN
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata:
  name: ci
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  minRunners: 0
  maxRunners: 50
  ephemeral: true
  rolloutStrategy: Canary
  scaling:
    scaleSet: {}
  podTemplateSpec:
    spec:
      containers:
        - name: runner
          resources: {requests: {cpu: 500m, memory: 1Gi}}

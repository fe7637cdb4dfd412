# Keeps spare runners while jobs are coming, so that a job seldom waits for a pod's start, and none at night.
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata:
  name: warm
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  minRunners: 0
  maxRunners: 50
  ephemeral: true
  scaling:
    scaleSet: {}
    idleRunners: 10 # the most spares
    idleWindow: 30m # a longer window shortens the wait, and costs more idle time
  podTemplateSpec:
    spec:
      containers:
        - name: runner
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi}

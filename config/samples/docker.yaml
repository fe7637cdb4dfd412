# docker build, docker run, container jobs and service containers. The daemon is privileged, so the
# namespace must allow that. The partial containers are optional.
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata:
  name: docker
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  minRunners: 0
  maxRunners: 20
  ephemeral: true
  rolloutStrategy: Canary
  scaling:
    scaleSet: {}
  docker:
    registryMirrors: [https://mirror.gcr.io]
  podTemplateSpec:
    spec:
      containers:
        - name: runner
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 2Gi}
        - name: docker
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 8Gi}

# Docker runs in a plain container beside the runner. In an ephemeral pool nothing restarts it, so once it has died
# any job on that pod fails at its first docker command.
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata: {name: ci}
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  minRunners: 0
  maxRunners: 3
  ephemeral: true
  reconciliationPeriod: 1s
  scaling: {scaleSet: {}, idleRunners: 1}
  podTemplateSpec:
    spec:
      containers:
        - name: runner
          env: [{name: DOCKER_HOST, value: "tcp://localhost:2375"}]
        - name: dind
          image: docker:28-dind
          securityContext: {privileged: true}

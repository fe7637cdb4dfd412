# The selector pins the architecture, so runners also get its label: "runs-on: [self-hosted, linux, arm64]".
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata:
  name: arm64
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  minRunners: 0
  maxRunners: 20
  ephemeral: true
  rolloutStrategy: Canary
  scaling:
    queue: {}
  podTemplateSpec:
    spec:
      nodeSelector: {kubernetes.io/arch: arm64}
      tolerations:
        - {key: kubernetes.io/arch, value: arm64, effect: NoSchedule}

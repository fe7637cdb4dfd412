# Workflows say "runs-on: small", "runs-on: docker" and so on.
defaults:
  organization: acme
  tokenRef: {name: github, key: token}
  minRunners: 0
  maxRunners: 20
  ephemeral: true
  rolloutStrategy: Canary    # a mistake in these defaults then stops no pool
  scaling:
    scaleSet: {}
  runner:
    resources: {requests: {cpu: 1, memory: 2Gi}, limits: {memory: 2Gi}}

pools:
  small:
    maxRunners: 100
  medium:
    scaling: {idleRunners: 5, idleWindow: 30m}    # spare runners while jobs are coming
    runner:
      resources: {requests: {cpu: 4, memory: 8Gi}, limits: {memory: 8Gi}}
  large:
    maxRunners: 5
    runner:
      resources: {requests: {cpu: 16, memory: 32Gi}, limits: {memory: 32Gi}}
  arm64:
    podTemplateSpec:
      spec:
        nodeSelector: {kubernetes.io/arch: arm64}
        tolerations: [{key: kubernetes.io/arch, value: arm64, effect: NoSchedule}]
  docker:
    docker: {}
    podTemplateSpec:
      spec:
        containers: [{name: docker, resources: {requests: {cpu: 2, memory: 4Gi}, limits: {memory: 8Gi}}}]

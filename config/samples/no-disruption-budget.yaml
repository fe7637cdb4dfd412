# For clusters whose node upgrades fail on a PodDisruptionBudget that allows no eviction, such as AKS and EKS.
# A drain evicts a busy pod at once, and its job then has drainTimeout to finish, if the node stays that long.
# Workflows say "runs-on: no-disruption-budget".
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata:
  name: no-disruption-budget
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  ephemeral: true
  minRunners: 0
  maxRunners: 10
  scaling: {scaleSet: {}}
  disruptionBudget: false
  drainTimeout: 30m

# Must happen: convert prints the pool "builds" in namespace ci. At the least it names the release as a scale set, and
# gives the command that works.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: builds, namespace: ci}
spec:
  interval: 30m
  chartRef: {kind: OCIRepository, name: gha-runner-scale-set}
  values:
    githubConfigUrl: https://github.com/acme
    githubConfigSecret: github
    maxRunners: 4

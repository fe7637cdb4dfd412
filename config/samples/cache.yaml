# Dependencies, tools and Docker's images pass from one job to the next. Every job of a cached pool can read and
# change what the others wrote, so each level of trust has a pool of its own. The namespace must allow privileged pods.
#
# At GitHub, limit the runner group "trusted" to the workflows that run on protected branches.
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata:
  name: cached-trusted
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  runnerGroup: trusted
  minRunners: 0
  maxRunners: 4
  ephemeral: true
  scaling:
    scaleSet: {}
  docker: {}
  cache:
    # With no storageClassName, the cluster's default class is used.
    volume: {resources: {requests: {storage: 50Gi}}}
    paths: [/home/runner/.cache, /home/runner/go/pkg/mod]
---
# Pull requests of private repositories. Their jobs get no secrets, and publish nothing.
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata:
  name: cached-review
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  minRunners: 0
  maxRunners: 20
  ephemeral: true
  scaling:
    scaleSet: {}
  docker: {}
  cache:
    volume: {resources: {requests: {storage: 50Gi}}}
    paths: [/home/runner/.cache, /home/runner/go/pkg/mod]
    maxAge: 72h

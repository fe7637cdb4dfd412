# Must happen: the pods of the converted pool still match this NetworkPolicy, or convert warns that ARC's pod labels are
# gone and names the label to select instead.
apiVersion: actions.github.com/v1alpha1
kind: AutoscalingRunnerSet
metadata: {name: untrusted, namespace: ci}
spec:
  githubConfigUrl: https://github.com/acme
  githubConfigSecret: github
  maxRunners: 10
  template:
    spec:
      containers: [{name: runner, image: "ghcr.io/actions/actions-runner:latest", command: [/home/runner/run.sh]}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: untrusted, namespace: ci}
spec:
  podSelector:
    matchLabels: {actions.github.com/scale-set-name: untrusted}
  policyTypes: [Ingress]

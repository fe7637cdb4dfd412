apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - autoscaled.yaml
  - long-lived.yaml
  - derived-image.yaml
  - any-image.yaml
  - docker.yaml
  - docker-mirror.yaml
  - container-jobs.yaml
  - ghes-proxy-ca.yaml
  - gpu.yaml
  - spot.yaml
  - no-disruption-budget.yaml
  - arm64.yaml
  - network-policy.yaml
  - restricted.yaml
  - openshift.yaml

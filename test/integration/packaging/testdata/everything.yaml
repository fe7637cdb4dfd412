# Every feature of the chart, turned on.
image: {repository: mirror.acme.example/runner-operator, tag: v9}
imagePullSecrets: [{name: mirror}]
runnerImage: mirror.acme.example/actions-runner:2
dockerImage: mirror.acme.example/docker:dind
serviceAccount:
  name: operator
  annotations: {eks.amazonaws.com/role-arn: arn}
jobRole:
  namespaces: [default]
github:
  apiEndpoint: https://git.acme.example/api/v3
  hosts: [git.acme.example, old.acme.example]
githubapp:
  enabled: true
  integrationId: 1234567
  privateKey: not a real key
  access: [ci=acme, labs=acme-labs]
webhook:
  enabled: true
  secret: not a real secret
  ingress:
    enabled: true
    className: nginx
    annotations: {nginx.ingress.kubernetes.io/ssl-redirect: true}
    hosts:
      - host: runners.acme.example
      - host: hooks.acme.example
        paths: [{path: /, pathType: Prefix}]
    tls: [{hosts: [runners.acme.example], secretName: runners-tls}]
proxy:
  https: http://proxy.acme.example:3128
  noProxy: [.acme.example]
  existingSecret: proxy
caBundle:
  pem: |
    -----BEGIN CERTIFICATE-----
    bm90IGEgcmVhbCBvbmU=
    -----END CERTIFICATE-----
metrics:
  serviceMonitor: {enabled: true, labels: {release: prometheus}}
  prometheusRule: {enabled: true, labels: {release: prometheus}}
replicaCount: 2
logLevel: debug
podAnnotations: {prometheus.io/port: 8080}
podLabels: {team: platform}
priorityClassName: system-cluster-critical
tolerations: [{key: infra, operator: Exists}]
affinity:
  nodeAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 1
        preference: {matchExpressions: [{key: infra, operator: Exists}]}
extraEnv: [{name: GOMEMLIMIT, value: 200MiB}]
extraEnvFrom: [{configMapRef: {name: settings}}]
extraVolumes: [{name: scratch, emptyDir: {}}]
extraVolumeMounts: [{name: scratch, mountPath: /tmp}]

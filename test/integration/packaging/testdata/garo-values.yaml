# The values of GARO's chart, as one of its users has them.
image: {pullPolicy: Always}
imagePullSecrets: [{name: quay}]
fullnameOverride: ""
serviceAccount: {create: true, name: "", annotations: {owner: platform}}
clusterScoped: true
watchNamespace:
extraEnv: [{name: TZ, value: Europe/Oslo}]
podAnnotations: {prometheus.io/scrape: true}
podSecurityContext: {fsGroup: 2000}
securityContext: {runAsNonRoot: true, runAsUser: 1000, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
resources: {limits: {memory: 300Mi}}
nodeSelector: {pool: infra}
priorityClassName: ""
tolerations: [{key: infra, operator: Exists}]
affinity: {}
github: {apiEndpoint: https://git.acme.example/api/v3}
githubapp: {enabled: true, integrationId: "1234567", privateKey: not a real key, existingSecret: ""}

image:
  repository: ghcr.io/runneroperator/runner-operator
  # The default is the chart's appVersion.
  tag: ""
  # A digest, as sha256:..., overrides the tag.
  digest: ""
  pullPolicy: IfNotPresent
# For the operator's image. Runner pods take theirs from the pool's template.
imagePullSecrets: []
# The images of pools that name none. The defaults are GitHub's runner and docker:dind.
runnerImage: ""
dockerImage: ""

nameOverride: ""
fullnameOverride: ""

crds:
  # Installs and upgrades the CRD. Uninstalling keeps it, and so the pools.
  enabled: true

# The namespaces to watch, as a list or with commas. The operator then gets a Role in each, and no ClusterRole.
watchNamespace: ""
# False adds the release's namespace to watchNamespace, and so confines the operator.
clusterScoped: true

rbac:
  # False leaves all of the operator's roles and bindings to you.
  create: true
  # ClusterRoles that add pools to view, edit and admin. By default they exist when all namespaces are watched.
  userRoles: null

serviceAccount:
  create: true
  name: ""
  annotations: {}

# For pools with kubernetesJobs: a service account, Role and binding of this name in each of these namespaces.
# Jobs that run under the account can read every Secret in their namespace.
jobRole:
  name: runner-jobs
  namespaces: []

github:
  # For GitHub Enterprise Server: https://HOST/api/v3
  apiEndpoint: https://api.github.com
  # Further hosts that a pool's githubURL may name.
  hosts: []

# The App of pools that name no credentials.
githubapp:
  enabled: false
  integrationId: ""
  privateKey: ""
  # Instead of the two above: a Secret with GITHUB_APP_INTEGRATION_ID and GITHUB_APP_PRIVATE_KEY.
  existingSecret: ""
  # Who may use the App, as namespace=owner items. With none, every watched namespace may, for every owner.
  access: []

# Receives GitHub's workflow_job deliveries at /webhook, for pools with scaling.queue.
webhook:
  enabled: false
  secret: ""
  # Instead of secret: a Secret with GITHUB_WEBHOOK_SECRET.
  existingSecret: ""
  service:
    type: ClusterIP
    port: 80
    annotations: {}
  ingress:
    enabled: false
    className: ""
    annotations: {}
    # Such as [{host: runners.acme.example, paths: [{path: /webhook, pathType: Exact}]}]. Those paths are the default.
    hosts: []
    tls: []

# For the operator's own calls to GitHub. The API server is always reached directly. Runners follow their pool.
proxy:
  http: ""
  https: ""
  noProxy: []
  # For a proxy with a login: a Secret with whole URLs in HTTPS_PROXY, HTTP_PROXY or both.
  existingSecret: ""

# Certificates that the operator trusts in addition to the public roots.
caBundle:
  pem: ""
  # Instead of pem: a ConfigMap, and its key.
  existingConfigMap: ""
  key: ca.crt

# Keeps each pool's recent jobs in a ConfigMap, for "kubectl gar jobs". With false, the operator may write no ConfigMap.
jobHistory: true

metrics:
  # Labels to add to the metrics of jobs: repository, workflow or both.
  jobLabels: []
  # How many values of those labels each pool may have. The rest count as "other". The default is 100.
  jobLabelLimit: null
  service:
    enabled: true
    annotations: {}
  # These two need the Prometheus Operator.
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  prometheusRule:
    enabled: false
    labels: {}

# One replica leads. The others stand by, and forward webhooks to it.
replicaCount: 1
# The lease that the leader holds. The default is GARO's, 4ef9cd91.tietoevry.com. A second release in the same
# namespace is refused unless it names another. Before you change it, scale the operator to zero.
leaseName: ""
# Applies with more than one replica.
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# debug, info or error
logLevel: info

# Serves /debug/pools on port 8083 of the leader, for kubectl port-forward. It shows what each runner waits for.
debugPools: false

resources:
  requests:
    cpu: 50m
    memory: 128Mi

# These meet the restricted Pod Security level, and leave the UID to the image or to OpenShift.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
# By default, replicas prefer different nodes.
topologySpreadConstraints: []

# A variable here replaces the chart's own of that name.
extraEnv: []
extraEnvFrom: []
extraVolumes: []
extraVolumeMounts: []

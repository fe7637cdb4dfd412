# Container jobs as pods, with no privilege. The Role lets jobs read every Secret in the namespace, so give
# this pool a namespace of its own. It names no credentials, and so uses the operator's App.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: container-jobs
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: container-jobs
rules:
  - apiGroups: [""]
    resources: [pods, secrets]
    verbs: [get, list, create, delete]
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get, list, watch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: container-jobs
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: container-jobs}
subjects:
  - {kind: ServiceAccount, name: container-jobs}
---
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata:
  name: container-jobs
spec:
  organization: acme
  minRunners: 0
  maxRunners: 20
  ephemeral: true
  rolloutStrategy: Canary
  scaling:
    scaleSet: {}
  kubernetesJobs:
    # Without workVolume, the hooks copy the work folder to each job pod.
    workVolume:
      accessModes: [ReadWriteOnce]
      resources:
        requests: {storage: 10Gi}
  podTemplateSpec:
    spec:
      serviceAccountName: container-jobs

apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: runner-operator-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [garo.tietoevry.com]
    resources: [githubactionrunners, githubactionrunners/status]
    verbs: [get, list, watch]
  # For "kubectl gar jobs". RBAC cannot limit this to names that end in -job-history.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get]
---
# Whoever may write a pool may run any pod in its namespace, and so use every Secret and service account there.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: runner-operator-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [garo.tietoevry.com]
    resources: [githubactionrunners]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get]

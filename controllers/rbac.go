package controllers

// These markers are the one source of the operator's permissions: "make generate" writes them to config/rbac/role.yaml,
// from which the chart, the bundle and the single manifest take them.

// +kubebuilder:rbac:groups=garo.tietoevry.com,resources=githubactionrunners,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=garo.tietoevry.com,resources=githubactionrunners/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=pods,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;create;update;delete
// +kubebuilder:rbac:groups="",resources=events,verbs=create;patch

// Where owner references are policed, as on OpenShift, blockOwnerDeletion needs this.
// +kubebuilder:rbac:groups=garo.tietoevry.com,resources=githubactionrunners/finalizers,verbs=update

// Secrets and ConfigMaps are read by name, so there is no list or watch.
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;create;update;delete
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get

// A pool keeps its history of jobs in a ConfigMap. Delete is for one that a restore has left without an owner.
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=create;update;delete

// Only a pool with spec.cache uses these.
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=list;create;patch;delete

// With these, a pool with kubernetesJobs can say that its account or binding is missing.
// +kubebuilder:rbac:groups="",resources=serviceaccounts,verbs=get
// +kubebuilder:rbac:groups=authorization.k8s.io,resources=localsubjectaccessreviews,verbs=create

// The container hooks run a container action as a Job, which goes with its runner.
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=list;delete

// A Canary pool keeps its last proven spec in a ControllerRevision. There is no watch, because each is read once in a while.
// +kubebuilder:rbac:groups=apps,resources=controllerrevisions,verbs=list;create;delete

// Leader election holds a lease in the operator's own namespace, and records an event there when it changes hands.
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=get;create;update,namespace=runner-operator,roleName=runner-operator-leader-election
// +kubebuilder:rbac:groups="",resources=events,verbs=create;patch,namespace=runner-operator,roleName=runner-operator-leader-election

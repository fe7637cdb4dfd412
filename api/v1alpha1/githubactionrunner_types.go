package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// GithubActionRunner is a pool of self-hosted GitHub Actions runners.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=gar
// +kubebuilder:metadata:annotations="garo.tietoevry.com/crd-revision=2"
// +kubebuilder:printcolumn:name="Desired",type=integer,JSONPath=`.status.desired`
// +kubebuilder:printcolumn:name="Current",type=integer,JSONPath=`.status.currentSize`
// +kubebuilder:printcolumn:name="Ready",type=integer,JSONPath=`.status.ready`
// +kubebuilder:printcolumn:name="Busy",type=integer,JSONPath=`.status.busy`
// +kubebuilder:printcolumn:name="Up-to-date",type=integer,JSONPath=`.status.upToDate`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="ScalingLimited")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Queued",type=integer,JSONPath=`.status.queuedJobs`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="ScalingLimited")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || size(self.metadata.name) <= 63",optionalOldSelf=true,message="metadata.name becomes a pod label: shorten it to 63 characters"
type GithubActionRunner struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says where the runners register, how many there are and what their pods look like.
	// +required
	Spec GithubActionRunnerSpec `json:"spec"`

	// Status reports the pool's size and why jobs wait. It is output only.
	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status GithubActionRunnerStatus `json:"status,omitzero"`
}

// GithubActionRunnerList is a list of pools.
// +kubebuilder:object:root=true
type GithubActionRunnerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []GithubActionRunner `json:"items"`
}

// The rules stand apart from the doc comment, in which gofmt would turn their empty strings into quotation marks.
// +kubebuilder:validation:XValidation:rule="has(self.organization) != has(self.enterprise)",message="set exactly one of organization and enterprise"
// +kubebuilder:validation:XValidation:rule="!has(self.enterprise) || !has(self.repository) || size(self.repository) == 0",message="repository needs organization, not enterprise: name its owner in organization"
// +kubebuilder:validation:XValidation:rule="!has(self.minRunners) || self.minRunners <= self.maxRunners",message="minRunners exceeds maxRunners: lower minRunners or raise maxRunners"
// +kubebuilder:validation:XValidation:rule="!has(self.tokenRef) || !has(self.credentialsRef)",message="set tokenRef or credentialsRef, not both"
// +kubebuilder:validation:XValidation:rule="!has(self.runnerGroup) || !has(self.repository) || size(self.repository) == 0",message="a repository has no runner groups: remove runnerGroup or repository"
// +kubebuilder:validation:XValidation:rule="self.?registration.orValue('') != 'JIT' || self.?ephemeral.orValue(false)",message="a JIT runner takes one job: set ephemeral: true, or registration: Token"
// +kubebuilder:validation:XValidation:rule="!self.?scaling.?scaleSet.hasValue() || (self.?ephemeral.orValue(false) && self.?registration.orValue('JIT') == 'JIT')",message="scaling.scaleSet needs JIT runners: set ephemeral: true and remove registration: Token, or use scaling.queue"
// +kubebuilder:validation:XValidation:rule="!self.?ephemeral.orValue(false) || self.?registration.orValue('JIT') != 'JIT' || size(self.?podTemplateSpec.?spec.?nodeName.orValue('')) == 0",message="a JIT pool cannot set podTemplateSpec.spec.nodeName: use nodeSelector with kubernetes.io/hostname"
// +kubebuilder:validation:XValidation:rule="!has(self.docker) || !has(self.kubernetesJobs)",message="docker and kubernetesJobs are two ways to run container jobs: keep one"
// +kubebuilder:validation:XValidation:rule="(has(self.organization) ? self.organization : '') == (has(oldSelf.organization) ? oldSelf.organization : '') && (has(self.repository) ? self.repository : '') == (has(oldSelf.repository) ? oldSelf.repository : '') && (has(self.enterprise) ? self.enterprise : '') == (has(oldSelf.enterprise) ? oldSelf.enterprise : '')",message="organization, repository and enterprise cannot change: create a new pool and delete this one"
// +kubebuilder:validation:XValidation:rule="(has(self.githubURL) ? self.githubURL : '') == (has(oldSelf.githubURL) ? oldSelf.githubURL : '')",message="githubURL cannot change: create a new pool and delete this one"
// +kubebuilder:validation:XValidation:rule="!oldSelf.?scaling.?scaleSet.hasValue() || (self.?scaling.?scaleSet.hasValue() && (has(self.scaling.scaleSet.name) ? self.scaling.scaleSet.name : '') == (has(oldSelf.scaling.scaleSet.name) ? oldSelf.scaling.scaleSet.name : '') && (has(self.runnerGroup) ? self.runnerGroup : '') == (has(oldSelf.runnerGroup) ? oldSelf.runnerGroup : ''))",message="a scale set cannot be removed, renamed or moved to another runnerGroup: create a new pool and delete this one"

// GithubActionRunnerSpec is the desired state of a pool.
type GithubActionRunnerSpec struct {
	// Organization is the organization that the runners serve or, with repository, that repository's owner, which may be a user.
	// +kubebuilder:validation:MaxLength=100
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9][A-Za-z0-9_-]*$')",message="organization is a bare name such as acme: put a repository's name in repository and a host in githubURL"
	// +optional
	Organization string `json:"organization,omitempty"`

	// Repository limits the runners to one repository of the organization. It is a bare name, without the owner.
	// +kubebuilder:validation:MaxLength=100
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9_.-]*$') && self != '.' && self != '..'",message="repository is a bare name such as website, not owner/name: put the owner in organization"
	// +optional
	Repository string `json:"repository,omitempty"`

	// Enterprise is the slug of the enterprise that the runners serve, instead of organization. It needs a classic token.
	// +kubebuilder:validation:MaxLength=100
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9][A-Za-z0-9_-]*$')",message="enterprise is a bare slug such as acme-corp"
	// +optional
	Enterprise string `json:"enterprise,omitempty"`

	// GitHubURL is the web address of a GitHub Enterprise Server or ghe.com host. The default is the operator's host.
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/@?# ]+/?$')",message="githubURL is a web address with no path, such as https://git.acme.example"
	// +optional
	GitHubURL string `json:"githubURL,omitempty"`

	// TokenRef names a Secret key that holds a GitHub token. With no credentials named, the operator's own App is used.
	// +optional
	TokenRef *SecretKeyRef `json:"tokenRef,omitempty"`

	// CredentialsRef names a Secret with github_token, or with github_app_id, github_app_private_key and optionally github_app_installation_id.
	// +optional
	CredentialsRef *SecretRef `json:"credentialsRef,omitempty"`

	// MinRunners is the minimum number of runners, busy or idle.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	// +optional
	MinRunners *int `json:"minRunners,omitempty"`

	// MaxRunners is the maximum number of pods. No pod is created while the pool has this many.
	// +kubebuilder:validation:Minimum=1
	// +required
	MaxRunners int `json:"maxRunners"`

	// Ephemeral gives each job a pod of its own.
	// +optional
	Ephemeral bool `json:"ephemeral,omitempty"`

	// Registration is JIT, the default when ephemeral, or Token, for images that run config.sh themselves.
	// +optional
	Registration Registration `json:"registration,omitempty"`

	// Launch is how the runner starts when the template gives no command. Auto decides by the image and the registration. Entrypoint keeps the image's own. Official runs the operator's script, in any image that is laid out as GitHub's.
	// +kubebuilder:default=Auto
	// +optional
	Launch Launch `json:"launch,omitempty"`

	// RunnerFrom is an image of GitHub's runner, such as ghcr.io/actions/actions-runner:latest. Each pod copies the runner from it to /opt/actions-runner, so the template's image needs only bash, glibc, OpenSSL and the tools of its jobs.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="!self.matches('[[:space:]]|://')",message="runnerFrom is an image's name, such as ghcr.io/actions/actions-runner:latest, with no space and no https://"
	// +optional
	RunnerFrom string `json:"runnerFrom,omitempty"`

	// Labels are what a workflow's runs-on asks for. The default is the pool's name. Outside a scale set, runners also get self-hosted, the OS, and the architecture where the template pins it.
	// +kubebuilder:validation:MaxItems=97
	// +kubebuilder:validation:items:MaxLength=255
	// +kubebuilder:validation:items:XValidation:rule="size(self) > 0 && !self.contains(',')",message="give each label as a list item of its own, not empty and with no comma"
	// +listType=atomic
	// +optional
	Labels []string `json:"labels,omitempty"`

	// RunnerGroup is the name of the runner group to join. The default is GitHub's default group.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	// +optional
	RunnerGroup string `json:"runnerGroup,omitempty"`

	// Scaling chooses what the pool's size follows. Without it, the pool grows while every runner is busy.
	// +optional
	Scaling *Scaling `json:"scaling,omitempty"`

	// MinTTL is the minimum age of a pod before scale-down may remove it.
	// +kubebuilder:default="0m"
	// +optional
	MinTTL Duration `json:"minTtl,omitempty"`

	// DeletionOrder says which idle runner scale-down removes first: LeastRecent, the oldest, or MostRecent, the newest.
	// +kubebuilder:default=LeastRecent
	// +optional
	DeletionOrder DeletionOrder `json:"deletionOrder,omitempty"`

	// ReconciliationPeriod is how often GitHub is read while nothing happens. Periods under one second count as one second.
	// +kubebuilder:default="1m"
	// +optional
	ReconciliationPeriod Duration `json:"reconciliationPeriod,omitempty"`

	// DrainTimeout is how long a running job may continue after its pod or pool is deleted.
	// +kubebuilder:default="1h"
	// +optional
	DrainTimeout Duration `json:"drainTimeout,omitempty"`

	// DisruptionBudget makes evictions wait for busy pods, with a PodDisruptionBudget. The default is true. With false, an evicted pod has drainTimeout to finish its job.
	// +optional
	DisruptionBudget *bool `json:"disruptionBudget,omitempty"`

	// StartTimeout is how long a scheduled pod may take to come online before it is replaced.
	// +kubebuilder:default="10m"
	// +kubebuilder:validation:XValidation:rule="self.matches('[1-9]')",message="startTimeout must be above zero, such as 10m"
	// +optional
	StartTimeout Duration `json:"startTimeout,omitempty"`

	// Rerun has jobs run again that were lost to preemption, eviction or a dead node. It is off by default, because not every job is safe to repeat.
	// +optional
	Rerun *Rerun `json:"rerun,omitempty"`

	// RolloutStrategy is Rolling, the default, or Canary. With Canary, a new spec must bring one runner online before it replaces anything, and jobs run on the last proven spec until then.
	// +optional
	RolloutStrategy RolloutStrategy `json:"rolloutStrategy,omitempty"`

	// Suspend lets running jobs finish, then holds the pool at zero runners.
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// Docker adds a Docker daemon to each pod, as the privileged native sidecar "docker".
	// +optional
	Docker *Docker `json:"docker,omitempty"`

	// KubernetesJobs runs container jobs as pods, through the runner's hooks, with no privilege.
	// +optional
	KubernetesJobs *KubernetesJobs `json:"kubernetesJobs,omitempty"`

	// Cache keeps folders, the tool cache and Docker's data on volumes that pass from pod to pod. Every job of the pool can read and change what the others wrote.
	// +optional
	Cache *Cache `json:"cache,omitempty"`

	// Proxy is used by the runner and by Docker. The operator's own calls follow its environment.
	// +optional
	Proxy *Proxy `json:"proxy,omitempty"`

	// CABundleRef names PEM certificates that the runner and Docker trust in addition to the public roots. The operator trusts them too when it uses this pool's own credentials.
	// +optional
	CABundleRef *ConfigMapKeyRef `json:"caBundleRef,omitempty"`

	// Fallback is where pods go while no node fits the template's placement, such as on-demand nodes for spot. The pool returns to the template's by itself.
	// +optional
	Fallback *Fallback `json:"fallback,omitempty"`

	// PodTemplateSpec is merged by name over the operator's defaults, and overrides them. It may be partial. The runner is the container named "runner", or else the first one.
	// +optional
	PodTemplateSpec *PodTemplate `json:"podTemplateSpec,omitempty"`
}

// Registration is how a runner makes itself known to GitHub.
// +kubebuilder:validation:Enum=JIT;Token
type Registration string

const (
	// RegistrationJIT hands each pod a config that is good for one job.
	RegistrationJIT Registration = "JIT"
	// RegistrationToken hands pods a token with which they register themselves.
	RegistrationToken Registration = "Token"
)

// Launch is how the runner container starts when the template gives no command.
// +kubebuilder:validation:Enum=Auto;Entrypoint;Official
type Launch string

const (
	// LaunchAuto decides by the image and the registration.
	LaunchAuto Launch = "Auto"
	// LaunchEntrypoint keeps the image's own entrypoint.
	LaunchEntrypoint Launch = "Entrypoint"
	// LaunchOfficial runs the operator's script on the runner in /home/runner.
	LaunchOfficial Launch = "Official"
)

// DeletionOrder says which idle runner goes first.
// +kubebuilder:validation:Enum=LeastRecent;MostRecent
type DeletionOrder string

const (
	// LeastRecent removes the oldest pod first.
	LeastRecent DeletionOrder = "LeastRecent"
	// MostRecent removes the newest pod first.
	MostRecent DeletionOrder = "MostRecent"
)

// SecretKeyRef names a key of a Secret in the pool's namespace.
type SecretKeyRef struct {
	// Name is the Secret's name.
	// +optional
	Name string `json:"name,omitempty"`

	// Key is the key that holds the value.
	// +required
	Key string `json:"key"`

	// Optional is accepted so that GARO's manifests apply, and has no effect.
	// +optional
	Optional *bool `json:"optional,omitempty"`
}

// SecretRef names a Secret in the pool's namespace.
type SecretRef struct {
	// Name is the Secret's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +required
	Name string `json:"name"`
}

// ConfigMapKeyRef names a key of a ConfigMap in the pool's namespace.
type ConfigMapKeyRef struct {
	// Name is the ConfigMap's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +required
	Name string `json:"name"`

	// Key is the key that holds the value.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +required
	Key string `json:"key"`
}

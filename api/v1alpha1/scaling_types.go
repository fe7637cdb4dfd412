package v1alpha1

// Scaling chooses what a pool's size follows.
// +kubebuilder:validation:XValidation:rule="!has(self.scaleSet) || !has(self.queue)",message="a pool has one source of demand: keep scaleSet or queue"
// +kubebuilder:validation:XValidation:rule="!has(self.yieldAfter) || has(self.scaleSet)",message="yieldAfter needs scaleSet: remove it, since a queue pool gives way by itself"
type Scaling struct {
	// IdleRunners is the number of spare runners on top of jobs, or the most with idleWindow. The default is 1 with no source of demand, else 0.
	// +kubebuilder:validation:Minimum=0
	// +optional
	IdleRunners *int `json:"idleRunners,omitempty"`

	// IdleWindow makes the spare runners follow the bursts of jobs within this time, up to idleRunners. They halve once no job has come for half of it, and fall to none after all of it.
	// +kubebuilder:validation:XValidation:rule="self.matches('[1-9]')",message="idleWindow must be above zero, such as 30m"
	// +optional
	IdleWindow Duration `json:"idleWindow,omitempty"`

	// ScaleDownDelay is how long the pool must have had a surplus before it shrinks. It never causes a pod to be made.
	// +kubebuilder:default="30s"
	// +optional
	ScaleDownDelay Duration `json:"scaleDownDelay,omitempty"`

	// ScaleSet takes demand from GitHub's long poll for a runner scale set. It needs ephemeral JIT runners.
	// +optional
	ScaleSet *ScaleSet `json:"scaleSet,omitempty"`

	// YieldAfter is how long a scale set may be unable to start runners before it asks GitHub for only as many jobs as it has working runners. Other sets with the same label then get the rest. Allow the time that a new node takes.
	// +kubebuilder:validation:XValidation:rule="self.matches('[1-9]')",message="yieldAfter must be above zero, such as 3m"
	// +optional
	YieldAfter Duration `json:"yieldAfter,omitempty"`

	// Queue takes demand from webhooks and from polling the job queue.
	// +optional
	Queue *Queue `json:"queue,omitempty"`

	// Schedules override the pool's size at set times. The first active one wins.
	// +kubebuilder:validation:MaxItems=50
	// +listType=map
	// +listMapKey=name
	// +optional
	Schedules []Schedule `json:"schedules,omitempty"`
}

// ScaleSet is a runner scale set at GitHub.
type ScaleSet struct {
	// Name is the scale set's name, which runs-on may ask for. The default is the pool's name.
	// +kubebuilder:validation:MaxLength=100
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9][A-Za-z0-9_.-]*$')",message="a scale set's name holds letters, digits, '.', '_' and '-'"
	// +optional
	Name string `json:"name,omitempty"`

	// Standby leaves the scale set to another owner, such as ARC. The pool lets its running jobs finish, takes no others, holds no session, and does not delete the set when it is deleted.
	// +optional
	Standby bool `json:"standby,omitempty"`
}

// Queue is the job queue of some repositories.
type Queue struct {
	// Repositories are polled for jobs: bare names, or owner/name in an enterprise pool. The default is a repository pool's own, else the organization's recently pushed ones and those that webhooks name.
	// +kubebuilder:validation:MaxItems=200
	// +kubebuilder:validation:items:MaxLength=201
	// +kubebuilder:validation:items:XValidation:rule="self.matches('^([A-Za-z0-9][A-Za-z0-9_-]*/)?[A-Za-z0-9_.-]+$')",message="give a repository as name or owner/name"
	// +listType=atomic
	// +optional
	Repositories []string `json:"repositories,omitempty"`
}

// Schedule overrides a pool's size for a while. None exceeds the pool's maxRunners.
// +kubebuilder:validation:XValidation:rule="!has(self.minRunners) || !has(self.maxRunners) || self.minRunners <= self.maxRunners",message="the schedule's minRunners exceeds its maxRunners: lower the one or raise the other"
type Schedule struct {
	// Name is shown in the pool's status while the schedule is active.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +required
	Name string `json:"name"`

	// Start is a cron line of five fields, such as "0 8 * * 1-5".
	// +kubebuilder:validation:MaxLength=200
	// +required
	Start string `json:"start"`

	// Duration is how long the schedule stays active after each start, in elapsed time.
	// +kubebuilder:validation:XValidation:rule="self.matches('[1-9]')",message="duration must be above zero, such as 10h"
	// +required
	Duration Duration `json:"duration"`

	// TimeZone is the IANA zone in which start is read, such as Europe/Oslo. The default is UTC.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`

	// MinRunners replaces the pool's minRunners.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MinRunners *int `json:"minRunners,omitempty"`

	// MaxRunners lowers the pool's maxRunners.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MaxRunners *int `json:"maxRunners,omitempty"`

	// IdleRunners replaces scaling.idleRunners.
	// +kubebuilder:validation:Minimum=0
	// +optional
	IdleRunners *int `json:"idleRunners,omitempty"`
}

package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// GithubActionRunnerStatus reports on a pool. The operator reads nothing back from it but Hints.
type GithubActionRunnerStatus struct {
	// CurrentSize is the number of pods that count toward maxRunners.
	// +optional
	CurrentSize int `json:"currentSize"`

	// Desired is the number of runners that the pool should have.
	// +optional
	Desired int `json:"desired"`

	// Ready is the number of runners that are online, idle or busy.
	// +optional
	Ready int `json:"ready"`

	// Busy is the number of runners that have a job.
	// +optional
	Busy int `json:"busy"`

	// UpToDate is the number of pods that were made from the current spec.
	// +optional
	UpToDate int `json:"upToDate"`

	// QueuedJobs is the number of jobs that wait for this pool, where it has a source of demand.
	// +optional
	QueuedJobs int `json:"queuedJobs"`

	// ActiveSchedule is the name of the schedule in force.
	// +optional
	ActiveSchedule string `json:"activeSchedule,omitempty"`

	// Spares is how many spare runners a pool with scaling.idleWindow should have now, and why.
	// +optional
	Spares *SparesStatus `json:"spares,omitempty"`

	// RunnerVersion is the release of GitHub's runner that the current spec last started. It is kept for a day after the last runner.
	// +kubebuilder:validation:MaxLength=32
	// +optional
	RunnerVersion string `json:"runnerVersion,omitempty"`

	// Placement is where a pool with a fallback puts new pods: FirstChoice or Fallback.
	// +optional
	Placement Placement `json:"placement,omitempty"`

	// FallbackRunners is the number of pods that have the fallback placement.
	// +optional
	FallbackRunners int `json:"fallbackRunners,omitempty"`

	// Capacity is the number of jobs at once that a scale set with yieldAfter asks GitHub for.
	// +optional
	Capacity *int `json:"capacity,omitempty"`

	// DemandAsOf is when the source of demand last answered. It is set only while that source is failing.
	// +optional
	DemandAsOf *metav1.Time `json:"demandAsOf,omitempty"`

	// Cache reports on the pool's cache volumes, while it has any or spec.cache is set.
	// +optional
	Cache *CacheStatus `json:"cache,omitempty"`

	// Hints are what the operator reads back after a restart. A pool works without them.
	// +optional
	Hints *StatusHints `json:"hints,omitempty"`

	// ObservedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready, Progressing, ScalingLimited, one of ReconcileSuccess and ReconcileError, and Degraded and Stalled while they hold.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// GetConditions lets operator-utils read the conditions.
func (g *GithubActionRunner) GetConditions() []metav1.Condition {
	return g.Status.Conditions
}

// SetConditions lets operator-utils write the conditions.
func (g *GithubActionRunner) SetConditions(conditions []metav1.Condition) {
	g.Status.Conditions = conditions
}

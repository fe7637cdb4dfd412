package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Rerun has jobs run again that the cluster lost. The credentials need the permission Actions: write.
type Rerun struct {
	// Attempts is how many times one job may be rerun.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10
	// +optional
	Attempts int `json:"attempts,omitempty"`

	// Causes are the losses after which a job is rerun: any of Preempted, NodeLost, Evicted, OOMKilled, Deleted and Crashed.
	// +kubebuilder:default={Preempted,NodeLost,Evicted}
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=6
	// +listType=atomic
	// +optional
	Causes []LossCause `json:"causes,omitempty"`
}

// LossCause is what took a runner away from its job.
// +kubebuilder:validation:Enum=Preempted;NodeLost;Evicted;OOMKilled;Deleted;Crashed
type LossCause string

// MaxOwedReruns is the most lost jobs of one pool that can wait for their rerun.
const MaxOwedReruns = 256

// OwedRerun is a lost job that waits for its rerun. The operator confirms it at GitHub before it acts.
type OwedRerun struct {
	// Record is the key of the job's record.
	// +kubebuilder:validation:MaxLength=256
	Record string `json:"record"`

	// Runner is the name of the runner that had the job.
	// +kubebuilder:validation:MaxLength=63
	Runner string `json:"runner"`

	// Cause is what took the runner away.
	Cause LossCause `json:"cause"`

	// LostAt is when the operator noticed that.
	LostAt metav1.Time `json:"lostAt"`

	// Repository is the job's, as owner/name. It is empty until the job is known.
	// +kubebuilder:validation:MaxLength=201
	// +optional
	Repository string `json:"repository,omitempty"`

	// RunID is the ID of the job's workflow run.
	// +optional
	RunID int64 `json:"runID,omitempty"`

	// JobID is the job's ID. A scale set does not give it.
	// +optional
	JobID int64 `json:"jobID,omitempty"`

	// Attempt is the attempt of the run whose end the operator waits for.
	// +optional
	Attempt int `json:"attempt,omitempty"`
}

// Package jobs accounts for the jobs that a pool's runners take. A Tracker makes one Record of each, and a History
// keeps the recent ones for "kubectl gar jobs". Neither has a client, a clock or a goroutine.
package jobs

import (
	"cmp"
	"time"

	"github.com/runneroperator/runner-operator/internal/runner"
)

// Record is what is known of one job. What is unknown is left empty: a pool with no source of demand knows no names.
type Record struct {
	// Key is unique among a pool's records.
	Key string `json:"key"`

	// ID is set once the source of demand has named the job. A queue gives the ID of the REST API, and a scale set a
	// UUID that the REST API does not know. While ID is empty, any names below come from the pod's annotations.
	ID string `json:"id,omitempty"`
	// Repository is owner/name.
	Repository string `json:"repository,omitempty"`
	Workflow   string `json:"workflow,omitempty"`
	Name       string `json:"job,omitempty"`
	RunID      int64  `json:"runID,omitempty"`
	// Attempt counts the run's attempts from 1. A scale set does not give it.
	Attempt int `json:"attempt,omitempty"`
	// URL is the job's web address, or its run's if the source is a scale set.
	URL string `json:"url,omitempty"`

	Result Result `json:"result"`
	// Provisional is set if a leader that stopped recorded the job while it still ran. EndedAt is then that moment.
	Provisional bool `json:"provisional,omitempty"`
	// Cause is set if the job was Lost.
	Cause runner.Cause `json:"cause,omitempty"`
	// Rerun is the latest decision on whether to run a lost job again.
	Rerun *Rerun `json:"rerun,omitempty"`

	QueuedAt           time.Time `json:"queuedAt,omitzero"`
	PodCreatedAt       time.Time `json:"podCreatedAt,omitzero"`
	ScheduledAt        time.Time `json:"scheduledAt,omitzero"`
	ContainerStartedAt time.Time `json:"containerStartedAt,omitzero"`
	OnlineAt           time.Time `json:"onlineAt,omitzero"`
	StartedAt          time.Time `json:"startedAt,omitzero"`
	EndedAt            time.Time `json:"endedAt,omitzero"`

	// Pod is also the name of the runner at GitHub.
	Pod   string `json:"pod"`
	Node  string `json:"node,omitempty"`
	Image string `json:"image,omitempty"`
	// ExitCode is the runner container's, if it exited with the job.
	ExitCode *int `json:"exitCode,omitempty"`
	// MilliCPU and MemoryBytes are what the whole pod requested.
	MilliCPU    int64 `json:"milliCPU,omitempty"`
	MemoryBytes int64 `json:"memoryBytes,omitempty"`
}

// Result is how a job ended.
type Result string

// The results.
const (
	Succeeded Result = "Succeeded"
	Failed    Result = "Failed"
	Canceled  Result = "Canceled"
	// Lost jobs had their runner taken away. GitHub shows them as failed.
	Lost Result = "Lost"
	// Unknown jobs ended, and no source of demand said how.
	Unknown Result = "Unknown"
	// Running is only for display. No such record is logged or stored.
	Running Result = "Running"
)

// Results lists how a job can end.
var Results = []Result{Succeeded, Failed, Canceled, Lost, Unknown}

// Duration is how long the job held its runner. It is zero unless both ends are known.
func (r *Record) Duration() time.Duration { return between(r.StartedAt, r.EndedAt) }

func between(from, to time.Time) time.Duration {
	if from.IsZero() || to.IsZero() {
		return 0
	}
	return max(0, to.Sub(from))
}

// amend takes in a later report of the same job. A success overrides a loss, because a pod that the cluster has given
// up on may still reach GitHub.
func (r *Record) amend(later *Record) {
	if r.ID == "" && later.ID != "" {
		r.ID, r.Repository, r.Workflow, r.Name = later.ID, later.Repository, later.Workflow, later.Name
		r.RunID, r.Attempt, r.URL = later.RunID, later.Attempt, later.URL
		r.QueuedAt, r.StartedAt = later.QueuedAt, cmp.Or(later.StartedAt, r.StartedAt)
	}
	if r.Provisional {
		r.Provisional, r.EndedAt, r.ExitCode = false, later.EndedAt, later.ExitCode
	}
	if r.Result == Unknown || later.Result == Succeeded || later.Result == Lost && r.Result != Succeeded {
		r.Result, r.Cause = later.Result, later.Cause
	}
}

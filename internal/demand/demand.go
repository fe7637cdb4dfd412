// Package demand finds out how many jobs want a pool: from a scale set, or from webhooks and the job queue.
package demand

import (
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/internal/problem"
)

// Source follows one pool's demand in the background. No method waits for the network.
type Source interface {
	// Read returns the latest counts. It is cheap, and copies nothing when nothing has changed.
	Read() Demand
	// SetCapacity says how many jobs the pool may run at once: 0 while it is suspended or being deleted, and
	// only its working runners while it cannot start more. Queued jobs above it go to another pool, if one fits.
	SetCapacity(runners int)
	// Close stops the source, and returns a channel that is closed once all that it held is released.
	Close() <-chan struct{}
}

// Job is a workflow job that a runner has taken. Its text comes from GitHub and is untrusted.
type Job struct {
	ID string
	// Repository is owner/name.
	Repository string
	Workflow   string
	Name       string
	RunID      int64
	// Attempt is zero if the source does not give it.
	Attempt int
	URL     string

	QueuedAt  time.Time
	StartedAt time.Time
	// FinishedAt is zero while the job runs.
	FinishedAt time.Time
	// Succeeded is set once GitHub has reported that the job succeeded.
	Succeeded bool
	// Conclusion is GitHub's word for how the job ended, in lower case. It is empty if the end was only inferred.
	Conclusion string
}

// RunnerJob is a job and the name of its runner.
type RunnerJob struct {
	Runner string
	Job
}

// Demand is what a pool's source of demand knows. Nobody may change it once it is handed out.
type Demand struct {
	// Queued counts the jobs that wait for this pool.
	Queued int
	// Running counts the jobs under way on this pool's runners.
	Running int
	// Jobs holds, by runner name, the latest job of each of the pool's runners, where the source has named one.
	// A finished job stays for a minute.
	Jobs map[string]Job
	// Finished holds the jobs that finished in the last minute, for a source whose runners may take several between
	// two reads.
	Finished []RunnerJob
	// At is when the source last confirmed these counts. It is zero before the first time.
	At time.Time
	// StartLag is how late the source expects to report the start of a job, if it knows.
	StartLag time.Duration
	// FrugalPollAt is when the source last polled a repository with jobs. It is zero unless the source is short of requests.
	FrugalPollAt time.Time
	// ResetAt is when a scale set last took the place of one that had gone. The counts hold no job of the old set.
	ResetAt time.Time
	// Problem is why the source is failing, if it is. The counts are then the last good ones.
	Problem *problem.Problem
	// Notice is a lesser error, under which the counts still hold.
	Notice *problem.Problem
	// Repositories names, as owner/name, those that a queue pool might not find again after a restart.
	Repositories []string
	// Standby is set while the source is a scale set whose session the pool does not hold. The pool then registers no
	// runner, because the set's jobs belong to whoever holds the session.
	Standby bool
}

// MaxTextBytes is the longest text from GitHub that a source keeps.
const MaxTextBytes = 512

// ClipText cuts text down to MaxTextBytes.
func ClipText(text string) string {
	if len(text) <= MaxTextBytes {
		return text
	}
	return strings.Clone(strings.ToValidUTF8(text[:MaxTextBytes], ""))
}

package runner

import (
	"time"

	"github.com/runneroperator/runner-operator/internal/backoff"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/times"
)

// The longest delays are under a minute, so that a pool recovers within one after any fault ends.
var (
	kubeBackoff   = backoff.Backoff{Base: time.Second, Max: 8 * time.Second}
	gitHubBackoff = backoff.Backoff{Base: time.Second, Max: 30 * time.Second}
	// StartBackoff is for pods that do not come online.
	StartBackoff = backoff.Backoff{Base: time.Second, Max: 40 * time.Second}
)

// Backoff returns the backoff of an action that fails.
func (t ActionType) Backoff() backoff.Backoff {
	if t == Register || t.callsGitHub() {
		return gitHubBackoff
	}
	return kubeBackoff
}

// Retry delays the next try of something that has not succeeded. It never gives up, and success resets it to its
// zero value.
type Retry struct {
	Failures int
	// Problem is the latest error. It is nil if the try got an answer that merely calls for another, such as "busy".
	Problem *problem.Problem
	// At is the earliest time for the next try, and Delay its distance from the last.
	At    time.Time
	Delay time.Duration

	failedAt time.Time
}

// Failure is a try that did not succeed.
type Failure struct {
	// Key seeds the jitter.
	Key          string
	Problem      *problem.Problem
	Began, Ended time.Time
}

// Failing is true from a failure until the next success.
func (r *Retry) Failing() bool { return r.Failures > 0 }

// Fail records a failure. Tries that were in flight together lengthen the delay only once.
func (r *Retry) Fail(b backoff.Backoff, f Failure) {
	r.Problem = f.Problem
	if !f.Began.Before(r.failedAt) {
		r.Failures++
		r.failedAt, r.Delay = f.Ended, b.Delay(f.Key, r.Failures)
		r.At = f.Ended.Add(r.Delay)
	}
	if f.Problem != nil {
		r.At = times.Later(r.At, f.Problem.RetryAt)
	}
}

// Try records a new try, so that the next one keeps its distance even if this one takes long to fail.
func (r *Retry) Try(now time.Time) {
	if r.Failing() {
		r.At = now.Add(r.Delay)
	}
}

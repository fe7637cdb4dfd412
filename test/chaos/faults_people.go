package main

import (
	"context"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// In each of these faults, a person acts on a run while the operator owes it a rerun.

// cancelOwedRun cancels a run whose other job still runs.
func cancelOwedRun(ctx context.Context, in *injection) error {
	if lost, _, owed := in.loseOneOfTwo(ctx); owed {
		in.GitHub.CancelRun(lost.RunID)
		in.recordIntervention(lost, jobs.RerunCanceled)
	}
	return nil
}

// rerunOtherJobFirst starts an attempt that leaves the lost job out.
func rerunOtherJobFirst(ctx context.Context, in *injection) error {
	if lost, other, owed := in.loseOneOfTwo(ctx); owed && in.rerunAtRunsEnd(ctx, other, func() bool { return in.GitHub.RerunJob(other.ID) }) {
		in.recordIntervention(lost, jobs.RerunNewerAttempt)
		in.failReruns(ctx, []int64{other.ID})
	}
	return nil
}

// rerunFailedJobsFirst starts an attempt in which the lost job fails by itself.
func rerunFailedJobsFirst(ctx context.Context, in *injection) error {
	if lost, other, owed := in.loseOneOfTwo(ctx); owed && in.rerunAtRunsEnd(ctx, other, func() bool { return in.GitHub.RerunFailedJobs(lost.RunID) }) {
		in.recordIntervention(lost, jobs.RerunAlreadyStarted)
		in.failReruns(ctx, []int64{lost.ID, other.ID})
	}
	return nil
}

// loseOneOfTwo evicts one job of a run, and waits until the status owes its rerun. The other job keeps the run going.
// If it returns false, it has let that job go.
func (in *injection) loseOneOfTwo(ctx context.Context) (lost, other fakegithub.Job, owed bool) {
	held := in.holdRun(ctx, 2)
	owed = len(in.evict(ctx, held[:1])) == 1 && await(ctx, hitTimeout, func() bool {
		return slices.Contains(in.read().owed, in.GitHub.Job(held[0]).RunnerName)
	})
	// Only the person's act counts as a hit.
	if in.hits = 0; !owed {
		in.GitHub.ReleaseJob(held[1])
	}
	return in.GitHub.Job(held[0]), in.GitHub.Job(held[1]), owed
}

// rerunAtRunsEnd fails the job that keeps a run going, and reports whether the person's rerun came before the operator's.
func (in *injection) rerunAtRunsEnd(ctx context.Context, last fakegithub.Job, rerun func() bool) bool {
	in.fail(last.ID)
	ofRun := func(attempt fakegithub.Rerun) bool { return attempt.RunID == last.RunID }
	// The operator needs three requests to start an attempt, so this nearly always wins.
	for began := time.Now(); !rerun(); sleep(ctx, gitHubLatency/2) {
		if ctx.Err() != nil || time.Since(began) > hitTimeout || slices.ContainsFunc(in.GitHub.Reruns(), ofRun) {
			return false
		}
	}
	// No real attempt ends before GitHub shows it.
	sleep(ctx, disruptionLag)
	return true
}

func (in *injection) recordIntervention(lost fakegithub.Job, decision jobs.RerunDecision) {
	in.hits++
	in.record(func(h *history) {
		h.interventions = append(h.interventions, intervention{lost.RunID, lost.RunnerName, decision})
	})
}

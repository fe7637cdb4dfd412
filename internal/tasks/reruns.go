package tasks

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/backoff"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/rerun"
)

// Reruns has a pool's lost jobs run again, and finds out beforehand whether its credentials may do that.
type Reruns struct {
	owed     rerun.Owed
	restored bool
	// checking is nil unless a check is in flight.
	checking   chan rerun.Result
	permission task[*github.Client, *problem.Problem]
	// unconfirmedSince is when the permission was last known, or else when it was first asked for.
	unconfirmedSince time.Time
}

// RerunInputs is what one reconcile knows of a pool's jobs.
type RerunInputs struct {
	// Hints are read only the first time.
	Hints []v1alpha1.OwedRerun
	Ended jobs.Changes
	// Reported is the latest job of each runner, according to the source of demand.
	Reported map[string]demand.Job
}

// Sync takes in the jobs that have ended, starts the next check, and returns the new decisions. The checker's client is
// nil while the pool has no credentials.
func (r *Reruns) Sync(s *Scheduler, checker rerun.Checker, in RerunInputs) []rerun.Decision {
	now, policy := s.Now(), checker.Policy
	if !r.restored {
		r.restored = true
		r.owed.Restore(in.Hints, now)
	}
	select {
	case result := <-r.checking:
		r.checking = nil
		r.owed.Finish(policy, result, now)
	default:
	}
	r.Add(policy, in.Ended, now)
	if r.checking == nil {
		r.startCheck(s, checker, in.Reported)
	}
	if policy.Attempts > 0 && !policy.Deleting && checker.GitHub != nil {
		r.checkPermission(s, checker.GitHub, policy)
	}
	return r.owed.Decisions()
}

// Add takes in the jobs that have ended, and starts nothing.
func (r *Reruns) Add(policy rerun.Policy, ended jobs.Changes, now time.Time) {
	for _, record := range slices.Concat(ended.Finished, ended.Amended) {
		r.owed.Add(policy, &record, now)
	}
	r.owed.Expect(policy, ended.OpenLosses)
}

func (r *Reruns) startCheck(s *Scheduler, checker rerun.Checker, reported map[string]demand.Job) {
	switch losses, again := r.owed.Next(checker.Policy, reported, s.Now()); {
	case !again.IsZero():
		s.EnqueueAt(again)
	case len(losses) > 0 && checker.GitHub != nil:
		done := make(chan rerun.Result, 1)
		r.checking = done
		s.Go(func(ctx context.Context) { done <- checker.Check(ctx, losses) })
	}
}

// checkPermission asks once an hour, and more often until it has a good answer: at first once a period.
func (r *Reruns) checkPermission(s *Scheduler, gh *github.Client, policy rerun.Policy) {
	interval, known := time.Hour, (*problem.Problem)(nil)
	if last := r.permission.resultFor(gh); last != nil && last.value != nil {
		interval = min(interval, backoff.Lasting(last.endedAt.Sub(r.unconfirmedSince), policy.Period, backoff.MaxWhileDegraded))
		known = last.value
	} else {
		r.unconfirmedSince = s.Now()
	}
	r.permission.every(s, interval, gh, func(ctx context.Context) (*problem.Problem, error) {
		_, err := rerun.CheckPermission(ctx, gh, policy.Repositories)
		failure := problem.From(err, v1alpha1.ReasonGitHubUnreachable)
		if failure != nil && !isNotPermitted(failure) {
			// An outage says nothing about the permission.
			return cmp.Or(known, failure), nil
		}
		return failure, nil
	})
}

// Problem returns RerunNotPermitted or nil.
func (r *Reruns) Problem(gar *v1alpha1.GithubActionRunner, gh *github.Client) *problem.Problem {
	if last := r.permission.resultFor(gh); gar.Spec.Rerun != nil && last != nil && isNotPermitted(last.value) {
		return last.value
	}
	return r.owed.Problem()
}

func isNotPermitted(p *problem.Problem) bool {
	return p != nil && p.Reason == v1alpha1.ReasonRerunNotPermitted
}

// Hints returns what the status should keep for a restart.
func (r *Reruns) Hints() []v1alpha1.OwedRerun { return r.owed.Hints() }

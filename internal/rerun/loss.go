// Package rerun runs jobs again that the cluster has lost.
//
// Owed holds a pool's lost jobs, and says which to look at next. A Checker reads their run at GitHub, lets Decide say
// what to do, and asks for the rerun. Owed and Decide have no client, clock or goroutine.
//
// No stored state keeps a job from being rerun twice. GitHub's own list of attempts does, and it is read before each
// request. So a lost status write, a second operator or a forged entry can cost a rerun, but not add one.
package rerun

import (
	"fmt"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// Policy is what a pool's spec says about reruns.
type Policy struct {
	// Attempts is zero if reruns are off.
	Attempts int
	Causes   []v1alpha1.LossCause
	// Names tells the pool's own runners. A pod can be given any name, but no other pool registers one of these.
	Names runner.Names
	// OneJob is set if a runner's name alone identifies its job.
	OneJob    bool
	HasSource bool
	// Repositories are those that the spec names, as owner/name.
	Repositories []string
	// Period is spec.reconciliationPeriod.
	Period   time.Duration
	Deleting bool
}

// PolicyOf returns a pool's policy. The API server has filled in the defaults of spec.rerun.
func PolicyOf(gar *v1alpha1.GithubActionRunner, names runner.Names, period time.Duration) Policy {
	spec := &gar.Spec
	policy := Policy{Names: names, Period: period, Deleting: gar.DeletionTimestamp != nil}
	if spec.Rerun != nil {
		policy.Attempts, policy.Causes, policy.Repositories = spec.Rerun.Attempts, spec.Rerun.Causes, spec.QueueRepositories()
		policy.OneJob, policy.HasSource = spec.UsesJIT(), spec.UsesScaleSet() || spec.UsesQueue()
	}
	return policy
}

// Loss is a lost job that waits for a decision.
type Loss struct {
	v1alpha1.OwedRerun

	// restored is set if an earlier leader stored the loss.
	restored bool
	// searched is set while no place is left in which to search for the job, and guessed once the likely ones are done.
	searched, guessed bool
	// leads are repositories that the pool's other jobs have come from. The first followed of them have been searched.
	leads    []string
	followed int
	// wrongRunID and wrongJobID are a job that the source of demand named, and that GitHub did not confirm.
	wrongRunID, wrongJobID int64
	// run is the last that was read.
	run *github.Run
	// asked is set once a request for the rerun has got no answer.
	asked bool
	// settledAt is when GitHub will show the effect of any such request, ours or an earlier leader's.
	settledAt time.Time
	// refusedSince is when GitHub first refused to rerun the attempt.
	refusedSince time.Time
	// denied is set while the credentials lack a permission.
	denied  *problem.Problem
	checkAt time.Time
}

func (l *Loss) named() bool { return l.RunID != 0 }

// name says which job the runner had, unless GitHub has contradicted that before.
func (l *Loss) name(repository string, runID, jobID int64) {
	if runID > 0 && github.IsFullName(repository) && (runID != l.wrongRunID || jobID != l.wrongJobID) {
		l.Repository, l.RunID, l.JobID, l.checkAt = repository, runID, jobID, time.Time{}
	}
}

func (l *Loss) forgetName() {
	l.wrongRunID, l.wrongJobID = l.RunID, l.JobID
	l.Repository, l.RunID, l.JobID, l.Attempt, l.run = "", 0, 0, 0, nil
}

// findIn returns the lost job among some jobs, as the attempt that ran it lists it, or nil. GitHub's clock is ahead of
// ours by clockAhead.
func (l *Loss) findIn(listed []github.WorkflowJob, oneJob bool, clockAhead time.Duration) *github.WorkflowJob {
	lostAt := l.LostAt.Add(clockAhead)
	var found *github.WorkflowJob
	for i := range listed {
		job := &listed[i]
		// A long-lived runner's other jobs may have failed by themselves.
		ranThen := job.StartedAt.Before(lostAt.Add(clockSlack)) && (job.CompletedAt.IsZero() || job.CompletedAt.After(lostAt.Add(-noticeLag)))
		if job.RunnerName != l.Runner || l.JobID != 0 && job.ID != l.JobID || !oneJob && !ranThen {
			continue
		}
		if found == nil || ranLater(job, found) {
			found = job
		}
	}
	// A later attempt lists a copy of the job, and a source may have named that.
	for i := range listed {
		if job := &listed[i]; found != nil && sameJob(job, found) && job.Attempt < found.Attempt {
			found = job
		}
	}
	return found
}

// ranLater orders two jobs of one runner. GitHub's times are whole seconds, so both may start at the same time.
func ranLater(job, other *github.WorkflowJob) bool {
	if !job.StartedAt.Equal(other.StartedAt) {
		return job.StartedAt.After(other.StartedAt)
	}
	return !other.CompletedAt.IsZero() && (job.CompletedAt.IsZero() || job.CompletedAt.After(other.CompletedAt))
}

// Decision is what was decided about a lost job.
type Decision struct {
	Loss    v1alpha1.OwedRerun
	Outcome jobs.RerunDecision
	// Why is a sentence.
	Why string
}

func (l *Loss) decide(outcome jobs.RerunDecision, format string, args ...any) Decision {
	return Decision{Loss: l.OwedRerun, Outcome: outcome, Why: fmt.Sprintf(format, args...)}
}

// String describes the decision for an event.
func (d Decision) String() string {
	job := fmt.Sprintf("The job that runner %s lost (%s)", d.Loss.Runner, d.Loss.Cause)
	if d.Loss.RunID != 0 {
		job += fmt.Sprintf(" in run %d of %s", d.Loss.RunID, d.Loss.Repository)
	}
	switch d.Outcome {
	case jobs.RerunPending:
		return job + " waits for its rerun. " + d.Why
	case jobs.RerunStarted:
		return job + " is rerun. " + d.Why
	case jobs.RerunAlreadyStarted:
		return job + " needs no further rerun. " + d.Why
	default:
		return job + " is not rerun. " + d.Why
	}
}

// rejects returns why a loss is not rerun whatever GitHub says, if that is so.
func (p *Policy) rejects(l *Loss, now time.Time) (Decision, bool) {
	switch age := now.Sub(l.LostAt.Time); {
	case p.Deleting:
		return l.decide(jobs.RerunPoolDeleted, "The pool is being deleted."), true
	case p.Attempts == 0:
		return l.decide(jobs.RerunTurnedOff, "spec.rerun was removed."), true
	case !slices.Contains(p.Causes, l.Cause):
		return l.decide(jobs.RerunCauseNotListed, "spec.rerun.causes does not list %s.", l.Cause), true
	case !p.Names.Owns(l.Runner):
		return l.decide(jobs.RerunJobNotFound, "The pool did not give the runner its name, so GitHub cannot confirm that the job was the pool's."), true
	case !l.named() && l.searched && (!p.HasSource || age > nameTimeout):
		return l.decide(jobs.RerunJobNotFound, "GitHub shows no job that this runner had when it was lost."), true
	case age > rerunWindow:
		return l.decide(jobs.RerunTooLate, "GitHub reruns nothing that is over 30 days old."), true
	default:
		return Decision{}, false
	}
}

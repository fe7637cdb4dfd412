package rerun

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/utils/clock"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// Checker makes a pool's calls to GitHub. It holds only values, so it can work in the background.
type Checker struct {
	GitHub *github.Client
	Policy Policy
	Clock  clock.PassiveClock
	// Started is shared by the operator's pools.
	Started *Attempts
	// Leading reports whether this replica may still act.
	Leading func() bool
}

// Check looks at the losses that Owed.Next has returned, and reruns what is due.
func (c Checker) Check(ctx context.Context, losses []Loss) Result {
	var ahead atomic.Int64
	ctx = github.WithReplies(ctx, func(reply github.Reply) {
		if !reply.Date.IsZero() {
			ahead.Store(int64(reply.Date.Sub(c.Clock.Now())))
		}
	})
	clockAhead := func() time.Duration { return time.Duration(ahead.Load()) }
	if !losses[0].named() {
		return c.search(ctx, losses, clockAhead)
	}

	repository := losses[0].Repository
	seen, err := c.observe(ctx, losses)
	if err != nil {
		return Result{Waiting: losses, Problem: c.problemOf(err, repository)}
	}
	seen.ClockAhead = clockAhead()
	plan := Decide(c.Policy, losses, seen, c.Clock.Now())
	if len(plan.Rerun) == 0 || !c.Leading() {
		return Result{Waiting: slices.Concat(plan.Waiting, plan.Rerun), Decided: plan.Decided}
	}
	answer, err := c.request(ctx, repository, seen.Run, plan.JobID)
	result := Result{Problem: c.problemOf(err, repository)}
	result.Waiting, result.Decided = plan.answered(answer, err, seen.Run.Attempt, c.Clock.Now())
	return result
}

func (c Checker) observe(ctx context.Context, losses []Loss) (seen Observed, err error) {
	repository, id := losses[0].Repository, losses[0].RunID
	if seen.Run, err = c.GitHub.Run(ctx, repository, id, losses[0].run); err != nil || !needsJobs(losses, seen.Run) {
		return seen, err
	}
	seen.ByOperator = seen.Run.StartedByApp() || c.Started.has(c.keyOf(id, seen.Run.Attempt))
	seen.Latest, err = c.GitHub.RunJobs(ctx, repository, id)
	if seen.All = seen.Latest; err == nil && seen.Run.Attempt > 1 {
		seen.All, err = c.GitHub.JobsOfAllAttempts(ctx, repository, id)
	}
	return seen, err
}

func (c Checker) request(ctx context.Context, repository string, run *github.Run, jobID int64) (answer github.RerunAnswer, err error) {
	// Another pool may see the attempt before we have the answer.
	next := c.keyOf(run.ID, run.Attempt+1)
	c.Started.add(next, 1)
	if jobID != 0 {
		answer, err = c.GitHub.RerunJob(ctx, repository, jobID)
	} else {
		answer, err = c.GitHub.RerunFailedJobs(ctx, repository, run.ID)
	}
	if answer == github.RerunRefused || answer == github.RerunNotTried {
		c.Started.add(next, -1)
	}
	return answer, err
}

func (c Checker) keyOf(runID int64, attempt int) attemptKey {
	return attemptKey{c.GitHub.Target().Host, runID, attempt}
}

// problemOf takes a repository whose runs cannot be read for one whose jobs cannot be rerun, since the fix is the same.
func (c Checker) problemOf(err error, repository string) *problem.Problem {
	failure := problem.From(err, v1alpha1.ReasonGitHubUnreachable)
	if failure.Denied() && failure.Reason != v1alpha1.ReasonCredentialsRejected {
		return c.GitHub.RerunNotPermitted(repository)
	}
	return failure
}

// CheckPermission returns RerunNotPermitted if GitHub shows beforehand that the credentials may not rerun jobs. A token
// is tried in one repository, which it returns: the first of the named ones, or else the latest with a push. With none
// to try, it returns neither.
func CheckPermission(ctx context.Context, gh *github.Client, named []string) (tried string, err error) {
	if gh.Target().Credentials.IsApp() {
		return "", gh.CheckRerun(ctx, "")
	}
	repositories, err := likelyRepositories(ctx, gh, named, 1)
	if len(repositories) == 0 {
		return "", err
	}
	return repositories[0], gh.CheckRerun(ctx, repositories[0])
}

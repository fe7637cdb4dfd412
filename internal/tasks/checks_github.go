package tasks

import (
	"context"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/backoff"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// GroupCheck finds out that a runner group is missing before pods fail on it.
type GroupCheck struct{ task check[groupInput] }

type groupInput struct {
	client *github.Client
	group  string
}

// Result reports whether the group has been checked, and returns a problem if it does not exist.
func (g *GroupCheck) Result(gh *github.Client, group string) (checked bool, missing *problem.Problem) {
	last := g.task.resultFor(groupInput{gh, group})
	if last != nil && last.problem != nil && last.problem.Reason == v1alpha1.ReasonRunnerGroupNotFound {
		return true, last.problem
	}
	return last != nil, nil
}

// Sync checks the group until it has been found.
func (g *GroupCheck) Sync(s *Scheduler, gh *github.Client, group string) {
	g.task.maxAfterDenial = backoff.MaxWhileDegraded
	g.task.once(s, groupInput{gh, group}, noValue(func(ctx context.Context) error { return gh.CheckGroup(ctx, group) }))
}

// versionWarning is how long before GitHub refuses a runner version the pool says so.
const versionWarning = 14 * 24 * time.Hour

// VersionCheck finds out whether GitHub refuses the runners' version, or soon will.
type VersionCheck struct {
	task task[string, github.Deprecation]
}

// Problem returns RunnerVersionRefused, RunnerVersionAging or nil.
func (v *VersionCheck) Problem(version string, now time.Time) *problem.Problem {
	last := v.task.resultFor(version)
	if last == nil {
		return nil
	}
	end := last.value.JobsEnd
	if first := last.value.RegistrationEnds; end.IsZero() || !first.IsZero() && first.Before(end) {
		end = first
	}
	const fix = runner.VersionFix
	switch day := end.UTC().Format(time.DateOnly); {
	case end.IsZero() || !now.Add(versionWarning).After(end):
		return nil
	case now.After(end):
		return problem.New(v1alpha1.ReasonRunnerVersionRefused, "GitHub has refused runner version %.32q since %s.", version, day).WithFix(fix)
	default:
		return problem.New(v1alpha1.ReasonRunnerVersionAging, "GitHub will refuse runner version %.32q from %s.", version, day).WithFix(fix)
	}
}

// Sync asks GitHub about the version once an hour.
func (v *VersionCheck) Sync(s *Scheduler, gh *github.Client, version string) {
	v.task.every(s, time.Hour, version, func(ctx context.Context) (github.Deprecation, error) {
		// The answer is only advice, so a failure is neither reported nor retried early.
		dates, _ := gh.Deprecation(ctx, version)
		return dates, nil
	})
}

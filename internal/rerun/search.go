package rerun

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// These bound the requests of one search. GitHub cannot be asked which job a runner had.
const (
	maxSearchedRepositories = 10
	maxSearchedRuns         = 50
)

// addLeads has the job searched for where the source's jobs come from. An enterprise has no list of repositories, and
// an organization's latest pushes may all be elsewhere.
func (l *Loss) addLeads(reported map[string]demand.Job) {
	for _, job := range reported {
		if len(l.leads) < maxSearchedRepositories && !slices.Contains(l.leads, job.Repository) && github.IsFullName(job.Repository) {
			l.leads, l.searched = append(l.leads, job.Repository), false
		}
	}
}

// search looks for the jobs that no source of demand has named, among the recent runs of the likeliest repositories.
func (c Checker) search(ctx context.Context, losses []Loss, clockAhead func() time.Duration) Result {
	since := slices.MinFunc(losses, func(a, b Loss) int { return a.LostAt.Compare(b.LostAt.Time) }).LostAt.Add(-nameTimeout)
	var listed []github.WorkflowJob
	repositories, err := c.unsearched(ctx, losses)
	if err == nil {
		listed, err = c.recentJobs(ctx, repositories, func(run github.Run) bool { return !run.Ended() || run.UpdatedAt.After(since.Add(clockAhead())) })
	}
	for i := range losses {
		l := &losses[i]
		if job := l.findIn(listed, c.Policy.OneJob, clockAhead()); job != nil {
			l.name(job.Repository, job.RunID, job.ID)
		}
		// A search that keeps failing is given up.
		if l.searched = err == nil || c.Clock.Since(l.LostAt.Time) > staleAfter; l.searched {
			l.guessed, l.followed = true, len(l.leads)
		}
	}
	return Result{Waiting: losses, Problem: c.problemOf(err, "")}
}

// unsearched returns the repositories in which one of the losses has not been searched for, likeliest first.
func (c Checker) unsearched(ctx context.Context, losses []Loss) (repositories []string, err error) {
	var candidates, likely []string
	for i := range losses {
		candidates = append(candidates, losses[i].leads[losses[i].followed:]...)
	}
	if slices.ContainsFunc(losses, func(l Loss) bool { return !l.guessed }) {
		likely, err = likelyRepositories(ctx, c.GitHub, c.Policy.Repositories, maxSearchedRepositories)
	}
	for _, repository := range append(candidates, likely...) {
		if !slices.Contains(repositories, repository) {
			repositories = append(repositories, repository)
		}
	}
	return repositories, err
}

// recentJobs returns what it has read even with an error. It skips a repository that is denied, unless all are.
func (c Checker) recentJobs(ctx context.Context, repositories []string, recent func(github.Run) bool) (listed []github.WorkflowJob, err error) {
	read, denied := sets.New[int64](), 0
	for _, repository := range repositories {
		runs, err := c.recentRuns(ctx, repository)
		if problem.From(err, "").Denied() && denied < len(repositories)-1 {
			denied++
		} else if err != nil {
			return listed, err
		}
		for _, run := range runs {
			if !recent(run) || run.Status == "queued" && run.Attempt == 1 || read.Has(run.ID) || read.Len() >= maxSearchedRuns {
				continue
			}
			read.Insert(run.ID)
			jobs, err := c.GitHub.JobsOfAllAttempts(ctx, repository, run.ID)
			if listed = append(listed, jobs...); err != nil {
				return listed, err
			}
		}
	}
	return listed, nil
}

// recentRuns returns the runs that may have lost a job, likeliest first. In a busy repository, one that still runs or has
// failed need not be among the newest.
func (c Checker) recentRuns(ctx context.Context, repository string) (runs []github.Run, err error) {
	for _, status := range []string{"in_progress", "failure", ""} {
		latest, err := c.GitHub.LatestRuns(ctx, repository, status, maxSearchedRuns)
		if err != nil {
			return nil, err
		}
		runs = append(runs, latest...)
	}
	return slices.DeleteFunc(runs, func(run github.Run) bool { return run.Conclusion == "success" }), nil
}

func likelyRepositories(ctx context.Context, gh *github.Client, named []string, limit int) ([]string, error) {
	if len(named) > 0 {
		return named[:min(len(named), limit)], nil
	}
	return gh.RecentRepositories(ctx, limit)
}

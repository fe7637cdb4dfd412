package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// activeStatuses is in the order in which a run passes through them, so that one that moves on between two requests
// is not missed. No source says whether a pending run can hold a queued job, so those are listed too.
var activeStatuses = [...]string{"pending", "waiting", "queued", "in_progress"}

const (
	// ActiveRunRequests is the least number of requests that ActiveRuns makes.
	ActiveRunRequests = len(activeStatuses)
	// MaxListedRuns is all that GitHub lists of one status.
	MaxListedRuns = 1000

	maxRunPages = MaxListedRuns / pageSize
	maxJobPages = 50

	maxCachedRuns         = 50_000
	maxCachedJobs         = 10_000
	maxCachedRepositories = 2_000
)

// WorkflowJob is a job of a workflow run. Its text comes from GitHub and is untrusted.
type WorkflowJob struct {
	ID    int64 `json:"id"`
	RunID int64 `json:"run_id"`
	// Attempt counts the run's attempts from 1.
	Attempt int `json:"run_attempt"`
	// Repository is owner/name.
	Repository string `json:"-"`
	Status     string `json:"status"`
	Conclusion string `json:"conclusion"`
	Name       string `json:"name"`
	Workflow   string `json:"workflow_name"`
	URL        string `json:"html_url"`
	RunnerName string `json:"runner_name"`
	// Labels is shared with a cache, so nobody may change it.
	Labels      []string  `json:"labels"`
	CreatedAt   time.Time `json:"created_at"`
	StartedAt   time.Time `json:"started_at"`
	CompletedAt time.Time `json:"completed_at"`
}

type jobsBody struct{ Jobs []WorkflowJob }

func (b jobsBody) Items() ([]WorkflowJob, bool) { return b.Jobs, b.Jobs != nil }

// WorkflowRun is a run's entry in a list of runs.
type WorkflowRun struct {
	ID        int64  `json:"id"`
	Status    string `json:"status"`
	UpdatedAt string `json:"updated_at"`
}

type runsBody struct {
	Runs []WorkflowRun `json:"workflow_runs"`
}

func (b runsBody) Items() ([]WorkflowRun, bool) { return b.Runs, b.Runs != nil }

type repositoriesBody []struct {
	FullName           string `json:"full_name"`
	Archived, Disabled bool
}

func (b repositoriesBody) Items() ([]string, bool) {
	var names []string
	for _, repository := range b {
		if _, ok := parseRepository(repository.FullName); ok && !repository.Archived && !repository.Disabled {
			names = append(names, repository.FullName)
		}
	}
	return names, b != nil
}

// ActiveRuns returns, in ascending order, the runs of owner/name that may hold queued jobs.
func (c *Client) ActiveRuns(ctx context.Context, repository string) ([]WorkflowRun, error) {
	scope, err := repositoryScope(repository)
	if err != nil {
		return nil, err
	}
	var active []WorkflowRun
	for _, status := range activeStatuses {
		runs, failure := readItems[runsBody](ctx, c.shared.api, list[WorkflowRun]{
			call: call{op: opListRuns, about: scope}, path: scope.path() + "/actions/runs",
			query:    url.Values{"status": {status}, "exclude_pull_requests": {"true"}},
			maxPages: maxRunPages, firstPagesSuffice: true, cache: c.shared.runPages,
		})
		if failure != nil {
			return nil, c.errorOf(failure)
		}
		active = append(active, runs...)
	}
	slices.SortStableFunc(active, func(a, b WorkflowRun) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(active, func(a, b WorkflowRun) bool { return a.ID == b.ID }), nil
}

// RunJobs returns the jobs of a run's latest attempt. A run that has been deleted has none.
func (c *Client) RunJobs(ctx context.Context, repository string, runID int64) ([]WorkflowJob, error) {
	return c.listJobs(ctx, repository, runID, nil)
}

func (c *Client) listJobs(ctx context.Context, repository string, runID int64, query url.Values) ([]WorkflowJob, error) {
	scope, err := repositoryScope(repository)
	if err != nil {
		return nil, err
	}
	l := jobList(scope, runID)
	l.query, l.cache = query, c.shared.jobPages
	jobs, failure := readItems[jobsBody](ctx, c.shared.api, l)
	if failure.is(opListJobs, http.StatusNotFound) {
		return nil, nil
	}
	return inRepository(repository, jobs), c.errorOf(failure)
}

func jobList(repository Scope, runID int64) list[WorkflowJob] {
	return list[WorkflowJob]{
		call: call{op: opListJobs, about: repository}, path: fmt.Sprintf("%s/actions/runs/%d/jobs", repository.path(), runID),
		maxPages: maxJobPages, firstPagesSuffice: true,
	}
}

func inRepository(repository string, jobs []WorkflowJob) []WorkflowJob {
	for i := range jobs {
		jobs[i].Repository = repository
	}
	return jobs
}

// RecentRepositories returns up to limit of the scope's repositories as owner/name, latest push first, leaving out
// those that can run no job. GitHub has no such list for an enterprise.
func (c *Client) RecentRepositories(ctx context.Context, limit int) ([]string, error) {
	scope := c.target.Scope
	switch {
	case scope.Enterprise != "" || limit <= 0:
		return nil, nil
	case scope.Repository != "":
		return []string{scope.Owner + "/" + scope.Repository}, nil
	}
	names, failure := readItems[repositoriesBody](ctx, c.shared.api, list[string]{
		call: call{op: opListRepositories}, path: scope.path() + "/repos",
		query:    url.Values{"sort": {"pushed"}, "direction": {"desc"}, "per_page": {fmt.Sprint(min(limit, pageSize))}},
		maxPages: (limit-1)/pageSize + 1, firstPagesSuffice: true, cache: c.shared.repositoryPages,
	})
	return names[:min(limit, len(names))], c.errorOf(failure)
}

func repositoryScope(repository string) (Scope, error) {
	scope, ok := parseRepository(repository)
	if !ok {
		return Scope{}, problem.New(v1alpha1.ReasonInvalidSpec,
			"%.201q is not a repository's owner/name.", repository).WithFix("Correct it in spec.scaling.queue.repositories.")
	}
	return scope, nil
}

// IsFullName reports whether name is a repository's owner/name.
func IsFullName(name string) bool {
	_, ok := parseRepository(name)
	return ok
}

// HostOfURL returns the host and any unusual port of a web address, or "" if it has none.
func HostOfURL(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	host := strings.ToLower(parsed.Host)
	if parsed.Scheme == "http" {
		return strings.TrimSuffix(host, ":80")
	}
	return strings.TrimSuffix(host, ":443")
}

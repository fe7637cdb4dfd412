package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

var (
	opGetRun = &operation{name: "get_run", doing: "reading a workflow run", needs: readActions, deferrable: true}
	opGetJob = &operation{name: "get_job", doing: "reading a job", needs: readActions}
)

// StatusCompleted is the status of a job or run that has ended.
const StatusCompleted = "completed"

// Run is a workflow run, as its latest attempt shows it. Its text comes from GitHub and is untrusted.
type Run struct {
	ID         int64     `json:"id"`
	Attempt    int       `json:"run_attempt"`
	Status     string    `json:"status"`
	Conclusion string    `json:"conclusion"`
	UpdatedAt  time.Time `json:"updated_at"`
	// Path is the workflow's file in its repository, and ReferencedWorkflows are the reusable ones that it calls.
	Path                string                  `json:"path"`
	ReferencedWorkflows []struct{ Path string } `json:"referenced_workflows"`
	TriggeringActor     struct{ Type string }   `json:"triggering_actor"`

	etag string
}

// Ended reports whether the latest attempt is over.
func (r *Run) Ended() bool { return r.Status == StatusCompleted }

// StartedByApp reports whether an App, and not a user or a user's token, started the latest attempt.
func (r *Run) StartedByApp() bool { return r.TriggeringActor.Type == "Bot" }

// Run returns a run of owner/name, or nil if there is none such. If it is still the same as known, which may be nil,
// the request does not count against the rate limit.
func (c *Client) Run(ctx context.Context, repository string, id int64, known *Run) (*Run, error) {
	scope, err := repositoryScope(repository)
	if err != nil {
		return nil, err
	}
	what := request{call: call{op: opGetRun, about: scope}, method: http.MethodGet, path: fmt.Sprintf("%s/actions/runs/%d", scope.path(), id)}
	if known != nil {
		what.etag = known.etag
	}
	var run Run
	switch resp, failure := c.shared.api.do(ctx, what, &run); {
	case failure != nil:
		return nil, c.unlessMissing(ctx, scope, failure)
	case resp.StatusCode == http.StatusNotModified:
		return known, nil
	case run.ID != id || run.Attempt < 1 || run.Status == "":
		return nil, c.errorOf(unexpectedReply(what.call))
	default:
		run.etag = resp.Header.Get("ETag")
		return &run, nil
	}
}

// Job returns a job of owner/name, or nil if there is none such.
func (c *Client) Job(ctx context.Context, repository string, id int64) (*WorkflowJob, error) {
	scope, err := repositoryScope(repository)
	if err != nil {
		return nil, err
	}
	what := request{call: call{op: opGetJob, about: scope}, method: http.MethodGet, path: fmt.Sprintf("%s/actions/jobs/%d", scope.path(), id)}
	job := WorkflowJob{Repository: repository}
	switch _, failure := c.shared.api.do(ctx, what, &job); {
	case failure != nil:
		return nil, c.unlessMissing(ctx, scope, failure)
	case job.ID != id:
		return nil, c.errorOf(unexpectedReply(what.call))
	default:
		return &job, nil
	}
}

// unlessMissing returns nil for a 404 from a repository whose runs can be listed. One that the credentials may not
// see answers 404 too.
func (c *Client) unlessMissing(ctx context.Context, repository Scope, failure *callError) error {
	if failure.is(opGetRun, http.StatusNotFound) || failure.is(opGetJob, http.StatusNotFound) {
		_, failure = c.latestRuns(ctx, repository, "", 1)
	}
	return c.errorOf(failure)
}

// JobsOfAllAttempts returns the jobs of each of a run's attempts.
func (c *Client) JobsOfAllAttempts(ctx context.Context, repository string, runID int64) ([]WorkflowJob, error) {
	return c.listJobs(ctx, repository, runID, url.Values{"filter": {"all"}})
}

type wholeRunsBody struct {
	Runs []Run `json:"workflow_runs"`
}

func (b wholeRunsBody) Items() ([]Run, bool) { return b.Runs, b.Runs != nil }

// LatestRuns returns the newest runs of owner/name, in one request. The status may be a conclusion, or empty for any.
func (c *Client) LatestRuns(ctx context.Context, repository, status string, limit int) ([]Run, error) {
	scope, err := repositoryScope(repository)
	if err != nil {
		return nil, err
	}
	runs, failure := c.latestRuns(ctx, scope, status, limit)
	return runs, c.errorOf(failure)
}

func (c *Client) latestRuns(ctx context.Context, repository Scope, status string, limit int) ([]Run, *callError) {
	query := url.Values{"per_page": {fmt.Sprint(limit)}, "exclude_pull_requests": {"true"}}
	if status != "" {
		query.Set("status", status)
	}
	return readItems[wholeRunsBody](ctx, c.shared.api, list[Run]{
		call: call{op: opListRuns, about: repository}, path: repository.path() + "/actions/runs", query: query, maxPages: 1, firstPagesSuffice: true,
	})
}

package github

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
)

var (
	opRerunJob        = &operation{name: "rerun_job", doing: "rerunning a job", needs: writeActions}
	opRerunFailedJobs = &operation{name: "rerun_failed_jobs", doing: "rerunning a run's failed jobs", needs: writeActions}
	opCheckRerun      = &operation{name: "check_rerun", doing: "checking the permission to rerun jobs", needs: writeActions, deferrable: true}
)

// aboutPermission tells GitHub's two kinds of 403 apart. The other kind is about the state of the run.
var aboutPermission = regexp.MustCompile(`(?i)not accessible|admin rights|permission|SAML`)

// RerunAnswer is what came of a request for a rerun.
type RerunAnswer int

// The answers. Each but the first comes with an error.
const (
	RerunStarted RerunAnswer = iota + 1
	// RerunRefused means that the run's state rules it out: it has not ended, has a newer attempt, or is too old.
	RerunRefused
	// RerunNotTried means that the credentials or a rate limit kept GitHub from looking at the run.
	RerunNotTried
	// RerunUnknown means that the request may have taken effect, or still may.
	RerunUnknown
)

// RerunJob starts a new attempt of an ended run, with one job and those that depend on it. GitHub takes only a job of
// the latest attempt, so a repeated request never starts a second one.
func (c *Client) RerunJob(ctx context.Context, repository string, jobID int64) (RerunAnswer, error) {
	return c.rerun(ctx, opRerunJob, repository, fmt.Sprintf("jobs/%d/rerun", jobID))
}

// RerunFailedJobs starts a new attempt of an ended run, with its failed and cancelled jobs and those that depend on them.
// The request names no attempt, so a repeated one can start another.
func (c *Client) RerunFailedJobs(ctx context.Context, repository string, runID int64) (RerunAnswer, error) {
	return c.rerun(ctx, opRerunFailedJobs, repository, fmt.Sprintf("runs/%d/rerun-failed-jobs", runID))
}

func (c *Client) rerun(ctx context.Context, op *operation, repository, path string) (RerunAnswer, error) {
	scope, err := repositoryScope(repository)
	if err != nil {
		return RerunNotTried, err
	}
	what := request{call: call{op: op, about: scope}, method: http.MethodPost, path: scope.path() + "/actions/" + path}
	switch resp, failure := c.shared.api.do(ctx, what, nil); {
	case failure == nil && resp.StatusCode == http.StatusCreated:
		return RerunStarted, nil
	case failure == nil:
		return RerunUnknown, c.errorOf(unexpectedReply(what.call))
	case failure.is(op, http.StatusNotFound), failure.is(op, http.StatusForbidden) && aboutPermission.MatchString(failure.detail):
		return RerunNotTried, c.RerunNotPermitted(repository)
	case failure.call.op != op, failure.kind == limited, failure.status == http.StatusUnauthorized:
		return RerunNotTried, c.errorOf(failure)
	case failure.status >= http.StatusBadRequest && failure.status < http.StatusInternalServerError:
		return RerunRefused, problem.New(v1alpha1.ReasonGitHubRefused, "GitHub refused with status %d%s.", failure.status, failure.quote())
	default:
		return RerunUnknown, c.errorOf(failure)
	}
}

// RerunNotPermitted returns the problem of credentials that may not rerun the jobs of owner/name, or any if that is empty.
func (c *Client) RerunNotPermitted(repository string) *problem.Problem {
	jobs := "jobs"
	if repository != "" {
		jobs = fmt.Sprintf("the jobs of repository %q", repository)
	}
	return problem.New(v1alpha1.ReasonRerunNotPermitted, "GitHub does not let %s rerun %s, so lost jobs stay failed.", c.target.Origin, jobs).
		WithFix("Grant it %s, or remove spec.rerun.", c.target.permission(writeActions))
}

// CheckRerun finds out whether the credentials lack the permission to rerun jobs, and reruns none. An App's token
// states its permissions. Any other is tried on a job that cannot exist in owner/name, which may be empty for an App.
func (c *Client) CheckRerun(ctx context.Context, repository string) error {
	if c.target.Credentials.IsApp() {
		return c.checkAppMayRerun(ctx)
	}
	scope, err := repositoryScope(repository)
	if err != nil {
		return err
	}
	_, failure := c.latestRuns(ctx, scope, "", 1)
	if failure == nil {
		_, failure = c.shared.api.do(ctx, request{
			call: call{op: opCheckRerun, about: scope}, method: http.MethodPost, path: scope.path() + "/actions/jobs/0/rerun",
		}, nil)
	}
	switch {
	case failure.is(opCheckRerun, http.StatusNotFound):
		return nil
	case failure.denied() && failure.status != http.StatusUnauthorized:
		return c.RerunNotPermitted(repository)
	default:
		return c.errorOf(failure)
	}
}

func (c *Client) checkAppMayRerun(ctx context.Context) error {
	token, failure := c.shared.currentToken(ctx)
	if failure == nil && !token.writesActions && time.Since(token.issuedAt) >= grantCheckInterval {
		if token, failure = c.shared.trialToken(ctx); failure == nil && token.writesActions {
			c.shared.adopt(token)
		}
	}
	if failure == nil && !token.writesActions {
		return c.RerunNotPermitted("")
	}
	return c.errorOf(failure)
}

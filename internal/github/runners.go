package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	gogithub "github.com/google/go-github/v33/github"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
)

const maxRunnerPages = 1000

// JIT is a registered runner and the config with which it starts. The config is a credential, and prints redacted.
type JIT struct {
	RunnerID int64
	Config   string `json:"-"`
}

func (j JIT) String() string { return fmt.Sprintf("runner %d, config %s", j.RunnerID, redacted) }

type runnersBody struct {
	Runners []struct {
		ID                    int64
		Name, Status, Version string
		Busy                  bool
		Labels                labelsBody
	}
}

func (b runnersBody) Items() ([]Runner, bool) {
	runners := make([]Runner, len(b.Runners))
	for i, r := range b.Runners {
		if !runnerVersion.MatchString(r.Version) {
			// The version reaches the status, which the API server would refuse if it were too long.
			r.Version = ""
		}
		runners[i] = Runner{ID: r.ID, Name: r.Name, Online: r.Status == "online", Busy: r.Busy, Version: r.Version, Labels: r.Labels.labels()}
	}
	return runners, b.Runners != nil
}

func (s *sharedScope) runnersPath() string { return s.scope.path() + "/actions/runners" }

func (s *sharedScope) runnerPath(id int64) string { return fmt.Sprintf("%s/%d", s.runnersPath(), id) }

func (s *sharedScope) runnerList() list[Runner] {
	return list[Runner]{call: call{op: opListRunners}, path: s.runnersPath(), maxPages: maxRunnerPages, cache: s.runnerPages}
}

// ListRunners reads every runner of the scope now.
func (c *Client) ListRunners(ctx context.Context) ([]Runner, error) {
	runners, failure := readItems[runnersBody](ctx, c.shared.api, c.shared.runnerList())
	return runners, c.errorOf(failure)
}

// FindRunner asks GitHub for the runner of that name. It costs one request, and does not use the shared list.
func (c *Client) FindRunner(ctx context.Context, name string) (Runner, bool, error) {
	named := list[Runner]{call: call{op: opFindRunner, runner: name}, path: c.shared.runnersPath(), query: url.Values{"name": {name}}, maxPages: maxRunnerPages}
	for reread := false; ; reread = true {
		pages, failure := readPages[runnersBody](ctx, c.shared.api, named)
		if failure != nil {
			return Runner{}, false, c.errorOf(failure)
		}
		// An older server ignores the filter, and a runner can move to an earlier page while the list is read.
		if runner, found := byName(pages, nil)[name]; found || len(pages) == 1 || reread {
			return runner, found, nil
		}
	}
}

// RemoveRunner deregisters a runner, unless it has a job.
func (c *Client) RemoveRunner(ctx context.Context, id int64) (Deregistration, error) {
	what, api, scope := call{op: opRemoveRunner}, c.shared.api, c.shared.scope
	var resp *gogithub.Response
	var err error
	switch {
	case scope.Enterprise != "":
		var failure *callError
		if resp, failure = api.do(ctx, request{call: what, method: http.MethodDelete, path: c.shared.runnerPath(id)}, nil); failure != nil {
			err = failure
		}
	case scope.Repository != "":
		resp, err = api.Actions.RemoveRunner(what.in(ctx), scope.Owner, scope.Repository, id)
	default:
		resp, err = api.Actions.RemoveOrganizationRunner(what.in(ctx), scope.Owner, id)
	}
	if err == nil && resp.StatusCode != http.StatusNoContent {
		err = errIncomplete
	}
	switch failure := c.shared.unlessAbsent(ctx, what.op, errorIn(what, err)); {
	case failure == nil:
		return Removed, nil
	case failure.is(what.op, http.StatusUnprocessableEntity):
		return StillBusy, nil
	default:
		return 0, c.errorOf(failure)
	}
}

// unlessAbsent returns failure, unless that is a 404 for op which proves that the runner does not exist. A proxy may
// send a 404 too, and so does GitHub to credentials that have lost access to the scope, while the runner has a job.
func (s *sharedScope) unlessAbsent(ctx context.Context, op *operation, failure *callError) *callError {
	switch {
	case !failure.is(op, http.StatusNotFound):
		return failure
	case failure.detail == "":
		return unexpectedReply(failure.call)
	}
	// No runner has this name, so the reply never changes and costs none of the rate limit after the first time.
	probe := s.runnerList()
	probe.query, probe.maxPages, probe.firstPagesSuffice = url.Values{"name": {"-"}, "per_page": {"1"}}, 1, true
	_, failure = readPages[runnersBody](ctx, s.api, probe)
	return failure
}

// RegistrationToken returns a new token with which runners register, and its expiry on our clock.
func (c *Client) RegistrationToken(ctx context.Context) (token string, expires time.Time, err error) {
	token, expires, failure := c.shared.registrationToken(ctx)
	return token, expires, c.errorOf(failure)
}

func (s *sharedScope) registrationToken(ctx context.Context) (string, time.Time, *callError) {
	return s.issueToken(ctx, opRegistrationToken, func(ctx context.Context) (_ string, _ time.Time, resp *gogithub.Response, err error) {
		var issued *gogithub.RegistrationToken
		switch {
		case s.scope.Enterprise != "":
			issued, resp, err = s.api.Enterprise.CreateRegistrationToken(ctx, s.scope.Enterprise)
		case s.scope.Repository != "":
			issued, resp, err = s.api.Actions.CreateRegistrationToken(ctx, s.scope.Owner, s.scope.Repository)
		default:
			issued, resp, err = s.api.Actions.CreateOrganizationRegistrationToken(ctx, s.scope.Owner)
		}
		return issued.GetToken(), issued.GetExpiresAt().Time, resp, err
	})
}

// GenerateJIT registers a runner for one job, in the default group if group is empty. An idle registration of the
// same name, which a lost reply leaves behind, is replaced.
func (c *Client) GenerateJIT(ctx context.Context, name string, labels []string, group string) (JIT, error) {
	began := time.Now()
	groupID, err := c.groupID(ctx, group)
	if err != nil {
		return JIT{}, err
	}
	jit, failure := c.shared.generateJIT(ctx, name, labels, groupID)
	switch {
	case failure.is(opGenerateJIT, http.StatusConflict):
		err = freeName(ctx, c, name)
	case failure.is(opGenerateJIT, http.StatusNotFound) && group != "":
		// The group may have been deleted, or made again under a new id.
		c.shared.groups.expireBefore(began)
		groupID, err = c.groupID(ctx, group)
	default:
		return jit, c.errorOf(failure)
	}
	if err != nil {
		return JIT{}, err
	}
	jit, failure = c.shared.generateJIT(ctx, name, labels, groupID)
	return jit, c.errorOf(failure)
}

func (s *sharedScope) generateJIT(ctx context.Context, name string, labels []string, groupID int64) (JIT, *callError) {
	what := request{call: call{op: opGenerateJIT, about: s.scope, runner: name}, method: http.MethodPost, path: s.runnersPath() + "/generate-jitconfig"}
	what.body = struct {
		Name       string   `json:"name"`
		GroupID    int64    `json:"runner_group_id"`
		Labels     []string `json:"labels"`
		WorkFolder string   `json:"work_folder"`
	}{name, groupID, labels, workFolder}
	var made struct {
		Runner struct{ ID int64 }
		Config string `json:"encoded_jit_config"`
	}
	if _, failure := s.api.do(ctx, what, &made); failure != nil {
		return JIT{}, failure
	}
	if made.Runner.ID == 0 || made.Config == "" {
		return JIT{}, unexpectedReply(what.call)
	}
	return JIT{RunnerID: made.Runner.ID, Config: made.Config}, nil
}

// workFolder is the runner's own default, which the pod's volumes count on.
const workFolder = "_work"

// registry is a place where runners are registered: the REST API or the scale set service.
type registry interface {
	FindRunner(ctx context.Context, name string) (Runner, bool, error)
	RemoveRunner(ctx context.Context, id int64) (Deregistration, error)
}

func freeName(ctx context.Context, runners registry, name string) error {
	runner, found, err := runners.FindRunner(ctx, name)
	if err != nil || !found {
		return err
	}
	outcome, err := runners.RemoveRunner(ctx, runner.ID)
	if outcome == StillBusy {
		return problem.New(v1alpha1.ReasonGitHubRefused,
			"GitHub refused while registering a runner, because one of the same name has a job. The operator tries again.")
	}
	return err
}

package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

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
		runners[i] = Runner{ID: r.ID, Name: r.Name, Online: r.Status == "online", Busy: r.Busy, Version: r.Version, Labels: r.Labels.labels()}
	}
	return runners, b.Runners != nil
}

func (s *sharedScope) runnersPath() string { return s.scope.path() + "/actions/runners" }

func (s *sharedScope) runnerList() list[Runner] {
	return list[Runner]{call: call{op: opListRunners}, path: s.runnersPath(), maxPages: maxRunnerPages, cache: s.runnerPages}
}

// ListRunners reads every runner of the scope now.
func (c *Client) ListRunners(ctx context.Context) ([]Runner, error) {
	runners, failure := readItems[runnersBody](ctx, c.shared.api, c.shared.runnerList())
	return runners, c.errorOf(failure)
}

// FindRunner asks GitHub for the runner of that name.
func (c *Client) FindRunner(ctx context.Context, name string) (Runner, bool, error) {
	runners, failure := readItems[runnersBody](ctx, c.shared.api, list[Runner]{
		call: call{op: opFindRunner, runner: name}, path: c.shared.runnersPath(), query: url.Values{"name": {name}}, maxPages: maxRunnerPages,
	})
	// An older server ignores the filter.
	for _, runner := range runners {
		if runner.Name == name {
			return runner, true, nil
		}
	}
	return Runner{}, false, c.errorOf(failure)
}

// RemoveRunner deregisters a runner, unless it has a job.
func (c *Client) RemoveRunner(ctx context.Context, id int64) (Deregistration, error) {
	what := request{call: call{op: opRemoveRunner}, method: http.MethodDelete, path: fmt.Sprintf("%s/%d", c.shared.runnersPath(), id)}
	resp, failure := c.shared.api.do(ctx, what, nil)
	switch {
	case failure == nil && resp.StatusCode == http.StatusNoContent:
		return Removed, nil
	case failure == nil:
		return 0, c.errorOf(unexpectedReply(what.call))
	case failure.is(opRemoveRunner, http.StatusUnprocessableEntity):
		return StillBusy, nil
	case failure.is(opRemoveRunner, http.StatusNotFound):
		if failure = c.shared.unlessAbsent(ctx, opRemoveRunner, failure); failure != nil {
			return 0, c.errorOf(failure)
		}
		return AlreadyGone, nil
	default:
		return 0, c.errorOf(failure)
	}
}

// unlessAbsent returns failure, unless that is a 404 for op which proves that the runner does not exist. A proxy may
// send a 404 too, and so does GitHub to credentials that have lost access to the scope, while the runner has a job.
func (s *sharedScope) unlessAbsent(ctx context.Context, op *operation, failure *fault) *fault {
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

func (s *sharedScope) registrationToken(ctx context.Context) (string, time.Time, *fault) {
	return s.issueToken(ctx, s.api, opRegistrationToken, s.runnersPath()+"/registration-token")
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
		c.shared.groups.forgetBefore(began)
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

func (s *sharedScope) generateJIT(ctx context.Context, name string, labels []string, groupID int64) (JIT, *fault) {
	what := request{call: call{op: opGenerateJIT, runner: name}, method: http.MethodPost, path: s.runnersPath() + "/generate-jitconfig"}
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

package admin

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// Client calls a Handler. Its methods do what those of fakegithub.Server do.
type Client struct {
	URL  string
	HTTP *http.Client // default: http.DefaultClient
}

func call[T any](ctx context.Context, c Client, method string, args ...any) (result T, err error) {
	body, err := json.Marshal(append([]any{}, args...))
	if err != nil {
		return result, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL+"/"+method, bytes.NewReader(body))
	if err != nil {
		return result, err
	}
	if c.HTTP == nil {
		c.HTTP = http.DefaultClient
	}
	resp, err := c.HTTP.Do(req)
	if err != nil {
		return result, fmt.Errorf("calling the fake GitHub: %w", err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(resp.Body)
		return result, fmt.Errorf("the fake GitHub refused %s: %s: %s", method, resp.Status, text)
	}
	var results [1]T
	err = json.NewDecoder(resp.Body).Decode(&results)
	return results[0], err
}

func do(ctx context.Context, c Client, method string, args ...any) error {
	_, err := call[struct{}](ctx, c, method, args...)
	return err
}

func onID(ctx context.Context, c Client, method string, id int64) error {
	found, err := call[bool](ctx, c, method, id)
	if err == nil && !found {
		return fmt.Errorf("%s: the fake GitHub knows no id %d", method, id)
	}
	return err
}

// Set reads the settings, changes them and writes them back.
func (c Client) Set(ctx context.Context, change func(*fakegithub.Settings)) error {
	settings, err := call[fakegithub.Settings](ctx, c, "Settings")
	if err != nil {
		return err
	}
	change(&settings)
	return do(ctx, c, "SetSettings", settings)
}

// AddOrg creates an organization.
func (c Client) AddOrg(ctx context.Context, name string, repositories ...string) error {
	return do(ctx, c, "AddOrg", name, repositories)
}

// AddUser creates a user.
func (c Client) AddUser(ctx context.Context, name string, repositories ...string) error {
	return do(ctx, c, "AddUser", name, repositories)
}

// AddRepo creates a repository.
func (c Client) AddRepo(ctx context.Context, fullName string) error {
	return do(ctx, c, "AddRepo", fullName)
}

// AddEnterprise creates an enterprise.
func (c Client) AddEnterprise(ctx context.Context, name string, orgs ...string) error {
	return do(ctx, c, "AddEnterprise", name, orgs)
}

// AddGroup creates a runner group.
func (c Client) AddGroup(ctx context.Context, in fakegithub.Scope, name string) (int64, error) {
	return call[int64](ctx, c, "AddGroup", in, name)
}

// AddToken issues a personal token.
func (c Client) AddToken(ctx context.Context, spec fakegithub.TokenSpec) (string, error) {
	return call[string](ctx, c, "AddToken", spec)
}

// RevokeToken revokes a token.
func (c Client) RevokeToken(ctx context.Context, value string) error {
	return do(ctx, c, "RevokeToken", value)
}

// AddApp creates an App and installs it on the owners.
func (c Client) AddApp(ctx context.Context, owners ...string) (fakegithub.App, error) {
	return call[fakegithub.App](ctx, c, "AddApp", owners)
}

// Install installs an App.
func (c Client) Install(ctx context.Context, spec fakegithub.InstallationSpec) (int64, error) {
	return call[int64](ctx, c, "Install", spec)
}

// RegistrationToken issues a registration token.
func (c Client) RegistrationToken(ctx context.Context, in fakegithub.Scope) (string, error) {
	return call[string](ctx, c, "RegistrationToken", in)
}

// Secrets returns every secret issued.
func (c Client) Secrets(ctx context.Context) ([]string, error) {
	return call[[]string](ctx, c, "Secrets")
}

// AddRunner registers a runner with no process.
func (c Client) AddRunner(ctx context.Context, spec fakegithub.RunnerSpec) (int64, error) {
	return call[int64](ctx, c, "AddRunner", spec)
}

// RemoveRunner removes a runner by force.
func (c Client) RemoveRunner(ctx context.Context, id int64) error {
	return onID(ctx, c, "RemoveRunner", id)
}

// Runners returns all registrations.
func (c Client) Runners(ctx context.Context) ([]fakegithub.Runner, error) {
	return call[[]fakegithub.Runner](ctx, c, "Runners")
}

// SetVersion schedules the end of a runner release.
func (c Client) SetVersion(ctx context.Context, v fakegithub.Version) error {
	return do(ctx, c, "SetVersion", v)
}

// QueueJob queues a job.
func (c Client) QueueJob(ctx context.Context, spec fakegithub.JobSpec) (int64, error) {
	return call[int64](ctx, c, "QueueJob", spec)
}

// QueueJobs queues like jobs at once.
func (c Client) QueueJobs(ctx context.Context, n int, spec fakegithub.JobSpec) ([]int64, error) {
	return call[[]int64](ctx, c, "QueueJobs", n, spec)
}

// ReleaseJob lets a job end.
func (c Client) ReleaseJob(ctx context.Context, id int64) error {
	return onID(ctx, c, "ReleaseJob", id)
}

// ReleaseAll lets every job end.
func (c Client) ReleaseAll(ctx context.Context) error {
	return do(ctx, c, "ReleaseAll")
}

// ApproveJob queues a job that waits for approval.
func (c Client) ApproveJob(ctx context.Context, id int64) error {
	return onID(ctx, c, "ApproveJob", id)
}

// CancelJob cancels a job.
func (c Client) CancelJob(ctx context.Context, id int64) error {
	return onID(ctx, c, "CancelJob", id)
}

// Job returns a job.
func (c Client) Job(ctx context.Context, id int64) (fakegithub.Job, error) {
	return call[fakegithub.Job](ctx, c, "Job", id)
}

// Jobs returns all jobs.
func (c Client) Jobs(ctx context.Context) ([]fakegithub.Job, error) {
	return call[[]fakegithub.Job](ctx, c, "Jobs")
}

// JobCounts counts jobs.
func (c Client) JobCounts(ctx context.Context) (fakegithub.JobCounts, error) {
	return call[fakegithub.JobCounts](ctx, c, "JobCounts")
}

// SetWebhook replaces the hook.
func (c Client) SetWebhook(ctx context.Context, hook fakegithub.Webhook) error {
	return do(ctx, c, "SetWebhook", hook)
}

// Deliveries counts webhook deliveries.
func (c Client) Deliveries(ctx context.Context) (fakegithub.Deliveries, error) {
	return call[fakegithub.Deliveries](ctx, c, "Deliveries")
}

// ScaleSets returns all scale sets.
func (c Client) ScaleSets(ctx context.Context) ([]fakegithub.ScaleSet, error) {
	return call[[]fakegithub.ScaleSet](ctx, c, "ScaleSets")
}

// DeleteScaleSet deletes a set behind its owner's back.
func (c Client) DeleteScaleSet(ctx context.Context, id int64) error {
	return onID(ctx, c, "DeleteScaleSet", id)
}

// Counts sums up requests.
func (c Client) Counts(ctx context.Context) (fakegithub.Counts, error) {
	return call[fakegithub.Counts](ctx, c, "Counts")
}

// Requests returns the request log.
func (c Client) Requests(ctx context.Context) ([]fakegithub.Request, error) {
	return call[[]fakegithub.Request](ctx, c, "Requests")
}

// AddFault adds a fault rule.
func (c Client) AddFault(ctx context.Context, rule fakegithub.Fault) error {
	return do(ctx, c, "AddFault", rule)
}

// ClearFaults removes every fault rule.
func (c Client) ClearFaults(ctx context.Context) error {
	return do(ctx, c, "ClearFaults")
}

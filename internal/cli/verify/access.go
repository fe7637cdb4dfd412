package verify

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/github"
)

const (
	// neededRequests is more than a run takes from the rate limit, apart from the pages of a long runner list.
	neededRequests = 100
	// knownRunnerVersion is a release of the runner that GitHub should know.
	knownRunnerVersion = "2.336.0"
)

// checkSignIn also names the run, by GitHub's clock, on which all runs agree.
func (r *run) checkSignIn(ctx context.Context) (Result, error) {
	if _, err := r.client.FirstRunners(ctx, 1); err != nil {
		return Result{}, err
	}
	if date := r.replies.last(opListRunners).Date; !date.IsZero() {
		r.skew = time.Until(date)
	}
	r.created = newInventory(r.client, newRunID(r.deadline.Add(r.skew+expiryMargin)))
	r.say("The names of this run begin with %s.", r.created.id.name)
	if skew := r.skew.Abs().Round(time.Second); skew > 30*time.Second {
		return warning("It listed them. Its clock differs from this machine's by %v.", skew).
			means("It works, but an App cannot sign in if the difference grows."), nil
	}
	return passed("It listed them."), nil
}

func (r *run) checkRateLimit(context.Context) (Result, error) {
	limit := r.client.RateLimit()
	if !limit.Known {
		return passed("It states no rate limit."), nil
	}
	if after := (github.RateLimit{Known: true, Limit: limit.Limit, Remaining: limit.Remaining - neededRequests}); after.Low() {
		return unchecked("Only %d of %d requests are left, and they are kept for the pools. Try again in %v.",
			limit.Remaining, limit.Limit, time.Until(limit.Reset).Round(time.Second)), nil
	}
	return passed("It allows %d requests, of which %d are left.", limit.Limit, limit.Remaining), nil
}

func (r *run) checkRegistrationToken(ctx context.Context) (Result, error) {
	_, expires, err := r.client.RegistrationToken(ctx)
	return passed("It issued one for %.0f minutes. %s", time.Until(expires).Minutes(), chargedTo(r.replies.last(opRegistrationToken))), err
}

// chargedTo says which rate limit a request counted against. It repeats only the names that GitHub is known to use.
func chargedTo(reply github.Reply) string {
	switch {
	case !reply.RateLimit.Known:
		return "The call counts against no stated limit."
	case reply.Resource == "core" || reply.Resource == "":
		return "The call counts against the core limit."
	case reply.Resource == "actions_runner_registration":
		return "The call counts against the limit actions_runner_registration."
	default:
		return "The call counts against a separate limit."
	}
}

// listDenials are the ways in which GitHub keeps the list of groups from credentials that can register runners.
var listDenials = []v1alpha1.Reason{v1alpha1.ReasonPermissionMissing, v1alpha1.ReasonScopeNotFound}

func (r *run) checkGroup(ctx context.Context) (Result, error) {
	group, err := r.client.Group(ctx, r.Group)
	if r.Group == "" && slices.Contains(listDenials, reasonOf(err)) {
		return unchecked("It answered the list of groups with %d.", r.replies.last("").Status).
			means("It needs no list to use the default group.").withDetail("%v", err), nil
	}
	if err != nil {
		return Result{}, err
	}
	if group == nil {
		return unchecked("A repository has no runner groups.").means("It needs none."), nil
	}
	if r.Group == "" && group.ID != github.DefaultGroupID {
		return fault("The default group has id %d.", group.ID).means("It must name its group in spec.runnerGroup."), nil
	}
	groups, err := r.client.Groups(ctx)
	result := passed("It lists the group.")
	if first := slices.IndexFunc(groups, func(g github.Group) bool { return g.Inherited }); first == 0 {
		result = passed("It lists the group, with the enterprise's groups first.")
	} else if first > 0 {
		result = passed("It lists the group, with the enterprise's groups last.")
	}
	if !group.AllowsPublicRepositories {
		result = result.means("It can use the group, but gets no jobs from public repositories.")
	}
	return result, err
}

func (r *run) checkWorkflowRuns(ctx context.Context) (Result, error) {
	repository, err := r.polledRepository(ctx)
	if err != nil {
		return Result{}, err
	}
	if repository == "" {
		return unchecked("There is no repository to try."), nil
	}
	_, err = r.client.ActiveRuns(ctx, repository)
	return passed("It listed those of one repository."), err
}

// polledRepository returns a repository that the pool would poll, as owner/name, or "".
func (r *run) polledRepository(ctx context.Context) (string, error) {
	if r.Pool != nil && r.Pool.Spec.UsesQueue() && len(r.Pool.Spec.Scaling.Queue.Repositories) > 0 {
		name := r.Pool.Spec.Scaling.Queue.Repositories[0]
		if !strings.Contains(name, "/") {
			name = r.Pool.Spec.Organization + "/" + name
		}
		return name, nil
	}
	recent, err := r.client.RecentRepositories(ctx, 1)
	if len(recent) == 0 {
		return "", err
	}
	return recent[0], err
}

func (r *run) checkDeprecations(ctx context.Context) (Result, error) {
	_, err := r.client.Deprecation(ctx, knownRunnerVersion)
	if status := r.replies.last(opDeprecation).Status; err != nil || status != http.StatusOK {
		// The answer is only advice, so no failure here is a fault.
		result := warning("It answered %d for version %s.", status, knownRunnerVersion)
		if err != nil {
			result = r.failed(err)
		}
		if result.Status == verdict.Fault {
			result.Status = verdict.Warning
		}
		return result.means("It may get no notice before its runner version stops working."), nil
	}
	return passed("It answered for version %s.", knownRunnerVersion), nil
}

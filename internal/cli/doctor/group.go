package doctor

import (
	"context"
	"fmt"
	"strings"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// checkGroup shows the policy of the pool's runner group. GitHub gives no sign of a job that the policy excludes: the
// job only waits. It reports false if the group does not exist.
func (e *examination) checkGroup(ctx context.Context, client *github.Client) bool {
	const check = "group"
	group, err := client.Group(ctx, e.gar.Spec.RunnerGroup)
	failure := problem.From(err, v1alpha1.ReasonGitHubUnreachable)
	switch {
	case failure == nil:
	case failure.Reason == v1alpha1.ReasonRunnerGroupNotFound && e.gar.Spec.RunnerGroup != "":
		e.failed(check, failure)
		return false
	case e.gar.Spec.RunnerGroup != "" && !e.gar.Spec.UsesScaleSet():
		e.failed(check, failure)
	default:
		// The operator does not make this call for such a pool, so the pool may still work.
		e.found(check, verdict.Unchecked, "The runner group's policy could not be read. "+failure.Message, seeGroupSettings)
	}
	e.checkCacheTrust(ctx, client, group)
	if group == nil {
		return true
	}
	e.ok(check, "%s", describePolicy(group, e.gar.Spec.Enterprise != ""))
	if !group.AllowsPublicRepositories {
		e.checkPublicRepositories(ctx, client, group)
	}
	return true
}

const seeGroupSettings = "See it at GitHub, under Settings > Actions > Runner groups."

func describePolicy(group *github.Group, ofEnterprise bool) string {
	users := "repositories"
	if ofEnterprise {
		users = "organizations"
	}
	policy := fmt.Sprintf("Runner group %q is open to %s %s", group.Name, group.Visibility, users)
	if group.RestrictedToWorkflows {
		policy += fmt.Sprintf(", and only to the workflows [%s]", strings.Join(group.SelectedWorkflows, ", "))
	}
	if group.AllowsPublicRepositories {
		return policy + ". It allows public repositories."
	}
	return policy + ". It excludes public repositories, so their jobs never reach this pool."
}

// checkPublicRepositories warns only of repositories that the spec names. Excluding any other is the safe default.
func (e *examination) checkPublicRepositories(ctx context.Context, client *github.Client, group *github.Group) {
	const check = "group"
	named := e.gar.Spec.QueueRepositories()
	for _, repository := range named[:min(len(named), maxProbedRepositories)] {
		switch public, err := client.IsPublic(ctx, repository); {
		case err != nil:
			e.found(check, verdict.Unchecked, fmt.Sprintf("It is not known whether %s is public. %s", repository,
				problem.From(err, v1alpha1.ReasonGitHubUnreachable).Message), "If it is, the runner group must allow public repositories.")
		case public:
			e.found(check, verdict.Warning,
				fmt.Sprintf("Repository %s is public, and runner group %q excludes public repositories, so its jobs wait.", repository, group.Name),
				`Turn on "Allow public repositories" for the group at GitHub, under Settings > Actions > Runner groups. `+
					"Pull requests from forks can then run code on these runners.")
		}
	}
}

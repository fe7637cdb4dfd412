package doctor

import (
	"context"

	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/rerun"
)

// checkRerun finds a missing permission before a job is lost. It reruns nothing.
func (e *examination) checkRerun(ctx context.Context, client *github.Client) {
	const check = "rerun"
	switch tried, err := rerun.CheckPermission(ctx, client, e.gar.Spec.QueueRepositories()); {
	case err != nil:
		e.failed(check, err)
	case client.Target().Credentials.IsApp():
		e.ok(check, "The App may rerun jobs.")
	case tried == "":
		e.found(check, verdict.Unchecked, "There is no repository in which to try the permission to rerun jobs.", "Check at GitHub that the token has the scope repo.")
	default:
		e.ok(check, "GitHub did not deny the token a rerun in %s. It does not list a token's permissions, so only a real rerun is proof.", tried)
	}
}

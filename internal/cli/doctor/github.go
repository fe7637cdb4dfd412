package doctor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/github"
)

// maxProbedRepositories bounds what one check of a queue pool takes from its rate limit.
const maxProbedRepositories = 20

// checkGitHub tries each permission that the pool needs. It returns the scope's runners by name, or nil.
func (e *examination) checkGitHub(ctx context.Context) map[string]github.Runner {
	client, err := e.opCtx.Open(ctx, e.gar)
	if err != nil {
		e.failed("credentials", err)
		return nil
	}
	defer client.Close()
	target := client.Target()
	runners, err := client.ListRunners(ctx)
	if err != nil {
		e.failed("credentials", err)
		return nil
	}
	e.ok("credentials", "%s lets %s list the runners of %s.", target.Host.Web, target.Origin, target.Scope)

	groupExists := e.checkGroup(ctx, client)
	// A registration token takes the same permission as adding and removing runners, and changes nothing.
	if _, _, err := client.RegistrationToken(ctx); err != nil {
		e.failed("permissions", err)
	} else {
		e.ok("permissions", "The credentials may register and remove runners.")
		if e.gar.Spec.UsesScaleSet() && groupExists {
			e.checkScaleSet(ctx, client.ScaleSets())
		}
	}
	if e.gar.Spec.UsesQueue() {
		e.checkQueue(ctx, client)
	}
	if e.gar.Spec.Rerun != nil {
		e.checkRerun(ctx, client)
	}
	e.checkRateLimit(client.RateLimit())

	byName := make(map[string]github.Runner, len(runners))
	for _, runner := range runners {
		byName[runner.Name] = runner
	}
	return byName
}

// checkScaleSet opens no session, which would take the operator's.
func (e *examination) checkScaleSet(ctx context.Context, sets github.ScaleSets) {
	const check = "scale-set"
	group, err := sets.GroupID(ctx, e.gar.Spec.RunnerGroup)
	if err != nil {
		e.failed("group", err)
		return
	}
	switch set, err := sets.Find(ctx, group, e.gar.ScaleSetName()); {
	case err != nil:
		e.failed(check, err)
	case set == nil:
		e.found(check, verdict.Warning, fmt.Sprintf("GitHub has no scale set %q yet, so no job is sent to the pool.", e.gar.ScaleSetName()),
			"The operator creates it. If this lasts, see the operator and status checks.")
	default:
		e.ok(check, "Scale set %q exists.", set.Name)
	}
}

func (e *examination) checkQueue(ctx context.Context, client *github.Client) {
	const check = "queue"
	repositories := e.gar.Spec.QueueRepositories()
	if len(repositories) == 0 {
		var err error
		if repositories, err = client.RecentRepositories(ctx, 1); err != nil {
			e.failed(check, err)
			return
		}
	}
	probed := repositories[:min(len(repositories), maxProbedRepositories)]
	readable := 0
	for _, repository := range probed {
		if _, err := client.ActiveRuns(ctx, repository); err != nil {
			e.failed(check, err)
		} else {
			readable++
		}
	}
	switch {
	case len(probed) == 0:
		e.found(check, verdict.Warning, "There is no repository to poll, so only webhooks can report jobs to the pool.",
			"List some in spec.scaling.queue.repositories, or let the credentials see them.")
	case len(probed) < len(repositories):
		e.found(check, verdict.Unchecked, fmt.Sprintf("Only the first %d of %d repositories were tried, to spare the rate limit.", len(probed), len(repositories)),
			"The status check shows any other that the operator cannot read.")
	case readable == len(probed):
		e.ok(check, "The credentials may read the jobs of %s.", strings.Join(probed, ", "))
	}
}

func (e *examination) checkRateLimit(limit github.RateLimit) {
	const check = "rate-limit"
	left := fmt.Sprintf("%d of %s are left until %s.", limit.Remaining, output.Count(limit.Limit, "request"), limit.Reset.UTC().Format(time.TimeOnly+" MST"))
	switch {
	case !limit.Known:
		e.ok(check, "This host states no rate limit.")
	case limit.Low():
		e.add(Finding{check, verdict.Warning, v1alpha1.ReasonRateBudgetLow, "Only " + left,
			"Give the pool credentials that nothing else uses, or use a scale set or webhooks instead of polling."})
	default:
		e.ok(check, "%s", left)
	}
}

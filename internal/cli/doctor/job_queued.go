package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// explainQueued says which pools serve a job and why it waits, or what keeps each from it.
func (q *inquiry) explainQueued(ctx context.Context, job *github.WorkflowJob, report *JobReport) {
	const check = "job"
	findings := &report.Findings
	switch {
	case q.run.Ended():
		findings.found(check, verdict.Warning, "GitHub shows it as queued, but its run has ended, so it will never start.", "Rerun the run at GitHub.")
		return
	case len(job.Labels) == 0:
		findings.found(check, verdict.Unchecked, "It asks for a runner group alone, and GitHub does not say which.",
			"Compare runs-on.group in the workflow with spec.runnerGroup of the pools.")
		return
	}
	var matched Findings
	matches, serving := matchPools(q.pools, job.Labels, &matched)
	if len(serving) == 0 && github.AsksForHostedRunner(job.Labels) {
		findings.ok(check, "It waits for one of GitHub's own runners (%s), not for a pool.", strings.Join(job.Labels, ", "))
		return
	}
	for _, finding := range matched {
		// A link is looked for in every namespace by default.
		finding.Fix = strings.TrimSuffix(finding.Fix, everyNamespaceHint)
		findings.add(finding)
	}
	report.RunsOn = matches

	admitted := slices.DeleteFunc(slices.Clone(serving), func(gar v1alpha1.GithubActionRunner) bool {
		obstacle := q.groupObstacle(ctx, &gar)
		return obstacle != nil && obstacle.Status == verdict.Fault
	})
	for i := range serving {
		if obstacle := q.groupObstacle(ctx, &serving[i]); obstacle != nil {
			finding := *obstacle
			if finding.Status == verdict.Fault && len(admitted) > 0 {
				finding.Status = verdict.Warning
			}
			findings.add(finding)
		}
	}
	for _, gar := range admitted {
		findings.add(q.whyWaits(&gar))
		if !slices.ContainsFunc(q.serving, func(known v1alpha1.GithubActionRunner) bool { return known.UID == gar.UID }) {
			q.serving = append(q.serving, gar)
		}
	}
}

// whyWaits gives the pool's own account. The checks of the pool follow in the report.
func (q *inquiry) whyWaits(gar *v1alpha1.GithubActionRunner) Finding {
	serves := fmt.Sprintf("Pool %s serves it", keyOf(gar))
	finding := Finding{Check: "job", Status: verdict.Warning, Fix: "See the pool's checks below."}
	limited := meta.FindStatusCondition(gar.Status.Conditions, v1alpha1.ConditionScalingLimited)
	switch named := gar.Spec.QueueRepositories(); {
	case len(named) > 0 && !containsFold(named, q.link.Repository) && gar.Spec.Repository == "":
		finding.Message = serves + ", but starts no runner for it, because it does not follow this repository."
		finding.Fix = fmt.Sprintf("Add %s to spec.scaling.queue.repositories.", q.link.Repository)
	case limited == nil:
		finding.Message = serves + ", but the operator has not reported on the pool."
	case meta.IsStatusConditionTrue(gar.Status.Conditions, v1alpha1.ConditionScalingLimited):
		finding.Reason, finding.Message = v1alpha1.Reason(limited.Reason), serves+", but is held back. "+limited.Message
	default:
		finding.Status, finding.Fix = verdict.OK, ""
		finding.Message = fmt.Sprintf("%s, and nothing holds it back: %d of %d runners are ready and %d busy, with %d queued. "+
			"If the job still waits in a minute, check whether its runs-on names another group.",
			serves, gar.Status.Ready, gar.Status.Desired, gar.Status.Busy, gar.Status.QueuedJobs)
	}
	return finding
}

// groupObstacle returns a fault if the policy of the pool's runner group keeps the run's jobs away, an unchecked
// finding if that is not known, or nil.
func (q *inquiry) groupObstacle(ctx context.Context, gar *v1alpha1.GithubActionRunner) *Finding {
	const check = "group"
	if known, read := q.policies[keyOf(gar)]; read {
		return known
	}
	var finding *Finding
	switch obstacle, err := q.readGroupObstacle(ctx, gar); {
	case err != nil:
		finding = &Finding{Check: check, Status: verdict.Unchecked, Fix: seeGroupSettings,
			Message: fmt.Sprintf("It is not known whether the runner group of pool %s admits the job. %s", keyOf(gar), problem.From(err, "").Message)}
	case obstacle != nil:
		finding = &Finding{Check: check, Status: verdict.Fault, Message: fmt.Sprintf("Pool %s has the labels, but %s", keyOf(gar), obstacle.Message),
			Fix: obstacle.Fix + " The group is at GitHub, under Settings > Actions > Runner groups."}
	}
	q.policies[keyOf(gar)] = finding
	return finding
}

func (q *inquiry) readGroupObstacle(ctx context.Context, gar *v1alpha1.GithubActionRunner) (*problem.Problem, error) {
	client, err := q.opCtx.Open(ctx, gar)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	group, err := client.Group(ctx, gar.Spec.RunnerGroup)
	if group == nil {
		return nil, err
	}
	repository := q.link.Repository
	if group.RestrictedToWorkflows && !slices.ContainsFunc(group.SelectedWorkflows, q.usesWorkflow) {
		return problem.New("", "its runner group %q is restricted to other workflows than %s.", group.Name, q.run.Path).
			WithFix("Add the workflow to the group's workflow access."), nil
	}
	if !group.AllowsPublicRepositories || group.Visibility == "private" {
		if public, err := client.IsPublic(ctx, repository); err != nil {
			return nil, err
		} else if public {
			return problem.New("", "its runner group %q excludes public repositories, such as %s.", group.Name, repository).
				WithFix("Allow public repositories for the group. Pull requests from forks can then run code on these runners."), nil
		}
	}
	switch {
	case group.Visibility != "selected":
		return nil, nil
	case gar.Spec.Enterprise != "":
		return nil, problem.New("", "Group %q is open only to selected organizations.", group.Name)
	}
	if selected, err := client.GroupRepositories(ctx, group.ID); err != nil || containsFold(selected, repository) {
		return nil, err
	}
	return problem.New("", "its runner group %q is open only to selected repositories, and %s is not among them.", group.Name, repository).
		WithFix("Add the repository to the group's repository access."), nil
}

// usesWorkflow reports whether the run has the file that an entry of a group's workflows names. It ignores the ref.
func (q *inquiry) usesWorkflow(entry string) bool {
	file := func(workflow string) string {
		path, _, _ := strings.Cut(workflow, "@")
		return path
	}
	used := []string{q.link.Repository + "/" + file(q.run.Path)}
	for _, reusable := range q.run.ReferencedWorkflows {
		used = append(used, file(reusable.Path))
	}
	return containsFold(used, file(entry))
}

package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/cluster"
	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// maxJobs bounds the jobs of a run that are explained. A matrix can have 256.
const maxJobs = 20

// JobReport is what doctor found about one job.
type JobReport struct {
	Name string `json:"name"`
	URL  string `json:"url,omitempty"`
	// Status and Conclusion are GitHub's. They are empty if only the job's record could be read.
	Status     string   `json:"status,omitempty"`
	Conclusion string   `json:"conclusion,omitempty"`
	Labels     []string `json:"labels,omitempty"`
	// Pool is namespace/name, if the job has started on one of a pool's runners.
	Pool     string       `json:"pool,omitempty"`
	Record   *jobs.Record `json:"record,omitempty"`
	RunsOn   []Match      `json:"runsOn,omitempty"`
	Findings Findings     `json:"findings"`
}

// inquiry is the checks of one link.
type inquiry struct {
	opCtx *cluster.OperatorContext
	link  Link
	// findings are about the link as a whole.
	findings *Findings
	// pools are those whose runners may get the link's jobs.
	pools []v1alpha1.GithubActionRunner
	// run is nil unless it could be read.
	run *github.Run
	// serving holds the pools that would serve one of the queued jobs.
	serving []v1alpha1.GithubActionRunner

	// These hold what has been read, by namespace/name.
	records  map[string][]jobs.Record
	policies map[string]*Finding
}

// examineLink explains each job that a link names, and returns the pools for which one of them waits.
func examineLink(ctx context.Context, opCtx *cluster.OperatorContext, link Link, pools []v1alpha1.GithubActionRunner, findings *Findings,
) ([]JobReport, []v1alpha1.GithubActionRunner) {
	q := &inquiry{opCtx: opCtx, link: link, findings: findings, records: map[string][]jobs.Record{}, policies: map[string]*Finding{}}
	if q.choosePools(ctx, pools); len(q.pools) == 0 {
		return nil, nil
	}
	listed, read := q.readJobs(ctx)
	if !read {
		return q.explainRecords(ctx), nil
	}
	var reports []JobReport
	for _, job := range q.choose(listed) {
		report := JobReport{Name: job.Name, URL: job.URL, Status: job.Status, Conclusion: job.Conclusion, Labels: job.Labels}
		switch {
		case job.Status == "queued":
			q.explainQueued(ctx, &job, &report)
		case job.RunnerName != "":
			q.explainStarted(ctx, &job, &report)
		case job.Status == github.StatusCompleted:
			report.Findings.ok("job", "It ended as %q without getting a runner.", job.Conclusion)
		default:
			report.Findings.ok("job", "It is %q at GitHub, which holds it for an approval, a concurrency group or an earlier job. No runner can take it yet.", job.Status)
		}
		reports = append(reports, report)
	}
	return reports, q.serving
}

// choosePools keeps the pools on the link's host whose scope has its repository. Only their own hosts are ever called.
func (q *inquiry) choosePools(ctx context.Context, pools []v1alpha1.GithubActionRunner) {
	const check = "link"
	onHost, unknown := 0, Findings{}
	for _, gar := range pools {
		switch host, err := q.opCtx.HostOf(ctx, &gar); {
		case err != nil && q.link.isIn(github.ScopeOf(&gar.Spec)):
			unknown.failed(check, err)
		case err == nil && q.link.isOn(host):
			if onHost++; q.link.isIn(github.ScopeOf(&gar.Spec)) {
				q.pools = append(q.pools, gar)
			}
		}
	}
	switch {
	case len(q.pools) > 0:
	case len(unknown) > 0:
		*q.findings = append(*q.findings, unknown...)
	case onHost == 0:
		q.findings.found(check, verdict.Fault, fmt.Sprintf("No pool uses the host %.255q, so nothing was sent there.", q.link.Host),
			"Check the URL, and that this is the right cluster and namespace.")
	default:
		q.findings.found(check, verdict.Fault, fmt.Sprintf("No pool has repository %s in its scope.", q.link.Repository),
			"Add a pool for the repository or its owner, or check that this is the right cluster and namespace.")
	}
}

// readJobs uses the credentials of the first pool that may read the link's jobs. It reports false if none may.
func (q *inquiry) readJobs(ctx context.Context) (listed []github.WorkflowJob, read bool) {
	const check = "link"
	var first error
	for i := range q.pools {
		client, err := q.opCtx.Open(ctx, &q.pools[i])
		if err == nil {
			listed, err = q.readWith(ctx, client)
			client.Close()
		}
		if err == nil {
			q.describeRun(listed)
			return listed, true
		}
		first = cmp.Or(first, err)
		if problem.From(err, "").Reason == v1alpha1.ReasonGitHubUnreachable {
			break
		}
	}
	// A pool works without this permission unless it polls, so its lack is no fault.
	if failure := problem.From(first, ""); failure.Denied() {
		q.findings.found(check, verdict.Unchecked, fmt.Sprintf("No pool's credentials may read %s. %s", q.link, failure.Message),
			`Check the URL, and grant one of them "Actions: read" on the repository. For a queued job, pass its runs-on with --labels.`)
	} else {
		q.findings.failed(check, first)
	}
	return nil, false
}

func (q *inquiry) readWith(ctx context.Context, client *github.Client) (listed []github.WorkflowJob, err error) {
	link := q.link
	if link.JobID != 0 {
		job, err := client.Job(ctx, link.Repository, link.JobID)
		if err != nil {
			return nil, err
		}
		// An older form of address numbers jobs in its own way. It still names the run.
		if job != nil && cmp.Or(link.RunID, job.RunID) == job.RunID {
			link.RunID, listed = job.RunID, []github.WorkflowJob{*job}
		}
	}
	if link.RunID == 0 {
		return nil, nil
	}
	switch q.run, err = client.Run(ctx, link.Repository, link.RunID, nil); {
	case q.run == nil:
		return nil, err
	case listed != nil:
		return listed, nil
	case link.Attempt == 0 || link.Attempt == q.run.Attempt:
		return client.RunJobs(ctx, link.Repository, link.RunID)
	default:
		listed, err = client.JobsOfAllAttempts(ctx, link.Repository, link.RunID)
		return slices.DeleteFunc(listed, func(job github.WorkflowJob) bool { return job.Attempt != link.Attempt }), err
	}
}

func (q *inquiry) describeRun(listed []github.WorkflowJob) {
	const check = "link"
	if q.run == nil {
		q.findings.found(check, verdict.Fault, fmt.Sprintf("GitHub has no %s.", q.link), "Check the URL. The run may have been deleted.")
		return
	}
	state := fmt.Sprintf("Attempt %d is the latest of run %d of %s, and is %q.", q.run.Attempt, q.run.ID, q.link.Repository, q.run.Status)
	if q.run.Ended() {
		state = fmt.Sprintf("Attempt %d is the latest of run %d of %s, and ended as %q.", q.run.Attempt, q.run.ID, q.link.Repository, q.run.Conclusion)
	}
	switch {
	case q.link.Attempt > q.run.Attempt:
		q.findings.found(check, verdict.Fault, fmt.Sprintf("There is no attempt %d. %s", q.link.Attempt, state), "Check the URL.")
	case len(listed) == 0:
		q.findings.found(check, verdict.Warning, state+" It has no jobs, so it waits for no runner.",
			"Open it at GitHub: it may wait for an approval or a concurrency group, or its workflow may be invalid.")
	default:
		q.findings.ok(check, "%s", state)
	}
}

// choose returns the jobs that need explaining most: those that wait, then those that went wrong.
func (q *inquiry) choose(listed []github.WorkflowJob) []github.WorkflowJob {
	rank := func(job github.WorkflowJob) int {
		return slices.Index([]string{"skipped", "success", "cancelled", "in_progress", "timed_out", "failure", "queued"}, cmp.Or(job.Conclusion, job.Status))
	}
	slices.SortStableFunc(listed, func(a, b github.WorkflowJob) int { return rank(b) - rank(a) })
	if len(listed) > maxJobs {
		q.findings.found("link", verdict.Unchecked, fmt.Sprintf("Only %d of the run's %s are shown.", maxJobs, output.Count(len(listed), "job")), "Pass the URL of one job.")
	}
	return listed[:min(len(listed), maxJobs)]
}

func keyOf(gar *v1alpha1.GithubActionRunner) string { return gar.Namespace + "/" + gar.Name }

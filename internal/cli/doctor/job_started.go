package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// explainStarted says where a job runs or ran, and how it ended.
func (q *inquiry) explainStarted(ctx context.Context, job *github.WorkflowJob, report *JobReport) {
	state := "It runs"
	if job.Status == github.StatusCompleted {
		state = fmt.Sprintf("It ended as %q after %s", job.Conclusion, max(0, job.CompletedAt.Sub(job.StartedAt)))
	}
	i := slices.IndexFunc(q.pools, func(gar v1alpha1.GithubActionRunner) bool {
		return runner.NewNames(gar.Name, gar.UID).Owns(job.RunnerName) || strings.HasPrefix(job.RunnerName, gar.Name+"-pod-")
	})
	if i < 0 {
		report.Findings.ok("job", "%s on runner %q, which belongs to none of these pools.", state, job.RunnerName)
		return
	}
	gar := &q.pools[i]
	report.Pool, report.Record = keyOf(gar), recordOf(job, q.recordsOf(ctx, gar), gar.Spec.UsesJIT())
	if report.Record == nil && job.Status == github.StatusCompleted && job.Conclusion != "success" {
		report.Findings.found("record", verdict.Unchecked, "The pool's history does not have it, so it is not known whether the cluster was at fault.",
			fmt.Sprintf("Search the operator's log for the pod %s. The history is written a few seconds after a job.", job.RunnerName))
	}
	report.describe(state, job.RunnerName)
}

// explainRecords is what can be said of a run without GitHub.
func (q *inquiry) explainRecords(ctx context.Context) (reports []JobReport) {
	for i := range q.pools {
		gar := &q.pools[i]
		for _, record := range q.recordsOf(ctx, gar) {
			named := q.link.RunID != 0 && record.RunID == q.link.RunID || record.ID == strconv.FormatInt(q.link.JobID, 10)
			if named && strings.EqualFold(record.Repository, q.link.Repository) && len(reports) < maxJobs {
				report := JobReport{Name: record.Name, URL: record.URL, Pool: keyOf(gar), Record: &record}
				report.describe(fmt.Sprintf("Its record says %s,", record.Result), record.Pod)
				reports = append(reports, report)
			}
		}
	}
	return reports
}

func (r *JobReport) describe(state, pod string) {
	record := cmp.Or(r.Record, &jobs.Record{})
	where := fmt.Sprintf("%s in pod %s of pool %s", state, pod, r.Pool)
	if record.Node != "" {
		where += ", on node " + record.Node
	}
	r.Findings = slices.Insert(r.Findings, 0, Finding{Check: "job", Status: verdict.OK, Message: where + "."})
	if record.Result == jobs.Failed {
		r.Findings.ok("record", "It failed by itself: the cluster did not take its runner away. Its log at GitHub says why.")
	}
	if record.Result != jobs.Lost {
		return
	}
	lost := Finding{Check: "record", Status: verdict.Warning, Reason: v1alpha1.ReasonJobLost,
		Message: fmt.Sprintf("The cluster took its runner away (%s) at %s.", record.Cause, record.EndedAt.UTC().Format(time.DateTime+" MST")),
		Fix:     "To prevent that, " + record.Cause.Fix() + ".",
	}
	switch rerun := record.Rerun; {
	case rerun == nil:
		lost.Fix = "Run it again, or have spec.rerun do so in future. " + lost.Fix
	case slices.Contains([]jobs.RerunDecision{jobs.RerunPending, jobs.RerunStarted, jobs.RerunAlreadyStarted}, rerun.Decision):
		lost.Message += fmt.Sprintf(" Its rerun is %s. %s", rerun.Decision, rerun.Message)
	default:
		lost.Message += fmt.Sprintf(" It was not rerun (%s). %s", rerun.Decision, rerun.Message)
	}
	r.Findings.add(lost)
}

// recordsOf returns a pool's history, followed by the jobs that run now.
func (q *inquiry) recordsOf(ctx context.Context, gar *v1alpha1.GithubActionRunner) []jobs.Record {
	if known, read := q.records[keyOf(gar)]; read {
		return known
	}
	history, err := kube.ReadHistory(ctx, q.opCtx.Cluster, gar)
	if err != nil {
		q.findings.readFailed("record", "read the history of pool "+keyOf(gar), err)
	}
	pods, err := q.opCtx.Pods(ctx, gar)
	if err != nil {
		q.findings.readFailed("record", "list the pods of pool "+keyOf(gar), err)
	}
	for i := range pods {
		if record, busy := kube.RunningJob(&pods[i]); busy {
			history.Records = append(history.Records, record)
		}
	}
	q.records[keyOf(gar)] = history.Records
	return history.Records
}

// recordOf finds a job's record. A scale set's has another ID, and so has a job that a rerun left out.
func recordOf(job *github.WorkflowJob, records []jobs.Record, oneJob bool) *jobs.Record {
	for _, same := range []func(jobs.Record) bool{
		func(r jobs.Record) bool { return oneJob || r.ID == strconv.FormatInt(job.ID, 10) },
		func(r jobs.Record) bool {
			return r.RunID == job.RunID && r.Name == job.Name && r.StartedAt.Equal(job.StartedAt)
		},
		func(r jobs.Record) bool { return r.Result == jobs.Running && job.Status != github.StatusCompleted },
		// With no source of demand, a record has only its times.
		func(r jobs.Record) bool {
			return r.ID == "" && r.EndedAt.After(job.StartedAt) && (job.CompletedAt.IsZero() || r.StartedAt.Before(job.CompletedAt))
		},
	} {
		if i := slices.IndexFunc(records, func(r jobs.Record) bool { return r.Pod == job.RunnerName && same(r) }); i >= 0 {
			return &records[i]
		}
	}
	return nil
}

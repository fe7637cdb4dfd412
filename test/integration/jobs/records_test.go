package jobs

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestAJobIsLoggedStoredAndCountedWithEveryField(t *testing.T) {
	e := start(t, rigtest.Options{Operator: rig.OperatorOptions{Env: map[string]string{"METRICS_JOB_LABELS": "repository, workflow"}}})
	e.addPool("ci", scaleSet, "minRunners: 0", `podTemplateSpec: {spec: {containers: [
		{name: runner, image: "ghcr.io/actions/actions-runner:2.336.0", resources: {requests: {cpu: 500m, memory: 1Gi}}},
		{name: logs, image: logs, resources: {requests: {cpu: 250m}}}]}}`)
	id, pod := e.hold("ci", "build")
	e.GitHub.ReleaseJob(id)

	got, job := e.logged("ci", 1)[0], e.GitHub.Job(id)
	want := got
	want.Repository, want.Workflow, want.Name, want.RunID, want.Result = rig.Repository, "ci", "build", job.RunID, jobs.Succeeded
	want.URL = fmt.Sprintf("%s/%s/actions/runs/%d", e.GitHub.URL, rig.Repository, job.RunID)
	want.Pod, want.Node, want.Image = pod.Name, pod.Spec.NodeName, "ghcr.io/actions/actions-runner:2.336.0"
	want.ExitCode, want.MilliCPU, want.MemoryBytes = new(0), 750, 1<<30
	want.PodCreatedAt, want.StartedAt, want.EndedAt = pod.CreationTimestamp.Time, job.StartedAt.Truncate(time.Millisecond), job.CompletedAt.Truncate(time.Millisecond)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the log line differs:\n%s", diff)
	}
	// Kubernetes rounds its times down to seconds.
	times := []time.Time{got.QueuedAt.Truncate(time.Second), got.PodCreatedAt, got.ScheduledAt, got.ContainerStartedAt, got.OnlineAt, got.StartedAt, got.EndedAt}
	if slices.ContainsFunc(times, time.Time.IsZero) || !slices.IsSortedFunc(times, time.Time.Compare) || got.ID == "" {
		t.Errorf("the job %q has the times %v, want all of them in order", got.ID, times)
	}
	if diff := cmp.Diff([]jobs.Record{got}, e.stored("ci", 1).Records); diff != "" {
		t.Errorf("the history differs from the log:\n%s", diff)
	}

	e.Metrics() // A new series shows 0 once.
	scrape, origin := e.Metrics(), map[string]string{"repository": rig.Repository, "workflow": "ci"}
	for name, want := range map[string]float64{
		"jobs_finished_total": 1, "runner_seconds_total": got.Duration().Seconds(),
		"job_requested_memory_byte_seconds_total": got.Duration().Seconds() * (1 << 30),
	} {
		if value, _ := scrape.Sum("runner_operator_"+name, origin); value != want {
			t.Errorf("%s is %v, want %v", name, value, want)
		}
	}
	waited, _ := scrape.Sum("runner_operator_job_wait_stage_seconds_sum", nil)
	if want := got.StartedAt.Sub(got.QueuedAt).Seconds(); waited < want-0.01 || waited > want+0.01 {
		t.Errorf("the stages add up to %v s, want the job's wait of %v s", waited, want)
	}

	e.DeletePool("ci")
	e.AssertNothingLeft()
}

func TestALostJobIsRecordedOnceWithItsCause(t *testing.T) {
	e := start(t)
	causes := map[runner.Cause]func(context.Context, *corev1.Pod) error{
		runner.OOMKilled: e.Node.OOMKill, runner.Evicted: e.Node.EvictForDisk, runner.Preempted: e.Node.Preempt, runner.NodeLost: e.Node.LoseNode,
	}
	pools := map[string]runner.Cause{}
	for kind, fields := range map[string]string{"set": scaleSet, "queue": queue, "fixed": ephemeral} {
		for cause := range causes {
			pool := kind + "-" + strings.ToLower(string(cause))
			// Preemption is graceful, and kills only a job that outlasts the grace period.
			e.addPool(pool, fields, "podTemplateSpec: {spec: {terminationGracePeriodSeconds: 2}}")
			pools[pool] = cause
		}
	}
	for pool, cause := range pools {
		job, pod := e.hold(pool, "deploy")
		e.ExpectKilled(job)
		e.Must(causes[cause](t.Context(), pod))
	}
	for pool := range pools {
		e.logged(pool, 1)
	}
	// The next operator finds the pod of the lost node, and hears from GitHub that the jobs have failed.
	e.restart()
	for _, job := range e.GitHub.Jobs() {
		e.GitHub.CancelJob(job.ID)
	}
	for pool := range pools {
		e.HoldsUntil("it runs", func() bool { return true }, e.Reconciled(pool))
	}
	e.Must(e.Operator.Stop())

	for pool, cause := range pools {
		want := "deploy Lost " + string(cause)
		if strings.HasPrefix(pool, "fixed") {
			want = " Lost " + string(cause)
		}
		e.assertJobs("the log of "+pool, e.logged(pool, 1), want)
		stored := e.stored(pool, 1).Records
		if e.assertJobs("the history of "+pool, stored, want); cause == runner.OOMKilled && (stored[0].ExitCode == nil || *stored[0].ExitCode != 137) {
			t.Errorf("%s lacks the exit code 137: %+v", pool, stored[0])
		}
	}
}

func TestEachJobOfALongLivedRunnerIsRecordedOnceAcrossARestart(t *testing.T) {
	e := start(t)
	e.addPool("ci", queue)
	e.WaitForReady("ci", 1)
	spec := func(name string, hold bool) fakegithub.JobSpec {
		return fakegithub.JobSpec{Repository: rig.Repository, Labels: []string{"ci"}, Name: name, Hold: hold}
	}
	// The short jobs pass between two polls, and their run goes on, so that the next operator reads them again.
	_, ids := e.GitHub.QueueRun(spec("a", false), spec("b", false), spec("c", false), spec("d", true))
	e.WaitForJobs(fakegithub.InProgress, ids[3])
	e.logged("ci", 3)
	e.restart()
	e.WaitUntilAvailable("ci")
	e.HoldsUntil("it polls", func() bool { return true }, e.GitHubCalls(fakegithub.OpListJobs, 1))
	e.GitHub.ReleaseJob(ids[3])

	want := []string{"a Succeeded", "b Succeeded", "c Succeeded", "d Succeeded"}
	history := e.stored("ci", 4)
	e.Must(e.Operator.Stop())
	e.assertJobs("the log", e.logged("ci", 4), want...)
	if e.assertJobs("the history", history.Records, want...); history.Usage.Total().Jobs != 4 {
		t.Errorf("the totals count %d jobs, want 4", history.Usage.Total().Jobs)
	}
}

func TestAJobThatIsLostAfterARestartIsNamedFromItsPod(t *testing.T) {
	e := start(t)
	e.addPool("ci", scaleSet)
	job, pod := e.hold("ci", "deploy")
	e.restart()
	e.ExpectKilled(job)
	e.Must(e.Node.OOMKill(t.Context(), pod))
	logged := e.logged("ci", 1)
	if e.assertJobs("the log", logged, "deploy Lost OOMKilled"); logged[0].StartedAt.IsZero() || logged[0].RunID != e.GitHub.Job(job).RunID {
		t.Errorf("the record lacks the job's start or run: %+v", logged[0])
	}
}

func TestAPoolWithNoSourceRecordsWhatItKnows(t *testing.T) {
	e := start(t)
	e.addPool("ci", ephemeral)
	job := e.run("ci", "build")
	got := e.stored("ci", 1).Records[0]
	if got.Result != jobs.Unknown || got.Repository != "" || got.Pod != e.GitHub.Job(job).RunnerName || got.Node == "" || got.Image == "" ||
		got.ExitCode == nil || got.StartedAt.IsZero() || got.EndedAt.Before(got.StartedAt) {
		t.Errorf("the record is %+v, want the pod's part alone", got)
	}
}

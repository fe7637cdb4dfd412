// Package jobs tests the record of each job, from the operator's log to "kubectl gar jobs".
package jobs

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestMain(m *testing.M) { rigtest.Main(m) }

// The kinds of pool.
const (
	scaleSet  = "{ephemeral: true, scaling: {scaleSet: {}}}"
	queue     = "scaling: {queue: {repositories: [website]}}"
	ephemeral = "ephemeral: true"
)

type env struct{ *rigtest.Env }

func start(t *testing.T, options ...rigtest.Options) env {
	t.Helper()
	e := env{rigtest.Start(t, options...)}
	// A scale set names a job only at the end of a poll.
	e.GitHub.Set(func(s *fakegithub.Settings) { s.PollTimeout = time.Second })
	return e
}

func (e env) addPool(name string, fields ...string) {
	e.T.Helper()
	base := fmt.Sprintf("{minRunners: 1, maxRunners: 1, reconciliationPeriod: 1s, labels: [%s]}", name)
	e.Apply(rigtest.Manifest(name, append([]string{base}, fields...)...))
}

// hold starts a job that runs until it is released, and returns it with its pod once that is marked busy.
func (e env) hold(pool, name string) (int64, *corev1.Pod) {
	e.T.Helper()
	job := e.GitHub.QueueJob(fakegithub.JobSpec{Repository: rig.Repository, Labels: []string{pool}, Name: name, Workflow: "ci", Hold: true})
	e.WaitForJobs(fakegithub.InProgress, job)
	pod, hasSource := &corev1.Pod{}, e.Pool(pool).Spec.UsesScaleSet() || e.Pool(pool).Spec.UsesQueue()
	e.WaitFor("the job's pod to be marked", func() bool {
		return e.Get(e.GitHub.Job(job).RunnerName, pod) && pod.Labels[v1alpha1.LabelBusy] == "true" &&
			(!hasSource || pod.Annotations[v1alpha1.AnnotationRunID] == fmt.Sprint(e.GitHub.Job(job).RunID))
	})
	return job, pod
}

// run has a job succeed.
func (e env) run(pool, name string) int64 {
	e.T.Helper()
	job, _ := e.hold(pool, name)
	e.GitHub.ReleaseJob(job)
	e.WaitForSuccess(job)
	return job
}

// logged waits until at least n jobs of a pool are logged, and returns all of them.
func (e env) logged(pool string, n int) (records []jobs.Record) {
	e.T.Helper()
	e.WaitFor(fmt.Sprintf("%d jobs of %s to be logged", n, pool), func() bool {
		records = nil
		for _, job := range e.LoggedJobs() {
			if job.Pool == e.Namespace+"/"+pool {
				records = append(records, job.Record)
			}
		}
		return len(records) >= n
	})
	return records
}

// stored waits until a pool's history has counted at least n jobs, and returns it.
func (e env) stored(pool string, n int) (history jobs.History) {
	e.T.Helper()
	e.WaitFor(fmt.Sprintf("%d jobs of %s to be stored", n, pool), func() bool {
		var err error
		history, err = kube.ReadHistory(e.T.Context(), e.Client, e.Pool(pool))
		return err == nil && history.Usage.Total().Jobs >= n
	})
	return history
}

func (e env) restart() {
	e.T.Helper()
	e.Must(e.Operator.Stop())
	e.Must(e.Operator.Start(e.T.Context()))
}

// assertJobs compares records with summaries such as "build Succeeded" and "test Lost Evicted".
func (e env) assertJobs(what string, records []jobs.Record, want ...string) {
	e.T.Helper()
	var got []string
	for _, r := range records {
		summary := r.Name + " " + string(r.Result)
		if r.Cause != "" {
			summary += " " + string(r.Cause)
		}
		got = append(got, summary)
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		e.T.Errorf("%s: %q, want %q", what, got, want)
	}
}

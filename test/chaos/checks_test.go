package main

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/controlplane"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/garo"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

// The test breaks each promise itself, with the operator's permissions. Its limits are too short for a slow machine, so it
// asks only that its own violations be among the findings.
func TestEachBrokenPromiseIsFound(t *testing.T) {
	ctx := t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	cluster, err := rig.StartCluster(ctx, controlplane.Options{})
	must(err)
	defer cluster.Stop()
	longLived, stalled := kind{"long-lived", 1, 1, noJobWait}, kind{"stalled", 0, 1, jit | scaleSet}
	var output strings.Builder
	w, err := newWorld(ctx, cluster, size{recovery: time.Second, cleanup: time.Second}, []kind{longLived, stalled}, 1, fakegithub.Behavior{}, &output)
	must(err)
	defer w.close()
	asOperator, err := controlplane.NewClientset(w.OperatorConfig)
	must(err)
	pods := asOperator.CoreV1().Pods(w.Namespace)
	waitFor := func(what string, done func() bool) {
		t.Helper()
		must(w.WaitFor(ctx, what, func() (bool, error) { return done(), nil }))
	}

	// A pod beyond maxRunners.
	stored, err := w.Pool(ctx, longLived.name)
	must(err)
	surplus := garo.Pod(stored)
	surplus.Spec = corev1.PodSpec{Containers: []corev1.Container{{Name: "runner", Image: "sleeper"}}}
	_, err = pods.Create(ctx, surplus, metav1.CreateOptions{})
	must(err)

	// A busy pod is deleted.
	job := longLived.job()
	job.Hold = true
	id := w.GitHub.QueueJob(job)
	waitFor("the job to start", func() bool { return w.GitHub.Job(id).RunnerName != "" })
	victim := w.GitHub.Job(id).RunnerName
	must(pods.Delete(ctx, victim, metav1.DeleteOptions{}))
	waitFor("the job to die", func() bool { return w.GitHub.Job(id).Killed() })

	// A registration and a finalizer stay.
	w.GitHub.AddRunner(fakegithub.RunnerSpec{Scope: longLived.scope(), Name: "forgotten"})
	must(w.EditPool(ctx, stalled.name, func(pool *v1alpha1.GithubActionRunner) {
		pool.Finalizers = append(pool.Finalizers, "chaos.example/never")
	}))

	// A fault is said to be over, yet the pool makes no pod.
	refusal := w.Proxy.Inject(rig.Fault{Match: podCreates, Refuse: http.StatusForbidden})
	w.begin("a fault", stalled.name)(1)
	timing, stopTiming := context.WithCancel(ctx)
	defer stopTiming()
	go w.timeRecoveries(timing)
	w.awaitRecovery(ctx)
	refusal.Remove()

	got, err := w.check(ctx)
	must(err)
	for want, subject := range map[violation]string{
		killedJob: victim, overMaxRunners: surplus.Name, orphan: "registration forgotten", stuck: "chaos.example/never", slowRecovery: "pool stalled",
	} {
		if !slices.ContainsFunc(got.findings, func(f finding) bool { return f.violation == want && strings.Contains(f.text, subject) }) {
			t.Errorf("no %s names %q, in %+v", want, subject, got.findings)
		}
	}
}

func TestARaceReportOrAPanicInALogIsACrash(t *testing.T) {
	const plain = `{"level":"info","msg":"Create"}` + "\n"
	for line, want := range map[string]bool{
		"==================\nWARNING: DATA RACE\nWrite at 0x00c0":      true,
		"panic: runtime error: index out of range":                     true,
		"fatal error: concurrent map writes":                           true,
		`{"level":"error","msg":"Observed a panic","panic":"nil map"}`: true,
		"error: leader election lost":                                  false,
	} {
		if got := crashIn(plain+line+"\n"+plain) != ""; got != want {
			t.Errorf("crash in %q: got %t, want %t", line, got, want)
		}
	}
}

func TestGrowthInAnyOneMeasureFailsTheLeakTest(t *testing.T) {
	start := usage{goroutines: 100, heapKiB: 5500, descriptors: 20, series: 900}
	if start.exceeds(start) {
		t.Error("the starting usage exceeds itself")
	}
	for _, part := range []func(*usage) *int{
		func(l *usage) *int { return &l.goroutines }, func(l *usage) *int { return &l.heapKiB },
		func(l *usage) *int { return &l.descriptors }, func(l *usage) *int { return &l.series },
	} {
		end := start
		if *part(&end) += *part(&start) / 5; !end.exceeds(start) {
			t.Errorf("%+v passes against %+v", end, start)
		}
	}
}

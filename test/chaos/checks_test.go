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

// The test breaks each promise itself, with the operator's rights. Its limits are too short for a slow machine, so it
// asks only that its own breaches be among the findings.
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
	lasting, stalled := kind{"lasting", 1, 1, unguarded}, kind{"stalled", 0, 1, jit | scaleSet}
	var story strings.Builder
	w, err := newWorld(ctx, cluster, size{recovery: time.Second, tidying: time.Second}, []kind{lasting, stalled}, 1, &story)
	must(err)
	defer w.close()
	asOperator, err := controlplane.NewClientset(w.OperatorConfig)
	must(err)
	pods := asOperator.CoreV1().Pods(w.Namespace)
	waitFor := func(what string, done func() bool) {
		t.Helper()
		must(w.WaitFor(ctx, what, func() (bool, error) { return done(), nil }))
	}

	// A pod beyond the cap.
	stored, err := w.Pool(ctx, lasting.name)
	must(err)
	surplus := garo.Pod(stored)
	surplus.Spec = corev1.PodSpec{Containers: []corev1.Container{{Name: "runner", Image: "sleeper"}}}
	_, err = pods.Create(ctx, surplus, metav1.CreateOptions{})
	must(err)

	// A busy pod is deleted.
	job := lasting.job()
	job.Hold = true
	id := w.GitHub.QueueJob(job)
	waitFor("the job to start", func() bool { return w.GitHub.Job(id).RunnerName != "" })
	victim := w.GitHub.Job(id).RunnerName
	must(pods.Delete(ctx, victim, metav1.DeleteOptions{}))
	waitFor("the job to die", func() bool { return w.GitHub.Job(id).Killed() })

	// A registration and a finalizer stay.
	w.GitHub.AddRunner(fakegithub.RunnerSpec{Scope: lasting.scope(), Name: "forgotten"})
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

	got, err := w.judge(ctx)
	must(err)
	for want, subject := range map[breach]string{
		killedJob: victim, overCap: surplus.Name, orphan: "registration forgotten", stuck: "chaos.example/never", slowRecovery: "pool stalled",
	} {
		if !slices.ContainsFunc(got.findings, func(f finding) bool { return f.breach == want && strings.Contains(f.text, subject) }) {
			t.Errorf("no %s names %q, in %+v", want, subject, got.findings)
		}
	}
}

func TestABlowExcusesOnlyTheJobsThatItCanHaveKilled(t *testing.T) {
	at := time.Now()
	job := func(runner string, began, ended time.Duration) fakegithub.Job {
		return fakegithub.Job{RunnerName: runner, StartedAt: at.Add(began), CompletedAt: at.Add(ended)}
	}
	guarded, bare := kind{}, kind{traits: unguarded}
	tests := []struct {
		name string
		blow blow
		job  fakegithub.Job
		want bool
	}{
		{"an eviction kills its pod's job", fatal(guarded, "a"), job("a", -time.Minute, time.Second), true},
		{"but not another pod's", fatal(guarded, "a"), job("b", -time.Minute, time.Second), false},
		{"nor one that died before", fatal(guarded, "a"), job("a", -time.Minute, -time.Second), false},
		{"a runner that came back is safe again", passing(guarded, "a"), job("a", time.Minute, time.Hour), false},
		{"a deletion must spare a running job", deletion(guarded, "a"), job("a", -time.Minute, time.Second), false},
		{"unless the template's own hook does not wait", deletion(bare, "a"), job("a", -time.Minute, time.Second), true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			tt.blow.at = at
			if got := tt.blow.accountsFor(tt.job); got != tt.want {
				t.Errorf("accountsFor() = %t, want %t", got, tt.want)
			}
		})
	}
}

func TestOnlyAJobSignalledAtOnceOnARunnerThatCameBackIsARestartRace(t *testing.T) {
	const cameBack = "Running job: a\n√ Removed .runner\nRunning job: b\n"
	tests := []struct {
		name, log string
		outcome   fakegithub.Outcome
		ran       time.Duration
		want      bool
	}{
		{"the race itself", cameBack, fakegithub.RunnerSignalled, time.Millisecond, true},
		{"a job that the hook could have waited for", cameBack, fakegithub.RunnerSignalled, 2 * time.Second, false},
		{"a grace period that was cut short", cameBack, fakegithub.RunnerDied, time.Millisecond, false},
		{"a runner that was never deregistered", "Running job: a\n", fakegithub.RunnerSignalled, time.Millisecond, false},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			began := time.Now()
			job := fakegithub.Job{Outcome: tt.outcome, StartedAt: began, CompletedAt: began.Add(tt.ran)}
			if got := lostToRestartRace(job, tt.log); got != tt.want {
				t.Errorf("lostToRestartRace() = %t, want %t", got, tt.want)
			}
		})
	}
}

func TestAFrozenLeaderExcusesNoMoreThanItSentOnWaking(t *testing.T) {
	at := time.Now()
	thaws := []thaw{{from: at, to: at.Add(time.Minute), creates: 1}}
	var got []bool
	for _, offset := range []time.Duration{-time.Second, time.Hour, time.Second, time.Second} {
		got = append(got, excuseCreation(thaws, at.Add(offset)))
	}
	if want := []bool{false, false, true, false}; !slices.Equal(got, want) {
		t.Errorf("before, after, and twice within: got %v, want %v", got, want)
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

func TestGrowthInAnyOneMeasureFailsTheSoak(t *testing.T) {
	start := level{goroutines: 100, heapKiB: 5500, descriptors: 20, series: 900}
	if start.exceeds(start) {
		t.Error("the starting level exceeds itself")
	}
	for _, part := range []func(*level) *int{
		func(l *level) *int { return &l.goroutines }, func(l *level) *int { return &l.heapKiB },
		func(l *level) *int { return &l.descriptors }, func(l *level) *int { return &l.series },
	} {
		end := start
		if *part(&end) += *part(&start) / 5; !end.exceeds(start) {
			t.Errorf("%+v passes against %+v", end, start)
		}
	}
}

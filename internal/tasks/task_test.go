package tasks

import (
	"context"
	"sync"
	"testing"
	"time"

	clocktesting "k8s.io/utils/clock/testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// fixture is a scheduler with a fake clock.
type fixture struct {
	*Scheduler
	clock *clocktesting.FakeClock
	// requeueAt is the time of the last EnqueueAt.
	requeueAt time.Time
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{clock: clocktesting.NewFakeClock(time.Unix(1e9, 0))}
	f.Scheduler = &Scheduler{
		PassiveClock: f.clock, Context: t.Context(), Running: &sync.WaitGroup{},
		Enqueue: func() {}, EnqueueAt: func(at time.Time) { f.requeueAt = at },
	}
	return f
}

// reconcile calls sync, and again when its background work has ended, as the controller would.
func (f *fixture) reconcile(sync func()) {
	for range 2 {
		sync()
		f.Running.Wait()
	}
}

func TestOnceRunsAgainOnlyForANewInput(t *testing.T) {
	f, runs := newFixture(t), 0
	var work check[string]
	for _, step := range []struct {
		input string
		want  int
	}{{"a", 1}, {"a", 1}, {"b", 2}} {
		f.reconcile(func() {
			work.once(f.Scheduler, step.input, noValue(func(context.Context) error { runs++; return nil }))
		})
		if runs != step.want {
			t.Fatalf("%d runs after input %q, want %d", runs, step.input, step.want)
		}
		f.clock.Step(10_000 * time.Hour)
	}
}

func TestEveryRunsAgainAfterItsInterval(t *testing.T) {
	f, runs := newFixture(t), 0
	var work check[int]
	sync := func() {
		work.every(f.Scheduler, time.Hour, 0, noValue(func(context.Context) error { runs++; return nil }))
	}
	f.reconcile(sync)
	if wait := f.requeueAt.Sub(f.Now()); runs != 1 || wait != time.Hour {
		t.Fatalf("%d runs and a requeue after %s, want 1 and an hour", runs, wait)
	}
	f.clock.SetTime(f.requeueAt)
	if f.reconcile(sync); runs != 2 {
		t.Errorf("%d runs after an hour, want 2", runs)
	}
}

func TestARunInFlightBlocksNobodyAndIsNotDoubled(t *testing.T) {
	f := newFixture(t)
	var work check[int]
	started, release := make(chan int, 3), make(chan struct{})
	for input := range 3 {
		work.once(f.Scheduler, input, noValue(func(context.Context) error { started <- input; <-release; return nil }))
	}
	close(release)
	if f.Running.Wait(); len(started) != 1 || work.resultFor(0) == nil || work.resultFor(2) != nil {
		t.Errorf("%d runs, and the result %+v; want one, for the first input", len(started), work.latest())
	}
}

func TestAFailureIsRetriedWithBackoffAndNotBeforeTheServerAllows(t *testing.T) {
	f := newFixture(t)
	var work check[int]
	failure := problem.New(v1alpha1.ReasonRateLimited, "Too many requests.")
	nextWait := func() time.Duration {
		f.reconcile(func() { work.once(f.Scheduler, 0, noValue(func(context.Context) error { return failure })) })
		defer f.clock.SetTime(f.requeueAt)
		return f.requeueAt.Sub(f.Now())
	}
	if first, second := nextWait(), nextWait(); first <= 0 || second <= first || second > retry.Max {
		t.Errorf("the retries came after %s and %s", first, second)
	}
	failure.RetryAt = f.Now().Add(time.Hour)
	if wait := nextWait(); wait != time.Hour {
		t.Errorf("the retry came after %s, want an hour", wait)
	}
}

func TestScaleSetDeletion(t *testing.T) {
	const sessionTimeout = 2 * time.Minute
	denied := problem.New(v1alpha1.ReasonCredentialsRejected, "Denied.")
	held := problem.New(v1alpha1.ReasonSessionHeldElsewhere, "Held.")
	outage := problem.New(v1alpha1.ReasonGitHubUnreachable, "Down.")
	for name, tt := range map[string]struct {
		// answers holds GitHub's answer to each credential.
		answers []error
		// The deletion is done after more than from and at most to. With no such time, it is never done.
		from, to time.Duration
		left     *problem.Problem
	}{
		"earlier credentials are tried after a denial":  {answers: []error{denied, nil}, from: -1, to: time.Millisecond},
		"a denial is retried before the set is left":    {answers: []error{denied, denied}, from: time.Second, to: 5 * time.Second, left: denied},
		"another session is waited for, within a bound": {answers: []error{held, nil}, from: sessionTimeout, to: sessionTimeout + retry.Max, left: held},
		"an outage is waited out":                       {answers: []error{outage}, left: outage},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			var attempts []func(context.Context) error
			for _, answer := range tt.answers {
				attempts = append(attempts, func(context.Context) error { return answer })
			}
			var deletion ScaleSetDeletion
			for began := f.Now(); ; f.clock.SetTime(f.requeueAt) {
				f.reconcile(func() { deletion.Sync(f.Scheduler, 1, attempts) })
				done, left := deletion.Result(1, f.Now(), sessionTimeout)
				if took := f.Since(began); done || took > time.Hour {
					if left != tt.left || done != (tt.to > 0) || done && (took <= tt.from || took > tt.to) {
						t.Errorf("after %s, done is %t and the problem is %v", took, done, left)
					}
					return
				}
			}
		})
	}
}

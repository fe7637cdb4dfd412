package rigtest

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

// WaitFor polls until done reports true. On a timeout it ends the test, with the state of pools, pods and runners.
func (e *Env) WaitFor(what string, done func() bool) {
	e.T.Helper()
	e.Must(e.Env.WaitFor(e.T.Context(), what, func() (bool, error) { return done(), nil }))
}

// HoldsUntil ends the test unless holds is true from now until each piece of evidence has come, in order.
func (e *Env) HoldsUntil(what string, holds func() bool, first rig.Evidence, more ...rig.Evidence) {
	e.T.Helper()
	e.Must(e.Env.HoldsUntil(e.T.Context(), what, holds, first, more...))
}

// Consistently ends the test unless holds stays true for the whole period. It is for tests of the fakes alone.
func (e *Env) Consistently(what string, period time.Duration, holds func() bool) {
	e.T.Helper()
	if len(e.Operators()) > 0 {
		e.T.Fatal("time alone does not show that an operator has acted: use HoldsUntil")
	}
	for end := time.Now().Add(period); holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(end) {
			return
		}
	}
	e.T.Fatalf("this did not hold: %s\n%s", what, e.Describe(e.T.Context()))
}

// WaitForPool waits until a pool satisfies done, and returns it.
func (e *Env) WaitForPool(name, what string, done func(*v1alpha1.GithubActionRunner) bool) *v1alpha1.GithubActionRunner {
	e.T.Helper()
	pool, err := e.Env.WaitForPool(e.T.Context(), name, what, done)
	e.Must(err)
	return pool
}

// WaitForReady waits until the status, for the pool's current spec, says that it has exactly n pods, all online.
func (e *Env) WaitForReady(name string, n int) *v1alpha1.GithubActionRunner {
	e.T.Helper()
	return e.WaitForPool(name, fmt.Sprintf("exactly %d runners, all online", n), func(pool *v1alpha1.GithubActionRunner) bool {
		return pool.Status.ObservedGeneration == pool.Generation && pool.Status.CurrentSize == n && pool.Status.Ready == n
	})
}

// WaitForCondition waits until a pool's condition has this reason, and returns the condition.
func (e *Env) WaitForCondition(name, conditionType string, reason v1alpha1.Reason) metav1.Condition {
	e.T.Helper()
	pool := e.WaitForPool(name, fmt.Sprintf("%s to have the reason %s", conditionType, reason), func(pool *v1alpha1.GithubActionRunner) bool {
		return rig.Condition(pool, conditionType).Reason == string(reason)
	})
	return rig.Condition(pool, conditionType)
}

// WaitUntilAvailable waits until pools are Ready for their current spec.
func (e *Env) WaitUntilAvailable(pools ...string) {
	e.T.Helper()
	for _, name := range pools {
		e.WaitForPool(name, "Ready for its current spec", func(pool *v1alpha1.GithubActionRunner) bool {
			ready := rig.Condition(pool, v1alpha1.ConditionReady)
			return ready.Reason == string(v1alpha1.ReasonAvailable) && ready.ObservedGeneration == pool.Generation
		})
	}
}

// WaitUntilObserved waits until the status is of the pool's current spec.
func (e *Env) WaitUntilObserved(name string) {
	e.T.Helper()
	e.WaitForPool(name, "its spec to be observed", func(pool *v1alpha1.GithubActionRunner) bool {
		return pool.Status.ObservedGeneration == pool.Generation
	})
}

// WaitForPods waits until a pool has exactly n pods, dead and terminating ones included, and returns them.
func (e *Env) WaitForPods(pool string, n int) (pods []*corev1.Pod) {
	e.T.Helper()
	e.Must(e.Env.WaitFor(e.T.Context(), fmt.Sprintf("pool %s to have %d pods", pool, n), func() (_ bool, err error) {
		pods, err = e.Env.Pods(e.T.Context(), pool)
		return len(pods) == n, err
	}))
	return pods
}

// WaitForEvent waits for an event with this reason on a pool, and returns it.
func (e *Env) WaitForEvent(pool string, reason v1alpha1.Reason) (event corev1.Event) {
	e.T.Helper()
	e.WaitFor(fmt.Sprintf("the event %s on pool %s", reason, pool), func() bool {
		return slices.ContainsFunc(e.Events(pool), func(candidate corev1.Event) bool {
			event = candidate
			return event.Reason == string(reason)
		})
	})
	return event
}

// WaitForOnline waits until exactly n runners are online at GitHub.
func (e *Env) WaitForOnline(n int) {
	e.T.Helper()
	e.WaitFor(fmt.Sprintf("%d runners to be online", n), func() bool { return e.GitHub.RunnerCounts().Online == n })
}

// WaitForJobs waits until each of the jobs has this status.
func (e *Env) WaitForJobs(status fakegithub.Status, ids ...int64) {
	e.T.Helper()
	e.WaitFor(fmt.Sprintf("%d jobs to be %s", len(ids), status), func() bool {
		return !slices.ContainsFunc(ids, func(id int64) bool { return e.GitHub.Job(id).Status != status })
	})
}

// WaitForSuccess waits until the jobs have completed, and fails the test for each that did not succeed.
func (e *Env) WaitForSuccess(ids ...int64) {
	e.T.Helper()
	e.WaitForJobs(fakegithub.Completed, ids...)
	for _, id := range ids {
		if job := e.GitHub.Job(id); job.Outcome != fakegithub.Succeeded {
			e.T.Errorf("job %d on runner %q ended as %s", id, job.RunnerName, job.Outcome)
		}
	}
}

// AssertNothingLeft waits until no pool, nothing made for one, no registration and no scale set is left, except
// under the names in notOwned.
func (e *Env) AssertNothingLeft(notOwned ...string) {
	e.T.Helper()
	e.Must(e.WaitUntilNothingLeft(e.T.Context(), notOwned...))
}

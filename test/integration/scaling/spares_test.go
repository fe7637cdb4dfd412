package scaling_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// waitForSpares waits until a pool has come to rest with so many spares and so many runners in all.
func waitForSpares(e *rigtest.Env, spares, runners int, why string) *v1alpha1.GithubActionRunner {
	e.T.Helper()
	return e.WaitForPool("ci", fmt.Sprintf("%d spares among %d runners, because %q", spares, runners, why), func(pool *v1alpha1.GithubActionRunner) bool {
		status := pool.Status
		return status.Spares != nil && status.Spares.Desired == spares && strings.Contains(status.Spares.Message, why) &&
			status.Desired == runners && status.Ready == runners && status.CurrentSize == runners && status.Busy == runners-spares
	})
}

func setWindow(e *rigtest.Env, window time.Duration) {
	e.EditPool("ci", func(pool *v1alpha1.GithubActionRunner) {
		pool.Spec.Scaling.IdleWindow = v1alpha1.Duration(window.String())
	})
}

func TestSparesGrowWithABurstOutlastARestartAndFallToNone(t *testing.T) {
	forEach(t, everySource, func(t *testing.T, e *rigtest.Env, s source) {
		s.scaling += ", idleRunners: 4, idleWindow: 1h"
		e.Apply(s.pool("ci", 10))
		e.WaitUntilAvailable("ci")
		waitForSpares(e, 0, 0, "No job has come")

		// With no runner online, the three jobs are one burst however slowly they are reported.
		e.Node.SetStartDelay(never)
		began := time.Now()
		jobs := e.HoldJobs(3, "ci")
		e.WaitForPods("ci", 6)
		e.Node.SetStartDelay(0)
		e.WaitForOnline(6)
		e.GitHub.ReleaseAll()
		e.WaitForSuccess(jobs...)
		hints := waitForSpares(e, 3, 3, "a burst of 3").Status.Hints.Bursts
		pods := rigtest.PodNames(e.WaitForPods("ci", 3))

		e.Must(e.Operator.Stop())
		e.Must(e.Operator.Start(t.Context()))
		e.PatchSpec("ci", "maxRunners: 9")
		e.WaitUntilObserved("ci")
		after := waitForSpares(e, 3, 3, "a burst of 3").Status.Hints.Bursts
		if left := rigtest.PodNames(e.Pods("ci")); !slices.Equal(left, pods) || !slices.Equal(after, hints) {
			t.Errorf("the restart changed the pods from %v to %v, and the hints from %v to %v", pods, left, hints, after)
		}
		if spares, _ := e.Metrics().Sum("runner_operator_desired_spare_runners", nil); spares != 3 {
			t.Errorf("the metric shows %g spares", spares)
		}

		// Nothing but the window's end enqueues the pool after this.
		window := time.Since(began) + 3*time.Second
		setWindow(e, window)
		if pool := waitForSpares(e, 0, 0, "No job has come"); pool.Status.Hints.Known().Bursts != nil {
			t.Errorf("a quiet pool keeps the hints %v", pool.Status.Hints.Bursts)
		}
		// The hints keep whole seconds.
		if early := time.Until(began.Add(window)); early > time.Second {
			t.Errorf("the spares went %s early", early)
		}
		waitUntilAsleep(e, "ci")
	})
}

func TestAPoolWithNoSourceFollowsItsBusyRunnersAndKeepsOneSpare(t *testing.T) {
	e := rigtest.Start(t)
	e.Apply(rigtest.Manifest("ci", "{minRunners: 0, maxRunners: 10, reconciliationPeriod: 1s}", "scaling: {scaleDownDelay: 0s, idleRunners: 2, idleWindow: 1h}"))
	waitForSpares(e, 1, 1, "One spare stays")
	jobs := e.HoldJobs(4, "ci")
	waitForSpares(e, 2, 6, "")
	e.GitHub.ReleaseAll()
	e.WaitForSuccess(jobs...)
	waitForSpares(e, 2, 2, "")

	e.Proxy.Reset()
	e.HoldsUntil("a pool that holds spares writes no status", func() bool {
		return len(e.Proxy.Requests(rig.Match{Verb: "patch", Resource: "githubactionrunners/status"})) == 0
	}, e.RunnerLists(3))
	setWindow(e, time.Second)
	waitForSpares(e, 1, 1, "One spare stays")
}

func TestABurstCostsNoMoreWritesPerJobWithIdleWindow(t *testing.T) {
	const spares = 2
	s := scaleSet
	s.scaling += fmt.Sprintf(", idleRunners: %d, idleWindow: 1h", spares)
	e := s.startWith(t, rigtest.Options{Serial: true, Options: rig.Options{Timeout: burstTimeout}})
	const size = burst / 2
	e.Apply(s.pool("ci", burst))
	e.WaitUntilAvailable("ci")
	e.Proxy.Reset()
	jobs := e.HoldJobs(size, "ci")
	e.WaitForPool("ci", "every job to run", hasBusy(size))
	e.GitHub.ReleaseAll()
	e.WaitForSuccess(jobs...)
	waitForSpares(e, spares, spares, "idleRunners allows 2")
	t.Logf("%.2f writes per job: %v", float64(len(e.Proxy.Writes()))/size, e.Proxy.Counts())
	if writes := len(e.Proxy.Writes()); writes > mostWritesPerJob*size {
		t.Errorf("%d Kubernetes writes for %d jobs, want at most %v for each", writes, size, mostWritesPerJob)
	}
}

package scaling_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestASilentPollIsReplaced(t *testing.T) {
	if testing.Short() {
		t.Skip("the operator gives a poll 70 seconds")
	}
	// The poll hangs before the test turns parallel, so that the bursts run during the wait.
	e := rigtest.Start(t, rigtest.Options{Serial: true})
	e.GitHub.AddFault(fakegithub.Fault{Operation: fakegithub.OpPoll, Kind: fakegithub.Hang, Count: 1})
	e.Apply(scaleSet.pool("ci", 5))
	e.WaitUntilAvailable("ci")
	jobs := e.QueueJobs(1, "ci")
	e.HoldsUntil("the pool hears nothing", func() bool { return podsMade(e) == 0 }, e.Reconciled("ci"))
	t.Parallel()

	e.WaitForSuccess(jobs...)
	e.WaitUntilAvailable("ci")
}

func TestWithGitHubUnreachableAPoolKeepsWhatItHasAndDatesItsDemand(t *testing.T) {
	forEach(t, []source{scaleSet, polling}, func(t *testing.T, e *rigtest.Env, s source) {
		e.GitHub.Set(func(s *fakegithub.Settings) { s.PollTimeout = time.Second })
		e.Node.SetStartDelay(never)
		e.Apply(s.pool("ci", 5))
		e.WaitUntilAvailable("ci")
		queuedAt := time.Now().Truncate(time.Second)
		jobs := e.QueueJobs(3, "ci")
		e.WaitFor("3 runners to be registered", func() bool { return e.GitHub.RunnerCounts().Registered == 3 })
		had := rigtest.PodNames(e.Pods("ci"))

		fix := e.GitHub.AddFault(fakegithub.Fault{Status: http.StatusServiceUnavailable})
		pool := e.WaitForPool("ci", "the date of its demand", func(pool *v1alpha1.GithubActionRunner) bool {
			return pool.Status.DemandAsOf != nil
		})
		if asOf := pool.Status.DemandAsOf.Time; asOf.Before(queuedAt.Add(-time.Second)) || asOf.After(time.Now()) {
			t.Errorf("demandAsOf is %s, but GitHub last answered after %s", asOf, queuedAt)
		}
		limited := rig.Condition(pool, v1alpha1.ConditionScalingLimited)
		rigtest.AssertMentions(t, limited.Reason+": "+limited.Message, "GitHubUnreachable", "The count of jobs is", " old.")

		for _, job := range jobs {
			e.GitHub.CancelJob(job)
		}
		aged := rig.Observed("the metric to call the figures 2 s old", func() bool {
			age, _ := e.Metrics().Sum("runner_operator_demand_age_seconds", nil)
			return age >= 2
		})
		e.HoldsUntil("the pool keeps its pods and its last figures", func() bool {
			status := e.Pool("ci").Status
			return slices.Equal(rigtest.PodNames(e.Pods("ci")), had) && status.QueuedJobs == 3 && status.DemandAsOf.Equal(pool.Status.DemandAsOf)
		}, aged, e.Reconciled("ci"))

		fix()
		waitUntilAsleep(e, "ci")
		e.WaitForPool("ci", "no date on its demand", func(pool *v1alpha1.GithubActionRunner) bool { return pool.Status.DemandAsOf == nil })
	})
}

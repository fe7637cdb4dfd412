package scaling_test

import (
	"slices"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func hasBusy(n int) func(*v1alpha1.GithubActionRunner) bool {
	return func(pool *v1alpha1.GithubActionRunner) bool { return pool.Status.Busy == n }
}

func hasQueued(n int) func(*v1alpha1.GithubActionRunner) bool {
	return func(pool *v1alpha1.GithubActionRunner) bool { return pool.Status.QueuedJobs == n }
}

func TestJobsQueuedWhileTheOperatorWasDownRun(t *testing.T) {
	forEach(t, everySource, func(t *testing.T, e *rigtest.Env, s source) {
		e.Apply(s.pool("ci", 5))
		waitUntilAvailable(e, "ci")
		running := e.HoldJobs(1, "ci")
		e.WaitForJobs(fakegithub.InProgress, running...)

		e.Must(e.Operator.Stop())
		jobs := queueJobs(e, 3, "ci")
		e.GitHub.CancelJob(queueJobs(e, 1, "ci")[0])
		e.WaitFor("the deliveries to be lost", func() bool { return e.GitHub.Deliveries().Pending == 0 })
		e.Must(e.Operator.Start(t.Context()))

		waitForSuccess(e, jobs...)
		e.GitHub.ReleaseAll()
		waitForSuccess(e, running...)
		waitUntilAsleep(e, "ci")
	})
}

func TestJobsQueuedAtAFullPoolRunAsPlacesComeFree(t *testing.T) {
	forEach(t, everySource, func(_ *testing.T, e *rigtest.Env, s source) {
		e.Apply(s.pool("ci", 2))
		waitUntilAvailable(e, "ci")
		running := e.HoldJobs(2, "ci")
		e.WaitForJobs(fakegithub.InProgress, running...)

		waiting := queueJobs(e, 3, "ci")
		e.WaitForCondition("ci", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonAtMaxRunners)
		// GitHub keeps from a scale set the jobs beyond its capacity.
		if s != scaleSet {
			e.WaitForPool("ci", "3 queued jobs", hasQueued(3))
		}

		e.GitHub.ReleaseJob(running[0])
		waitForSuccess(e, waiting...)
		e.WaitForReady("ci", 1)
		e.WaitForCondition("ci", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonNotLimited)
	})
}

func TestCancelledJobsReleaseTheirRunnersAndNoOthers(t *testing.T) {
	forEach(t, everySource, func(t *testing.T, e *rigtest.Env, s source) {
		e.Node.SetStartDelay(never)
		e.Apply(s.pool("ci", 10))
		waitUntilAvailable(e, "ci")
		jobs := e.HoldJobs(4, "ci")
		e.WaitFor("4 runners to be registered", func() bool { return e.GitHub.RunnerCounts().Registered == 4 })

		e.GitHub.CancelJob(jobs[0])
		e.GitHub.CancelJob(jobs[1])
		kept := podNames(e.WaitForPods("ci", 2))
		e.HoldsUntil("the runners of waiting jobs stay", func() bool {
			return slices.Equal(podNames(e.Pods("ci")), kept) && e.GitHub.RunnerCounts().Registered == 2
		}, e.Reconciled("ci"))

		e.Node.SetStartDelay(0)
		e.WaitForJobs(fakegithub.InProgress, jobs[2:]...)
		e.WaitForPool("ci", "2 busy runners", hasBusy(2))
		e.GitHub.CancelJob(jobs[2])
		if left, want := e.WaitForPods("ci", 1)[0].Name, e.GitHub.Job(jobs[3]).RunnerName; left != want {
			t.Errorf("pod %s is left, but the job runs on %s", left, want)
		}
		e.GitHub.ReleaseAll()
		waitForSuccess(e, jobs[3])
		waitUntilAsleep(e, "ci")
	})
}

func TestAJobWhoseRunnerAnotherTookGetsANewOne(t *testing.T) {
	e := polling.start(t)
	e.Apply(polling.pool("ci", 5))
	waitUntilAvailable(e, "ci")

	// The pool does not poll this repository, but GitHub gives its older job the first runner.
	thief := e.GitHub.QueueJob(fakegithub.JobSpec{Repository: "acme/unlisted", Labels: []string{"ci"}, Hold: true})
	waitForSuccess(e, queueJobs(e, 1, "ci")...)
	if status := e.GitHub.Job(thief).Status; status != fakegithub.InProgress {
		t.Errorf("the job that took the first runner is %s", status)
	}
}

func TestAJobIsNoDemandUntilItIsApproved(t *testing.T) {
	forEach(t, []source{polling, webhooks}, func(_ *testing.T, e *rigtest.Env, s source) {
		e.Apply(s.pool("ci", 5))
		waitUntilAvailable(e, "ci")
		job := e.GitHub.QueueJob(fakegithub.JobSpec{Repository: rig.Repository, Labels: []string{"ci"}, NeedsApproval: true})
		queueJobs(e, 1, "ci", "gpu")
		e.HoldsUntil("no pod is made", func() bool { return podsMade(e) == 0 }, s.heard(e), e.Reconciled("ci"))
		e.GitHub.ApproveJob(job)
		waitForSuccess(e, job)
		waitUntilAsleep(e, "ci")
	})
}

func TestSpareRunnersAreKeptOnTopOfJobs(t *testing.T) {
	forEach(t, everySource, func(_ *testing.T, e *rigtest.Env, s source) {
		s.scaling += ", idleRunners: 2"
		e.Apply(s.pool("ci", 10))
		e.WaitForReady("ci", 2)
		jobs := e.HoldJobs(3, "ci")
		e.WaitForPool("ci", "3 busy runners", hasBusy(3))
		e.WaitForReady("ci", 5)
		e.GitHub.ReleaseAll()
		waitForSuccess(e, jobs...)
		e.WaitForReady("ci", 2)
	})
}

func TestLostDeliveriesAreRepairedByPolling(t *testing.T) {
	e := webhooks.start(t)
	e.GitHub.SetWebhook(fakegithub.Webhook{
		URL: webhookURL(e.Operator), Secret: webhookSecret, Form: true,
		Drop: 0.3, Duplicate: 0.3, Reorder: 500 * time.Millisecond,
	})
	s := webhooks
	s.period = 2 * time.Second
	e.Apply(s.pool("ci", 10))
	waitUntilAvailable(e, "ci")

	waitForSuccess(e, queueJobs(e, 20, "ci")...)
	e.WaitForPool("ci", "no queued job", hasQueued(0))
	waitUntilAsleep(e, "ci")
	if deliveries := e.GitHub.Deliveries(); deliveries.Dropped == 0 || deliveries.Failed > 0 {
		t.Errorf("want some deliveries dropped and none refused, got %+v", deliveries)
	}
}

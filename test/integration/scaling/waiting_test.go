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
		e.WaitUntilAvailable("ci")
		running := e.HoldJobs(1, "ci")
		e.WaitForJobs(fakegithub.InProgress, running...)

		e.Must(e.Operator.Stop())
		jobs := e.QueueJobs(3, "ci")
		e.GitHub.CancelJob(e.QueueJobs(1, "ci")[0])
		e.WaitFor("the deliveries to be lost", func() bool { return e.GitHub.Deliveries().Pending == 0 })
		e.Must(e.Operator.Start(t.Context()))

		e.WaitForSuccess(jobs...)
		e.GitHub.ReleaseAll()
		e.WaitForSuccess(running...)
		waitUntilAsleep(e, "ci")
	})
}

func TestJobsQueuedAtAFullPoolRunAsPlacesComeFree(t *testing.T) {
	forEach(t, everySource, func(_ *testing.T, e *rigtest.Env, s source) {
		e.Apply(s.pool("ci", 2))
		e.WaitUntilAvailable("ci")
		running := e.HoldJobs(2, "ci")
		e.WaitForJobs(fakegithub.InProgress, running...)

		waiting := e.QueueJobs(3, "ci")
		e.WaitForCondition("ci", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonAtMaxRunners)
		// GitHub keeps from a scale set the jobs beyond its capacity.
		if s != scaleSet {
			e.WaitForPool("ci", "3 queued jobs", hasQueued(3))
		}

		e.GitHub.ReleaseJob(running[0])
		e.WaitForSuccess(waiting...)
		e.WaitForReady("ci", 1)
		e.WaitForCondition("ci", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonNotLimited)
	})
}

func TestCancelledJobsReleaseTheirRunnersAndNoOthers(t *testing.T) {
	forEach(t, everySource, func(t *testing.T, e *rigtest.Env, s source) {
		e.Node.SetStartDelay(never)
		e.Apply(s.pool("ci", 10))
		e.WaitUntilAvailable("ci")
		jobs := e.HoldJobs(4, "ci")
		e.WaitFor("4 runners to be registered", func() bool { return e.GitHub.RunnerCounts().Registered == 4 })

		e.GitHub.CancelJob(jobs[0])
		e.GitHub.CancelJob(jobs[1])
		kept := rigtest.PodNames(e.WaitForPods("ci", 2))
		e.HoldsUntil("the runners of waiting jobs stay", func() bool {
			return slices.Equal(rigtest.PodNames(e.Pods("ci")), kept) && e.GitHub.RunnerCounts().Registered == 2
		}, e.Reconciled("ci"))

		e.Node.SetStartDelay(0)
		e.WaitForJobs(fakegithub.InProgress, jobs[2:]...)
		e.WaitForPool("ci", "2 busy runners", hasBusy(2))
		e.GitHub.CancelJob(jobs[2])
		if left, want := e.WaitForPods("ci", 1)[0].Name, e.GitHub.Job(jobs[3]).RunnerName; left != want {
			t.Errorf("pod %s is left, but the job runs on %s", left, want)
		}
		e.GitHub.ReleaseAll()
		e.WaitForSuccess(jobs[3])
		waitUntilAsleep(e, "ci")
	})
}

func TestAJobWhoseRunnerAnotherTookGetsANewOne(t *testing.T) {
	e := polling.start(t)
	e.Apply(polling.pool("ci", 5))
	e.WaitUntilAvailable("ci")

	// The pool does not poll this repository, but GitHub gives its older job the first runner.
	thief := e.GitHub.QueueJob(fakegithub.JobSpec{Repository: "acme/unlisted", Labels: []string{"ci"}, Hold: true})
	e.WaitForSuccess(e.QueueJobs(1, "ci")...)
	if status := e.GitHub.Job(thief).Status; status != fakegithub.InProgress {
		t.Errorf("the job that took the first runner is %s", status)
	}
}

func TestAJobIsNoDemandUntilItIsApproved(t *testing.T) {
	forEach(t, []source{polling, webhooks}, func(_ *testing.T, e *rigtest.Env, s source) {
		e.Apply(s.pool("ci", 5))
		e.WaitUntilAvailable("ci")
		job := e.GitHub.QueueJob(fakegithub.JobSpec{Repository: rig.Repository, Labels: []string{"ci"}, NeedsApproval: true})
		e.QueueJobs(1, "ci", "gpu")
		e.HoldsUntil("no pod is made", func() bool { return podsMade(e) == 0 }, s.heard(e), e.Reconciled("ci"))
		e.GitHub.ApproveJob(job)
		e.WaitForSuccess(job)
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
		e.WaitForSuccess(jobs...)
		e.WaitForReady("ci", 2)
	})
}

func TestLostDeliveriesAreRepairedByPolling(t *testing.T) {
	e := webhooks.start(t)
	e.GitHub.SetWebhook(fakegithub.Webhook{
		URL: rigtest.WebhookURL(e.Operator), Secret: rigtest.WebhookSecret, Form: true,
		Drop: 0.3, Duplicate: 0.3, Reorder: 500 * time.Millisecond,
	})
	s := webhooks
	s.period = 2 * time.Second
	e.Apply(s.pool("ci", 10))
	e.WaitUntilAvailable("ci")

	e.WaitForSuccess(e.QueueJobs(20, "ci")...)
	e.WaitForPool("ci", "no queued job", hasQueued(0))
	waitUntilAsleep(e, "ci")
	if deliveries := e.GitHub.Deliveries(); deliveries.Dropped == 0 || deliveries.Failed > 0 {
		t.Errorf("want some deliveries dropped and none refused, got %+v", deliveries)
	}
}

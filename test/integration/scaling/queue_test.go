package scaling_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestAJobInAQuietRepositoryRunsAfterARestart(t *testing.T) {
	e := webhooks.start(t)
	e.GitHub.AddRepo("acme/nightly")
	for i := range 30 {
		e.GitHub.AddRepo(fmt.Sprint("acme/busy", i))
		e.GitHub.Push(fmt.Sprint("acme/busy", i))
	}
	e.Apply(webhooks.pool("ci", 5))
	e.WaitUntilAvailable("ci")
	e.Node.SetFault("ci", fakenode.Fault{Unschedulable: fakenode.NoCPU})
	job := e.GitHub.QueueJob(fakegithub.JobSpec{Repository: "acme/nightly", Labels: []string{"ci"}, NoPush: true})
	e.WaitForPool("ci", "the job", func(pool *v1alpha1.GithubActionRunner) bool { return pool.Status.QueuedJobs == 1 })

	e.Must(e.Operator.Stop())
	e.GitHub.ResetRequests()
	e.Must(e.Operator.Start(t.Context()))
	e.WaitFor("the quiet repository to be polled", func() bool {
		return slices.ContainsFunc(e.GitHub.Requests(), func(r fakegithub.Request) bool { return r.Operation == fakegithub.OpListJobs })
	})
	e.Node.SetFault("ci", fakenode.Fault{})
	e.WaitForSuccess(job)
	e.WaitForPool("ci", "no hint", func(pool *v1alpha1.GithubActionRunner) bool { return pool.Status.Hints.Known().Repositories == nil })
}

func TestATokenPoolAtZeroWakesForTheLabelOfItsArchitecture(t *testing.T) {
	forEach(t, []source{polling, webhooks}, func(_ *testing.T, e *rigtest.Env, s source) {
		e.Apply(s.pool("ci", 5, "registration: Token"))
		e.WaitUntilAvailable("ci")
		e.WaitForSuccess(e.QueueJobs(1, "self-hosted", "Linux", "X64", "ci")...)
	})
}

func TestATokenPoolStopsCountingJobsForAnArchitectureThatItsRunnersLack(t *testing.T) {
	forEach(t, []source{polling, webhooks}, func(t *testing.T, e *rigtest.Env, s source) {
		e.Apply(s.pool("ci", 5, "registration: Token"))
		e.WaitUntilAvailable("ci")
		job := e.QueueJobs(1, "self-hosted", "Linux", "ARM64", "ci")[0]
		degraded := e.WaitForCondition("ci", v1alpha1.ConditionDegraded, v1alpha1.ReasonArchitectureMissing)
		rigtest.AssertMentions(t, degraded.Message, "arm64", "kubernetes.io/arch")
		e.WaitForPool("ci", "no demand and no pod", func(pool *v1alpha1.GithubActionRunner) bool {
			return pool.Status.QueuedJobs == 0 && pool.Status.CurrentSize == 0
		})

		e.GitHub.CancelJob(job)
		e.WaitForSuccess(e.QueueJobs(1, "self-hosted", "Linux", "X64", "ci")...)
	})
}

func TestAJobInAPendingRunIsFoundByPolling(t *testing.T) {
	e := polling.start(t)
	e.GitHub.Set(func(s *fakegithub.Settings) { s.QueuedRunsShownPending = true })
	e.Apply(polling.pool("ci", 5))
	e.WaitForSuccess(e.QueueJobs(1, "ci")...)
}

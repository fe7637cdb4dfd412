package scaling_test

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// The pool "a-failing" has a token of its own. By its name, it is first in line for the jobs of "b-healthy".
const (
	sharedLabelPool = "{ephemeral: true, minRunners: 0, maxRunners: 5, labels: [ci], reconciliationPeriod: 1s, scaling: {queue: {repositories: [website]}}}"
	ownToken        = "tokenRef: {name: own, key: token}"
)

// queuePoolFault keeps the pool "a-failing" from serving jobs.
type queuePoolFault struct {
	reason v1alpha1.Reason
	inject func(e *rigtest.Env, token string) (repair func())
}

var queuePoolFaults = map[string]queuePoolFault{
	"it may not register runners": {v1alpha1.ReasonPermissionMissing, func(e *rigtest.Env, token string) func() {
		e.GitHub.AddToken(fakegithub.TokenSpec{Value: token, CannotRegister: true})
		return func() { e.GitHub.AddToken(fakegithub.TokenSpec{Value: token}) }
	}},
	"it is rate limited": {v1alpha1.ReasonRateLimited, func(e *rigtest.Env, token string) func() {
		e.GitHub.AddFault(fakegithub.Fault{Credential: token, Kind: fakegithub.PrimaryLimit, Duration: time.Hour})
		return nil
	}},
	"its pods find no node": {v1alpha1.ReasonUnschedulable, func(e *rigtest.Env, _ string) func() {
		e.Node.SetFault("a-failing", fakenode.Fault{Unschedulable: fakenode.NoCPU})
		return func() { e.Node.SetFault("a-failing", fakenode.Fault{}) }
	}},
}

func addOwnToken(e *rigtest.Env) string {
	token := e.GitHub.AddToken(fakegithub.TokenSpec{})
	e.PutSecret("own", map[string]string{"token": token})
	return token
}

func TestAQueuePoolThatCannotServeGivesWayWithinTwoMinutes(t *testing.T) {
	t.Parallel()
	for name, fault := range queuePoolFaults {
		t.Run(name, func(t *testing.T) {
			e := webhooks.start(t)
			token := addOwnToken(e)
			e.Apply(rigtest.Manifest("a-failing", sharedLabelPool, ownToken) + rigtest.Manifest("b-healthy", sharedLabelPool))
			e.WaitUntilAvailable("a-failing", "b-healthy")
			fault.inject(e, token)

			jobs := e.QueueJobs(2, "ci")
			e.WaitForSuccess(jobs...)
			for _, id := range jobs {
				if job := e.GitHub.Job(id); job.StartedAt.Sub(job.QueuedAt) > 2*time.Minute {
					t.Errorf("job %d waited for %s", id, job.StartedAt.Sub(job.QueuedAt))
				}
			}
		})
	}
}

func TestAQueuePoolWithNoRivalKeepsItsJobsAndSaysWhyTheyWait(t *testing.T) {
	t.Parallel()
	for name, fault := range queuePoolFaults {
		t.Run(name, func(t *testing.T) {
			e := webhooks.start(t)
			token := addOwnToken(e)
			e.Apply(rigtest.Manifest("a-failing", sharedLabelPool, ownToken))
			e.WaitUntilAvailable("a-failing")
			repair := fault.inject(e, token)

			jobs := e.QueueJobs(2, "ci")
			e.WaitForPool("a-failing", "two queued jobs and the reason", func(pool *v1alpha1.GithubActionRunner) bool {
				return pool.Status.QueuedJobs == 2 && rig.Condition(pool, v1alpha1.ConditionScalingLimited).Reason == string(fault.reason)
			})
			if repair != nil {
				repair()
				e.WaitForSuccess(jobs...)
			}
		})
	}
}

func TestAQueuePoolThatGitHubHasNeverAnsweredGivesWay(t *testing.T) {
	e := webhooks.start(t)
	e.GitHub.AddFault(fakegithub.Fault{Credential: addOwnToken(e), Status: 502})
	e.Apply(rigtest.Manifest("a-failing", sharedLabelPool, ownToken) + rigtest.Manifest("b-healthy", sharedLabelPool))
	e.WaitUntilAvailable("b-healthy")
	e.WaitForCondition("a-failing", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonGitHubUnreachable)
	e.WaitForSuccess(e.QueueJobs(1, "ci")...)
}

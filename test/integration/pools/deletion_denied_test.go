package pools

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

// startWithShortGrace returns a scale set pool "ci" with one running job, which a deletion of its pod kills in seconds.
func startWithShortGrace(t *testing.T, fields ...string) (e *env, job int64) {
	e = start(t)
	e.addPool("ci", append(fields, scaleSet, "{minRunners: 0, podTemplateSpec: {spec: {terminationGracePeriodSeconds: 5}}}")...)
	job = e.hold(1, "ci")[0]
	e.waitForBusy("ci", 1)
	return e, job
}

// untouched reports whether a job runs on, in a pod that is not being deleted.
func (e *env) untouched(job int64) func() bool {
	return func() bool { return e.GitHub.Job(job).Outcome == "" && e.podOfJob(job).DeletionTimestamp == nil }
}

// hasDrainTimeout reports whether a job runs on, in a pod that nothing kills before the default drainTimeout.
func (e *env) hasDrainTimeout(job int64) func() bool {
	drainEnds := e.Pool("ci").DeletionTimestamp.Add(v1alpha1.DefaultDrainTimeout)
	return func() bool {
		deadline := e.podOfJob(job).DeletionTimestamp
		return e.GitHub.Job(job).Outcome == "" && (deadline == nil || !deadline.Time.Before(drainEnds))
	}
}

// denyOneList returns once GitHub has answered one runner list with 401.
func (e *env) denyOneList() {
	e.T.Helper()
	e.GitHub.AddFault(fakegithub.Fault{Operation: fakegithub.OpListRunners, Status: http.StatusUnauthorized, Count: 1})
	e.WaitFor("the 401", func() bool {
		return slices.ContainsFunc(e.Calls(fakegithub.OpListRunners), func(r fakegithub.Request) bool { return r.Faulted })
	})
}

func (e *env) assertCleanedUpAtGitHub() {
	e.T.Helper()
	e.AssertNothingLeft()
	for _, event := range e.Events("ci") {
		if event.Reason == string(v1alpha1.ReasonRegistrationsLeft) {
			e.T.Errorf("the pool warned: %s", event.Message)
		}
	}
}

func TestAPoolDeletedWithARevokedTokenGivesItsJobTheDrainTimeout(t *testing.T) {
	e, job := startWithShortGrace(t)
	e.GitHub.RevokeToken(e.Token)
	e.DeletePool("ci")
	// The backoff spreads five lists over more than the ten seconds after which the pool gives up on GitHub.
	e.HoldsUntil("the job has the drainTimeout", e.hasDrainTimeout(job), e.RunnerLists(5), e.Reconciled("ci"))
	e.finish(job)
	e.assertSays(e.WaitForEvent("ci", v1alpha1.ReasonRegistrationsLeft).Message, "prune")
	e.waitUntilGone("ci")
}

func TestAPoolDeletedWithARevokedTokenWaitsNoLongerThanTheDrainTimeout(t *testing.T) {
	e, job := startWithShortGrace(t, "drainTimeout: 15s")
	e.ExpectKilled(job)
	e.GitHub.RevokeToken(e.Token)
	e.DeletePool("ci")
	deadline := e.Pool("ci").DeletionTimestamp.Add(15 * time.Second)
	e.WaitFor("the pool and its pod to go", func() bool { return !e.poolExists("ci") && len(e.Pods("ci")) == 0 })
	if early := deadline.Sub(e.GitHub.Job(job).CompletedAt); early > 0 {
		t.Errorf("the job ended %s before the drainTimeout", early)
	}
}

func TestADeletedPoolWithNoCredentialsAfterARestartLetsItsJobFinish(t *testing.T) {
	e, job := startWithShortGrace(t)
	e.Must(e.Operator.Stop())
	e.DeletePool("ci")
	e.deleteSecret(rig.TokenSecret)
	e.Must(e.Operator.Start(t.Context()))
	e.HoldsUntil("the job has the drainTimeout", e.hasDrainTimeout(job), e.APIRequests(rig.Match{Verb: "get", Resource: "secrets"}, 3), e.Reconciled("ci"))
	e.finish(job)
	e.WaitForEvent("ci", v1alpha1.ReasonRegistrationsLeft)
	e.waitUntilGone("ci")
}

func TestADeletedPoolRetriesOneDenial(t *testing.T) {
	t.Parallel()
	t.Run("with a job", func(t *testing.T) {
		e, job := startWithShortGrace(t)
		e.DeletePool("ci")
		e.WaitForCondition("ci", v1alpha1.ConditionReady, v1alpha1.ReasonDeleting)
		e.denyOneList()
		e.stays("ci", "the job runs on", e.untouched(job))
		e.finish(job)
		e.assertCleanedUpAtGitHub()
	})
	t.Run("with no runner", func(t *testing.T) {
		e := start(t)
		e.addPool("ci", scaleSet, noPeriod, "minRunners: 0")
		e.WaitUntilAvailable("ci")
		e.GitHub.AddFault(fakegithub.Fault{Operation: fakegithub.OpListRunners, Status: http.StatusUnauthorized, Count: 1})
		e.DeletePool("ci")
		e.assertCleanedUpAtGitHub()
	})
}

func TestADeletedPoolKeepsItsJobUntilItsSecretIsRepairedAndThenCleansUp(t *testing.T) {
	e, job := startWithShortGrace(t)
	e.GitHub.RevokeToken(e.Token)
	e.DeletePool("ci")
	e.HoldsUntil("the job has the drainTimeout", e.hasDrainTimeout(job), e.RunnerLists(2))

	next := e.GitHub.AddToken(fakegithub.TokenSpec{})
	e.putToken(rig.TokenSecret, next)
	e.HoldsUntil("the job has the drainTimeout", e.hasDrainTimeout(job), rig.Observed("the new token to be used", func() bool {
		return slices.ContainsFunc(e.GitHub.Requests(), func(r fakegithub.Request) bool { return r.Credential == next })
	}))
	e.finish(job)
	e.assertCleanedUpAtGitHub()
}

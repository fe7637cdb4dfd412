package pools

import (
	"net/http"
	"strings"
	"testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestADeletedPoolCleansUpWithAnyCredentialsThatWork(t *testing.T) {
	t.Parallel()
	putToken := func(e *rigtest.Env, token string) {
		e.PutSecret(rig.TokenSecret, map[string]string{rig.TokenKey: token})
	}
	deny := func(e *rigtest.Env, operation, token string) {
		e.GitHub.AddFault(fakegithub.Fault{
			Operation: operation, Credential: token, Status: http.StatusForbidden, Message: "Resource not accessible by personal access token",
		})
	}
	waitForMessage := func(e *rigtest.Env, part string) {
		e.WaitForPool("ci", "a message with "+part, func(pool *v1alpha1.GithubActionRunner) bool {
			ready := rig.Condition(pool, v1alpha1.ConditionReady)
			return ready.Reason == string(v1alpha1.ReasonDeleting) && strings.Contains(ready.Message, part)
		})
	}
	const withScaleSet = "{ephemeral: true, scaling: {scaleSet: {}}}"
	for name, tt := range map[string]struct {
		spec   string
		delete func(*rigtest.Env)
	}{
		"a token that may not remove runners is replaced": {"{}", func(e *rigtest.Env) {
			deny(e, fakegithub.OpDeleteRunner, e.Token)
			e.DeletePool("ci")
			waitForMessage(e, "Secret")
			putToken(e, e.GitHub.AddToken(fakegithub.TokenSpec{}))
		}},
		"a revoked token is replaced during the last job": {withScaleSet, func(e *rigtest.Env) {
			job := e.HoldJobs(1, "ci")[0]
			e.WaitForJobs(fakegithub.InProgress, job)
			e.GitHub.RevokeToken(e.Token)
			e.DeletePool("ci")
			waitForMessage(e, "Secret")
			repaired := e.GitHub.AddToken(fakegithub.TokenSpec{})
			putToken(e, repaired)
			e.WaitFor("the new token to be used", func() bool {
				calls := e.Calls(fakegithub.OpListRunners)
				return calls[len(calls)-1].Credential == repaired
			})
			e.GitHub.ReleaseJob(job)
		}},
		"the new token is wrong, and the last one still works": {withScaleSet, func(e *rigtest.Env) {
			putToken(e, "ghp_wrong")
			e.WaitForCondition("ci", v1alpha1.ConditionReady, v1alpha1.ReasonCredentialsRejected)
			e.DeletePool("ci")
		}},
		"the new token may only list, and the last one still works": {withScaleSet, func(e *rigtest.Env) {
			e.PatchSpec("ci", "{minRunners: 0, scaling: {scaleDownDelay: 0s}}")
			e.WaitForPods("ci", 0)
			putToken(e, e.GitHub.AddToken(fakegithub.TokenSpec{CannotRegister: true}))
			e.WaitForCondition("ci", v1alpha1.ConditionReady, v1alpha1.ReasonPermissionMissing)
			e.DeletePool("ci")
		}},
		"GitHub denies the scale set's deletion once": {withScaleSet, func(e *rigtest.Env) {
			e.GitHub.AddFault(fakegithub.Fault{Operation: fakegithub.OpDeleteScaleSet, Status: http.StatusForbidden, Count: 1})
			e.DeletePool("ci")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			e := rigtest.Start(t)
			e.Apply(rigtest.Manifest("ci", "{minRunners: 1, maxRunners: 1, reconciliationPeriod: 1s}", tt.spec))
			e.WaitForReady("ci", 1)
			tt.delete(e)
			e.AssertNothingLeft()
			if strings.Contains(e.Operator.Log(), string(v1alpha1.ReasonRegistrationsLeft)) {
				t.Error("the pool warned of registrations, though it left none")
			}
		})
	}
}

func TestADeletedPoolWithNoWorkingCredentialsSaysThatItsScaleSetIsLeft(t *testing.T) {
	e := rigtest.Start(t)
	e.Apply(rigtest.Manifest("ci", "{ephemeral: true, minRunners: 0, maxRunners: 1, scaling: {scaleSet: {}}}"))
	e.WaitUntilAvailable("ci")
	e.GitHub.RevokeToken(e.Token)
	e.GitHub.ExpireAdminTokens()
	e.DeletePool("ci")
	rigtest.AssertMentions(t, e.WaitForEvent("ci", v1alpha1.ReasonRegistrationsLeft).Message, "scale set")
	e.WaitFor("the pool to go", func() bool { return !e.Get("ci", &v1alpha1.GithubActionRunner{}) })
}

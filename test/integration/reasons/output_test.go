package reasons_test

import (
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestAFailedStartIsQuotedWithoutCredentialsAndTheQuoteStaysStill(t *testing.T) {
	for name, spec := range map[string]string{"JIT": "ephemeral: true", "Token": "ephemeral: false"} {
		t.Run(name, func(t *testing.T) {
			e := rigtest.Start(t)
			e.PutSecret("login", map[string]string{"username": "alice", "password": "hunter2"})
			e.Node.SetFault("ci", fakenode.Fault{
				ExitCode: new(1),
				Output:   "$ACTIONS_RUNNER_INPUT_JITCONFIG$RUNNER_TOKEN\n\x1b[31m$RUNNER_NAME: try $RANDOM\nthe proxy $https_proxy said no\n",
			})
			e.Apply(manifest("ci", spec, "proxy: {https: 'http://proxy:3128', secretRef: {name: login}}",
				"podTemplateSpec: {spec: {containers: [{name: runner, terminationMessagePolicy: FallbackToLogsOnError}]}}"))
			first := e.WaitForCondition("ci", v1alpha1.ConditionReady, v1alpha1.ReasonStartsFailing).Message
			rigtest.AssertMentions(t, first, "<pod>: try ", " the proxy http://[redacted]@proxy:3128 said no")

			e.WaitFor("four failed starts", func() bool {
				if now := rig.Condition(e.Pool("ci"), v1alpha1.ConditionReady).Message; now != first {
					t.Fatalf("the message has changed from %q to %q", first, now)
				}
				return strings.Count(e.Operator.Log(), "Runner failed to start") >= 4
			})
			env := e.Node.Records()[0].Env
			credential := env["ACTIONS_RUNNER_INPUT_JITCONFIG"] + env["RUNNER_TOKEN"]
			shown := first + e.Operator.Log() + e.WaitForEvent("ci", v1alpha1.ReasonStartsFailing).Message
			for _, secret := range []string{"alice", "hunter2", credential[len(credential)-20:]} {
				if strings.Contains(shown, secret) {
					t.Errorf("%q is in the status, the operator's log or the event", secret)
				}
			}
		})
	}
}

func TestARunnerThatExitsZeroAfterAFatalErrorIsQuoted(t *testing.T) {
	e := rigtest.Start(t)
	e.Apply(manifest("ci", "ephemeral: true",
		"podTemplateSpec: {spec: {containers: [{name: runner, env: [{name: ACTIONS_RUNNER_INPUT_JITCONFIG, value: broken}]}]}}"))
	failing := e.WaitForCondition("ci", v1alpha1.ConditionReady, v1alpha1.ReasonStartsFailing)
	rigtest.AssertMentions(t, failing.Message, "code 0", `last printed: "An error occurred`)
}

func TestRunnerFromOutlivesARefusedVersionWithNoChangeToThePool(t *testing.T) {
	for name, spec := range map[string][]string{"a scale set": {"ephemeral: true", "scaling: {scaleSet: {}}"}, "long-lived": nil} {
		t.Run(name, func(t *testing.T) {
			const moving = "mirror.acme.example/actions-runner:stable"
			e := rigtest.Start(t)
			e.Node.MoveTag(moving, oldImage)
			e.Apply(manifest("ci", append(spec, "reconciliationPeriod: 2s", "runnerFrom: "+moving,
				"podTemplateSpec: {spec: {containers: [{name: runner, image: 'ubuntu:24.04'}]}}")...))
			waitForVersion(e, oldVersion)

			e.Node.MoveTag(moving, "ghcr.io/actions/actions-runner:2.400.0")
			e.GitHub.SetVersion(fakegithub.Version{Version: oldVersion, JobsEnd: time.Now().Add(-time.Hour)})
			e.WaitForSuccess(e.QueueJobs(1, "ci")...)
			waitForVersion(e, "2.400.0")
			e.WaitUntilAvailable("ci")
		})
	}
}

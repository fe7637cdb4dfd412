package reasons_test

import (
	"testing"
	"time"

	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestKubectlWaitFluxAndArgoCDFailOnABadCommitWhileJobsRun(t *testing.T) {
	const absentImage = "ghcr.io/actions/actions-runner:absent"
	e := rigtest.Start(t)
	e.Node.SetUnpullable(absentImage)
	commit := func(image string) {
		change(e, "podTemplateSpec: {spec: {containers: [{name: runner, image: '"+image+"'}]}}")
	}
	expect := func(when string, want health) {
		t.Helper()
		t.Log(when)
		assertHealth(t, e.Pool("ci"), want)
		if out, err := e.Kubectl("wait", "--for=condition=Ready", "gar/ci", "--timeout=0"); (err == nil) != (want == serving) {
			t.Errorf("%s, kubectl wait gave %v: %s", when, err, out)
		}
	}
	e.Apply(manifest("ci", "{rolloutStrategy: Canary, minRunners: 0, ephemeral: true, scaling: {scaleSet: {}, scaleDownDelay: 0s}}"))
	e.WaitUntilAvailable("ci")
	e.WaitForReady("ci", 0)

	commit(absentImage)
	e.WaitForCondition("ci", v1alpha1.ConditionStalled, v1alpha1.ReasonCanaryFailed)
	expect("on the bad commit", health{status.FailedStatus, "Degraded"})
	e.WaitForSuccess(e.QueueJobs(2, "ci")...)
	table, err := e.Kubectl("get", "gar", "ci", "-o", "wide")
	e.Must(err)
	rigtest.AssertMentions(t, table, "CanaryFailed", absentImage)

	e.Node.SetStartDelay(time.Hour)
	commit("ghcr.io/actions/actions-runner:fixed")
	e.WaitUntilObserved("ci")
	expect("while the canary of the next commit starts", awaited)

	e.Node.SetStartDelay(0)
	e.WaitUntilAvailable("ci")
	expect("once it is online", serving)
}

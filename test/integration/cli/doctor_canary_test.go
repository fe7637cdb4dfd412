package cli

import (
	"testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestDoctorCallsAFailedCanaryAFaultAndAFullPoolBesideItALimit(t *testing.T) {
	const absentImage = "ghcr.io/actions/actions-runner:absent"
	e := rigtest.Start(t)
	e.Node.SetUnpullable(absentImage)
	e.Apply(rigtest.Manifest("ci", "{rolloutStrategy: Canary, ephemeral: true, minRunners: 0, maxRunners: 2, scaling: {scaleSet: {}}}"))
	e.WaitUntilAvailable("ci")
	e.PatchSpec("ci", "podTemplateSpec: {spec: {containers: [{name: runner, image: '"+absentImage+"'}]}}")
	e.WaitForCondition("ci", v1alpha1.ConditionStalled, v1alpha1.ReasonCanaryFailed)
	e.HoldJobs(2, "ci")
	e.WaitForPool("ci", "two busy runners", func(pool *v1alpha1.GithubActionRunner) bool { return pool.Status.Busy == 2 })
	e.WaitForCondition("ci", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonAtMaxRunners)

	admin(e).doctor("ci").has("status", verdict.Fault, absentImage).has("status", verdict.Warning, "AtMaxRunners")
}

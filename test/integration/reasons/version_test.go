package reasons_test

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func waitForVersion(e *rigtest.Env, version string) {
	e.T.Helper()
	e.WaitForPool("ci", "the runner version "+version, func(pool *v1alpha1.GithubActionRunner) bool {
		return pool.Status.RunnerVersion == version && pool.Status.ObservedGeneration == pool.Generation
	})
}

func TestAPoolAtZeroKeepsItsRunnerVersionAcrossARestart(t *testing.T) {
	e := rigtest.Start(t)
	e.Apply(manifest("ci", "ephemeral: true", "scaling: {scaleSet: {}, scaleDownDelay: 0s}",
		"podTemplateSpec: {spec: {containers: [{name: runner, image: '"+oldImage+"'}]}}"))
	waitForVersion(e, oldVersion)
	change(e, "minRunners: 0")
	e.WaitForReady("ci", 0)

	// Only an operator that has read the version back can ask GitHub about it.
	e.Must(e.Operator.Stop())
	e.GitHub.SetVersion(fakegithub.Version{Version: oldVersion, JobsEnd: time.Now().Add(7 * 24 * time.Hour)})
	e.Must(e.Operator.Start(t.Context()))
	aging := e.WaitForCondition("ci", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonRunnerVersionAging)
	rigtest.AssertMentions(t, aging.Message, oldVersion)
	waitForVersion(e, oldVersion)

	e.Must(e.Operator.Stop())
	change(e, "podTemplateSpec: null")
	e.Must(e.Operator.Start(t.Context()))
	waitForVersion(e, "")
	if hints := e.Pool("ci").Status.Hints; hints != nil {
		t.Errorf("a new spec keeps the hints %+v", hints)
	}
}

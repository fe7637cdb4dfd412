package cli

import (
	"testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestDoctorExplainsTheSparesOfIdleWindow(t *testing.T) {
	e := rigtest.Start(t)
	e.Apply(rigtest.Manifest("ci", "{ephemeral: true, minRunners: 0, maxRunners: 2}", "scaling: {scaleSet: {}, idleWindow: 1h}"))
	e.WaitForPool("ci", "its spares", func(pool *v1alpha1.GithubActionRunner) bool { return pool.Status.Spares != nil })
	admin(e).doctor("ci").has("spares", verdict.OK, "to 0. No job has come").has("spec", verdict.Warning, "idleWindow has no effect")
}

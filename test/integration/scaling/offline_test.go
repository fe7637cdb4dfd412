package scaling_test

import (
	"slices"
	"testing"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestAnIdleScaleSetRunnerThatIsListedOfflineIsReadyAndKeepsItsPod(t *testing.T) {
	e := scaleSet.start(t)
	e.GitHub.Set(func(s *fakegithub.Settings) { s.IdleSetRunnersShownOffline = true })
	e.Apply(rigtest.Manifest("ci", "ephemeral: true", "minRunners: 1", "maxRunners: 2", "reconciliationPeriod: 1s", "scaling: {scaleSet: {}}"))
	e.WaitForOnline(1)
	first := rigtest.PodNames(e.Pods("ci"))
	e.WaitForReady("ci", 1)

	// A runner that counted as starting would be overdue at once.
	e.PatchSpec("ci", "startTimeout: 1ms")
	e.WaitUntilObserved("ci")
	e.HoldsUntil("the runner keeps its pod", func() bool { return slices.Equal(rigtest.PodNames(e.Pods("ci")), first) }, e.RunnerLists(3))
	e.PatchSpec("ci", "startTimeout: 10m")
	e.WaitForSuccess(e.QueueJobs(1, "ci")...)
}

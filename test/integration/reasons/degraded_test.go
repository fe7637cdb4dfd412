package reasons_test

import (
	"testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestAnInvalidScheduleDegradesAPoolThatStaysReady(t *testing.T) {
	e := rigtest.Start(t)
	e.Apply(rigtest.Manifest("ci", "{minRunners: 1, maxRunners: 2}", `scaling: {schedules: [{name: office, start: "61 8 * * *", duration: 1h}]}`))
	e.WaitForReady("ci", 1)
	e.WaitForEvent("ci", v1alpha1.ReasonInvalidSchedule)
	pool := e.Pool("ci")
	for conditionType, want := range map[string]v1alpha1.Reason{
		v1alpha1.ConditionReady:          v1alpha1.ReasonAvailable,
		v1alpha1.ConditionScalingLimited: v1alpha1.ReasonNotLimited,
		v1alpha1.ConditionDegraded:       v1alpha1.ReasonInvalidSchedule,
	} {
		if got := rig.Condition(pool, conditionType); got.Reason != string(want) {
			t.Errorf("%s has the reason %q, want %s", conditionType, got.Reason, want)
		}
	}
}

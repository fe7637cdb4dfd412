//go:build e2e

package e2e

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

func TestAPoolFallsBackAndReturnsWhenANodeFits(t *testing.T) {
	t.Parallel()
	team := newTenant(t, sharedOperator(t).gh, baseline)
	// No other test asks for this label.
	spot := "e2e.example/" + team.namespace
	team.addPool("ci", byScaleSet+", fallback: {after: 10s, nodeSelector: {}}, podTemplateSpec: {spec: {nodeSelector: {"+spot+": spot}}}")
	team.awaitCondition("ci", v1alpha1.ConditionReady)
	awaitPlacement := func(want v1alpha1.Placement) {
		t.Helper()
		eventually(t, "the placement is "+string(want), func() error { return expect(team.pool("ci").Status.Placement == want, team.pool("ci").Status) })
	}
	runOn := func(wantSpot string) {
		t.Helper()
		held := team.holdJob("ci")
		equal(t, "the nodeSelector of the job's pod", team.pod(held.pod()).Spec.NodeSelector[spot], wantSpot)
		t.Logf("the job waited for %s", held.state().StartedAt.Sub(held.state().QueuedAt).Round(100*time.Millisecond))
		held.finish()
		team.awaitPodGone(held.pod())
	}

	runOn("")
	awaitPlacement(v1alpha1.PlacementFallback)
	contains(t, "Degraded", team.awaitCondition("ci", v1alpha1.ConditionDegraded).Message, "didn't match Pod's node affinity/selector")
	probe := team.pods()
	runOn("")
	equal(t, "the pods of the idle pool", team.pods(), probe)
	equal(t, "the number of probes", len(probe), 1)

	kubectl(t, "label", "nodes", "--all", spot+"=spot")
	t.Cleanup(func() { kubectl(t, "label", "nodes", "--all", spot+"-") })
	awaitPlacement(v1alpha1.PlacementFirstChoice)
	runOn("spot")
	team.deletePools()
}

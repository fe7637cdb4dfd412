package scaling

import (
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestAReplicaThatFindsItsLeaseTakenGivesUpItsSessionsAndExits(t *testing.T) {
	e := rigtest.Start(t, rigtest.Options{Operator: rig.OperatorOptions{LeaderElection: true}})
	e.Apply(rigtest.Manifest("ci", "{minRunners: 0, maxRunners: 1, ephemeral: true, scaling: {scaleSet: {}}}"))
	hasSession := func() bool {
		set, _ := e.GitHub.ScaleSet("ci")
		return set.Session != nil
	}
	e.WaitFor("the session", hasSession)

	e.Operator.AllowExit()
	lease := &coordinationv1.Lease{}
	e.Get(rig.LeaseName, lease)
	e.Must(e.Client.Patch(t.Context(), lease, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"holderIdentity": "other"}}`))))
	e.WaitFor("the operator to exit", func() bool { return !e.Operator.Process().Running() })
	if code := e.Operator.Process().ExitCode(); code != 1 || hasSession() {
		t.Errorf("it exited with %d, and still has the session: %t", code, hasSession())
	}
}

package pools

import (
	"net/http"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func (e *env) revisions(pool string) []appsv1.ControllerRevision {
	var list appsv1.ControllerRevisionList
	e.Must(e.Client.List(e.T.Context(), &list, client.InNamespace(e.Namespace), client.MatchingLabels{v1alpha1.LabelPool: pool}))
	return list.Items
}

// waitForRevision waits until a pool has one revision, which names this image.
func (e *env) waitForRevision(pool, image string) *appsv1.ControllerRevision {
	e.T.Helper()
	var stored []appsv1.ControllerRevision
	e.WaitFor("the only revision of "+pool+" to name "+image, func() bool {
		stored = e.revisions(pool)
		return len(stored) == 1 && strings.Contains(string(stored[0].Data.Raw), image)
	})
	return &stored[0]
}

// replaceRevision deletes a pool's revision, and creates an edited copy.
func (e *env) replaceRevision(pool string, edit func(*appsv1.ControllerRevision)) {
	stored := e.waitForRevision(pool, oldImage)
	e.Delete(stored)
	stored.UID, stored.ResourceVersion = "", ""
	edit(stored)
	e.Create(stored)
}

func replaceInData(old, with string) func(*appsv1.ControllerRevision) {
	return func(r *appsv1.ControllerRevision) {
		r.Data.Raw = []byte(strings.Replace(string(r.Data.Raw), old, with, 1))
	}
}

func TestARestartedOperatorServesOnlyFromASoundRevisionOfThePoolsOwn(t *testing.T) {
	e := start(t)
	e.Node.SetUnpullable(absentImage)
	unsound := map[string]func(pool string){
		"lost": func(pool string) { e.Delete(e.waitForRevision(pool, oldImage)) },
		"not-owned": func(pool string) {
			e.replaceRevision(pool, func(r *appsv1.ControllerRevision) { r.OwnerReferences = nil })
		},
		"newer":  func(pool string) { e.replaceRevision(pool, replaceInData(`"version":1`, `"version":2`)) },
		"edited": func(pool string) { e.replaceRevision(pool, replaceInData(oldImage, evryfsImage)) },
	}
	pools := []string{"sound", "unchanged", "rolling", "lost", "not-owned", "newer", "edited"}
	for _, pool := range pools {
		e.addPool(pool, canaryAtZero, image(oldImage))
	}
	for _, pool := range pools {
		stored := string(e.waitForRevision(pool, oldImage).Data.Raw)
		if strings.Contains(stored, e.Token) || strings.Contains(stored, "tokenRef") || strings.Contains(stored, rig.Organization) {
			t.Errorf("the revision holds credentials or a scope: %s", stored)
		}
		e.settle(pool, 0)
	}
	e.Must(e.Operator.Stop())
	e.PatchSpec("sound", image(absentImage))
	e.PatchSpec("rolling", "rolloutStrategy: null")
	for pool, spoil := range unsound {
		spoil(pool)
		e.PatchSpec(pool, image(absentImage))
	}
	// A read that fails at first must not be taken for a missing revision.
	e.Proxy.Inject(rig.Fault{Match: rig.Match{Verb: "list", Resource: "controllerrevisions"}, Times: len(pools), Refuse: http.StatusInternalServerError})
	e.Must(e.Operator.Start(t.Context()))

	e.run("a sound one serves", func(e *env) {
		e.waitForFailedCanary("sound", v1alpha1.ReasonImagePullFailed)
		e.servesOn("sound", oldImage)
	})
	e.run("a proven spec needs no second canary", func(e *env) {
		e.keeps("unchanged", nil)
		same(e, "pods ever made", 1, len(e.everMade("unchanged")))
	})
	e.run("a pool that became Rolling meanwhile loses its revision", func(e *env) {
		e.WaitFor("the revision to go", func() bool { return len(e.revisions("rolling")) == 0 })
	})
	for pool := range unsound {
		e.run("one that is "+pool+" leaves the pool as with a first spec", func(e *env) {
			e.waitForFault(pool, v1alpha1.ReasonImagePullFailed, absentImage)
			e.PatchSpec(pool, image(newImage))
			e.WaitUntilAvailable(pool)
			e.servesOn(pool, newImage)
			if pool == "not-owned" {
				e.WaitFor("the pool's own revision beside the other", func() bool { return len(e.revisions(pool)) == 2 })
			} else {
				e.waitForRevision(pool, newImage)
			}
		})
	}
}

func TestAnInstallThatMayNotStoreRevisionsStillServesFromTheProvenSpec(t *testing.T) {
	permissions, err := rig.ShippedPermissions()
	if err != nil {
		t.Fatal(err)
	}
	e := prepare(t, rigtest.Options{Options: rig.Options{Permissions: new(permissions.Without("controllerrevisions"))}})
	e.StartOperator()
	e.Node.SetUnpullable(absentImage)
	e.addPool("rolling")
	e.recovers("rolling", 1)
	same(e, "requests for revisions", nil, e.Proxy.Requests(rig.Match{Resource: "controllerrevisions"}))

	e.addPool("ci", canaryAtZero, image(oldImage))
	degraded := e.WaitForCondition("ci", v1alpha1.ConditionDegraded, v1alpha1.ReasonProvenSpecNotStored)
	e.assertSays(degraded.Message, "controllerrevisions", "permission", "restarts")
	e.settle("ci", 0)
	e.PatchSpec("ci", image(absentImage))
	e.waitForFailedCanary("ci", v1alpha1.ReasonImagePullFailed)
	e.servesOn("ci", oldImage)
}

func TestARevisionThatIsRefusedOrDeletedIsWrittenAgain(t *testing.T) {
	e := start(t)
	refusal := e.Proxy.Inject(rig.Fault{Match: rig.Match{Verb: "create", Resource: "controllerrevisions"}, Refuse: http.StatusForbidden})
	e.addPool("ci", canary, image(oldImage))
	e.WaitForCondition("ci", v1alpha1.ConditionDegraded, v1alpha1.ReasonProvenSpecNotStored)
	same(e, "Ready", metav1.ConditionTrue, rig.Condition(e.Pool("ci"), v1alpha1.ConditionReady).Status)
	refusal.Remove()
	e.WaitForCondition("ci", v1alpha1.ConditionDegraded, "")
	e.Delete(e.waitForRevision("ci", oldImage))

	e.PatchSpec("ci", "launch: Entrypoint")
	e.waitForRevision("ci", oldImage)
}

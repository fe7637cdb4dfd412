package jobs

import (
	"net/http"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func (e env) historyWrites() int {
	return len(slices.DeleteFunc(e.Proxy.Writes(), func(r rig.Request) bool { return r.Resource != "configmaps" }))
}

func TestABurstCostsFewWritesAndRestCostsNone(t *testing.T) {
	const burst = 50
	e := start(t)
	e.addPool("ci", scaleSet, "{minRunners: 0, maxRunners: 50}")
	e.WaitUntilAvailable("ci")
	e.HoldsUntil("a pool with no job has no history", func() bool { return e.historyWrites() == 0 }, e.Reconciled("ci"))

	ids := e.HoldJobs(burst, "ci")
	e.WaitForOnline(burst)
	e.GitHub.ReleaseAll()
	e.WaitForSuccess(ids...)
	e.logged("ci", burst)
	// The last batch is written when the operator stops.
	e.restart()
	history, writes := e.stored("ci", burst), e.historyWrites()
	if len(history.Records) != burst || history.Usage.Total().Jobs != burst || writes > burst/10 {
		t.Errorf("%d records and %d counted jobs in %d writes, want %d in at most %d", len(history.Records), history.Usage.Total().Jobs, writes, burst, burst/10)
	}
	e.HoldsUntil("nothing is written at rest", func() bool { return e.historyWrites() == writes },
		e.Reconciled("ci"), e.APIRequests(rig.Match{Verb: "get", Resource: "secrets", Name: rig.TokenSecret}, 1))
}

func TestAWriteWhoseAnswerIsLostCountsItsJobsOnce(t *testing.T) {
	e := start(t)
	lost := e.Proxy.Inject(rig.Fault{Match: rig.Match{Verb: "create", Resource: "configmaps"}, LoseReply: true, Times: 1})
	e.addPool("ci", scaleSet)
	e.run("ci", "build")
	e.WaitFor("the write", func() bool { return lost.Hits() == 1 })
	e.Must(e.Operator.Stop())
	if history := e.stored("ci", 1); history.Usage.Total().Jobs != 1 {
		t.Errorf("the totals count %d jobs, want 1", history.Usage.Total().Jobs)
	}
}

func TestAPoolThatMayNotWriteItsHistoryServesAndLogsAndCatchesUp(t *testing.T) {
	e := start(t)
	refusal := e.Proxy.Inject(rig.Fault{
		Match: rig.Match{Verb: "create", Resource: "configmaps"}, Refuse: http.StatusForbidden,
		Message: `configmaps is forbidden: User "operator" cannot create resource "configmaps" in API group ""`,
	})
	e.addPool("ci", scaleSet)
	e.run("ci", "first")
	rigtest.AssertMentions(t, e.WaitForCondition("ci", v1alpha1.ConditionDegraded, v1alpha1.ReasonNoJobHistory).Message, "ci-job-history", "permission")
	e.run("ci", "second")
	e.WaitUntilAvailable("ci")
	e.assertJobs("the log", e.logged("ci", 2), "first Succeeded", "second Succeeded")

	refusal.Remove()
	e.Must(e.Operator.Stop())
	e.assertJobs("the history", e.stored("ci", 2).Records, "first Succeeded", "second Succeeded")
}

func TestTheHistoryCanBeTurnedOff(t *testing.T) {
	e := start(t, rigtest.Options{Operator: rig.OperatorOptions{Flags: []string{"--job-history=false"}}})
	e.addPool("ci", scaleSet)
	e.run("ci", "build")
	e.logged("ci", 1)
	e.Must(e.Operator.Stop())
	if writes := e.historyWrites(); writes != 0 {
		t.Errorf("%d writes of ConfigMaps, want none", writes)
	}
}

// forged returns a ConfigMap in the place of a pool's history, with a job that the pool never ran.
func (e env) forged(pool string) *corev1.ConfigMap {
	history := jobs.History{Records: []jobs.Record{{Key: "x", Name: "forged", Result: jobs.Failed}}}
	data, err := history.Encode()
	e.Must(err)
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: kube.HistoryName(pool)}, BinaryData: map[string][]byte{kube.HistoryKey: data}}
}

func TestAConfigMapThatThePoolDoesNotOwnIsNeverReadAsItsHistory(t *testing.T) {
	e := start(t)
	theirs, restored := e.forged("taken"), e.forged("restored")
	restored.Labels = map[string]string{v1alpha1.LabelPool: "restored"}
	e.Create(theirs)
	e.Create(restored)
	for _, pool := range []string{"taken", "restored", "damaged"} {
		e.addPool(pool, scaleSet)
		e.assertJobs("the history of "+pool, e.stored(pool, 0).Records)
	}
	e.Create(&corev1.ConfigMap{
		ObjectMeta: kube.ChildMeta(e.Pool("damaged"), kube.HistoryName("damaged")), BinaryData: map[string][]byte{kube.HistoryKey: []byte("junk")},
	})
	for _, pool := range []string{"taken", "restored", "damaged"} {
		e.run(pool, "build")
	}

	e.assertJobs("the history after a restore", e.stored("restored", 1).Records, "build Succeeded")
	e.assertJobs("the history that was damaged", e.stored("damaged", 1).Records, "build Succeeded")
	rigtest.AssertMentions(t, e.WaitForCondition("taken", v1alpha1.ConditionDegraded, v1alpha1.ReasonNoJobHistory).Message, "does not belong to this pool")
	if now := (&corev1.ConfigMap{}); !e.Get(theirs.Name, now) || now.ResourceVersion != theirs.ResourceVersion {
		t.Errorf("somebody else's ConfigMap has changed: %+v", now.ObjectMeta)
	}
}

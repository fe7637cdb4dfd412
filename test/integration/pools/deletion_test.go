package pools

import (
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

// busyPool makes a pool with an idle runner and a busy one, and returns the job.
func (e *env) busyPool(pool string, fields ...string) int64 {
	e.T.Helper()
	e.addPool(pool, append(fields, "minRunners: 2")...)
	e.settle(pool, 2)
	return e.hold(1, e.Key(pool).Name)[0]
}

// outlastsDeletion checks that the idle runner goes at once and the job runs on, and that nothing is left after it.
func (e *env) outlastsDeletion(pool string, job int64) {
	e.T.Helper()
	same(e, "the pod that is left", e.GitHub.Job(job).RunnerName, e.WaitForPods(pool, 1)[0].Name)
	e.stays(pool, "the pool waits for its job", func() bool { return e.poolExists(pool) && e.GitHub.Job(job).Outcome == "" })
	e.finish(job)
	e.waitUntilGone(pool)
}

func (e *env) deleteSecret(name string) {
	key := e.Key(name)
	e.Delete(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}})
}

func TestDeletingAPool(t *testing.T) {
	e := start(t)
	for kind, field := range kinds {
		for _, cascade := range []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationForeground} {
			pool := kind + "-" + strings.ToLower(string(cascade))
			e.run("waits for the job of "+pool, func(e *env) {
				job := e.busyPool(pool, field)
				e.DeletePool(pool, client.PropagationPolicy(cascade))
				e.assertSays(e.WaitForCondition(pool, v1alpha1.ConditionReady, v1alpha1.ReasonDeleting).Message, "spec.drainTimeout")
				e.outlastsDeletion(pool, job)
				e.assertNoWarning(pool)
			})
		}
	}
	e.run("cleans up though its Secret went first", func(e *env) {
		e.putToken("first", e.GitHub.AddToken(fakegithub.TokenSpec{}))
		job := e.busyPool("no-secret", tokenIn("first"))
		e.deleteSecret("first")
		e.waitForFault("no-secret", v1alpha1.ReasonCredentialsMissing, `"first"`)
		e.DeletePool("no-secret")
		e.outlastsDeletion("no-secret", job)
	})
	e.run("lets go with a warning once its token is revoked", func(e *env) {
		token := e.GitHub.AddToken(fakegithub.TokenSpec{})
		e.putToken("revoked", token)
		job := e.busyPool("revoked", tokenIn("revoked"))
		e.GitHub.RevokeToken(token)
		e.DeletePool("revoked")
		e.WaitForPods("revoked", 1)
		e.finish(job)
		e.assertSays(e.WaitForEvent("revoked", v1alpha1.ReasonRegistrationsLeft).Message, "prune --prefix revoked-", "--organization ")
		e.WaitFor("the pool to go", func() bool { return !e.poolExists("revoked") && len(e.Pods("revoked")) == 0 })
	})
	e.run("that never worked takes no waiting", func(e *env) {
		e.addPool("never-worked", tokenIn("absent"))
		e.waitForFault("never-worked", v1alpha1.ReasonCredentialsMissing)
		e.DeletePool("never-worked")
		same(e, "the pool exists", false, e.poolExists("never-worked"))
	})
	e.run("with cascade=orphan leaves its runners at work", func(e *env) {
		e.addPool("orphans")
		pods := e.settle("orphans", 1)
		e.DeletePool("orphans", client.PropagationPolicy(metav1.DeletePropagationOrphan))
		e.WaitFor("the pool to go", func() bool { return !e.poolExists("orphans") })
		e.keepsUntil("orphans", pods, rig.Observed("the operator to forget the pool", func() bool {
			return !strings.Contains(e.Metrics().Text, `pool="orphans"`)
		}))
	})
	e.run("frees its name for a new one", func(e *env) {
		e.addPool("again")
		e.settle("again", 1)
		e.DeletePool("again")
		e.WaitFor("the pool to go", func() bool { return !e.poolExists("again") })
		e.addPool("again")
		e.recovers("again", 1)
	})
}

func TestDeletingANamespaceLetsJobsFinishAndLeavesNothing(t *testing.T) {
	e := start(t)
	job := e.busyPool("ci", "ephemeral: true")
	e.deleteSecret("github")
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.Namespace}}
	e.Delete(namespace)
	e.WaitFor("the busy pod to be the last, and deleted", func() bool {
		return len(e.Pods("ci")) == 1 && e.podOfJob(job).DeletionTimestamp != nil
	})
	e.finish(job)
	e.WaitForPods("ci", 0)

	// Kubernetes sleeps for minutes on pods with a long grace period, unless the namespace is written to.
	wake := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"annotations":{"wake":"up"}}}`))
	e.Must(client.IgnoreNotFound(e.Client.Patch(t.Context(), namespace, wake)))
	e.AssertNothingLeft()
	e.WaitFor("the namespace to go", func() bool { return !e.Get("/"+e.Namespace, namespace) })
}

func TestDrainTimeoutBoundsTheWaitForAJob(t *testing.T) {
	e := start(t)
	e.GitHub.Set(func(s *fakegithub.Settings) { s.DeadRunnerBusyFor = 3 * time.Second })
	job := e.busyPool("ci", "drainTimeout: 3s")
	e.ExpectKilled(job)
	e.DeletePool("ci")
	e.assertSays(e.WaitForEvent("ci", v1alpha1.ReasonDrainTimedOut).Message, "spec.drainTimeout (3s)")
	e.AssertNothingLeft()
}

func TestADeletedPoolOutwaitsAnOutageOfGitHub(t *testing.T) {
	e := start(t)
	e.addPool("ci", "ephemeral: true")
	e.settle("ci", 1)
	fix := e.GitHub.AddFault(fakegithub.Fault{Status: http.StatusBadGateway})
	e.DeletePool("ci")
	e.WaitForPool("ci", "the outage to be named", func(pool *v1alpha1.GithubActionRunner) bool {
		ready := rig.Condition(pool, v1alpha1.ConditionReady)
		return containsAll(ready.Message, []string{"being deleted", "server error"})
	})
	fix()
	e.AssertNothingLeft()
}

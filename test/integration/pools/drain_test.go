package pools

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

const (
	safeToEvict  = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	doNotDisrupt = "karpenter.sh/do-not-disrupt"
)

// marks returns the busy label and the two autoscalers' annotations.
func marks(pod *corev1.Pod) [3]string {
	return [3]string{pod.Labels[v1alpha1.LabelBusy], pod.Annotations[safeToEvict], pod.Annotations[doNotDisrupt]}
}

// waitForMark returns a job's pod once that has the busy label.
func (e *env) waitForMark(job int64) (pod *corev1.Pod) {
	e.T.Helper()
	e.WaitFor("the busy label", func() bool {
		pod = e.podOfJob(job)
		return pod.Labels[v1alpha1.LabelBusy] == "true"
	})
	return pod
}

// waitForBudget returns a pool's disruption budget once Kubernetes has counted one busy pod under it.
func (e *env) waitForBudget(pool string) *policyv1.PodDisruptionBudget {
	e.T.Helper()
	budget := &policyv1.PodDisruptionBudget{}
	e.WaitFor("the disruption budget", func() bool {
		return e.Get(pool+"-busy", budget) && budget.Status.ObservedGeneration == budget.Generation && budget.Status.CurrentHealthy == 1
	})
	return budget
}

// evict asks for a pod's eviction, as kubectl drain does.
func (e *env) evict(pod *corev1.Pod) error {
	return e.Client.SubResource("eviction").Create(e.T.Context(), pod, &policyv1.Eviction{})
}

func TestJobsSurviveTheCluster(t *testing.T) {
	e := start(t)
	for kind, field := range kinds {
		e.run("a drain takes an idle runner and waits for a busy one, in a pool that is "+kind, func(e *env) {
			job := e.busyPool(kind, field)
			busy := e.waitForMark(job)
			e.waitForBudget(kind)
			same(e, "the busy pod's marks", [3]string{"true", "false", "true"}, marks(busy))
			if err := e.evict(busy); !apierrors.IsTooManyRequests(err) {
				e.T.Errorf("evicting the busy pod gave %v", err)
			}
			for _, pod := range e.Pods(kind) {
				if pod.Name != busy.Name {
					same(e, "the idle pod's marks", [3]string{"", "true", ""}, marks(pod))
					e.Must(e.evict(pod))
					e.waitUntilPodGone(pod)
				}
			}

			e.finish(job)
			e.WaitFor("the marks to go", func() bool {
				pod := &corev1.Pod{}
				return !e.Get(busy.Name, pod) || marks(pod) == [3]string{"", "true", ""} && e.evict(pod) == nil
			})
			e.waitUntilPodGone(busy)
			e.settle(kind, 2)
			e.assertNoWarning(kind)
		})
		pool := kind + "-deleted"
		e.run("a job finishes though its pod is deleted, in a pool that is "+kind, func(e *env) {
			job := e.busyPool(pool, field)
			pod := e.podOfJob(job)
			e.Delete(pod)
			e.WaitFor("a replacement", func() bool { return len(e.online(pool)) == 3 })
			e.stays(pool, "the job runs on", func() bool { return e.GitHub.Job(job).Outcome == "" })
			e.finish(job)
			e.waitUntilPodGone(pod)
			e.recovers(pool, 2)
			e.assertNoWarning(pool)
		})
	}
	e.run("the template's own annotation for an autoscaler stays", func(e *env) {
		job := e.busyPool("own", "podTemplateSpec: {metadata: {annotations: {"+safeToEvict+": 'true'}}}")
		pod := e.waitForMark(job)
		same(e, "while busy", [3]string{"true", "true", "true"}, marks(pod))
		e.finish(job)
		e.WaitFor("only the template's annotation to stay", func() bool { return marks(e.podOfJob(job)) == [3]string{"", "true", ""} })
	})
}

func TestWithoutPermissionForDisruptionBudgetsAPoolServesAndSaysSo(t *testing.T) {
	permissions, err := rig.ShippedPermissions()
	if err != nil {
		t.Fatal(err)
	}
	e := prepare(t, rigtest.Options{Options: rig.Options{Permissions: new(permissions.Without("poddisruptionbudgets"))}})
	e.StartOperator()
	job := e.busyPool("ci")
	degraded := e.WaitForCondition("ci", v1alpha1.ConditionDegraded, v1alpha1.ReasonNoDisruptionBudget)
	e.assertSays(degraded.Message, "drain", "service account")
	e.finish(job)
	e.recovers("ci", 2)
	e.PatchSpec("ci", "disruptionBudget: false")
	e.WaitForCondition("ci", v1alpha1.ConditionDegraded, "")
}

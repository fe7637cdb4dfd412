//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// standby returns the replica that does not lead, once both are Ready.
func (o *operator) standby(t *testing.T) *corev1.Pod {
	t.Helper()
	o.awaitRollout(t, release)
	leader := o.awaitLeader(t, newer)
	var pods corev1.PodList
	must(t, kube.List(t.Context(), &pods, client.InNamespace(o.namespace), client.MatchingLabels{"app.kubernetes.io/instance": release}))
	others := slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Name == leader.Name || pod.DeletionTimestamp != nil })
	equal(t, "the number of standbys", len(others), 1)
	return &others[0]
}

// barNewPods keeps a replacement from winning the lease, until the returned function is called.
func (o *operator) barNewPods(t *testing.T, like *corev1.Pod) (allow func()) {
	t.Helper()
	kubectl(t, "create", "quota", "no-pods", "--hard=pods=0", "--namespace", o.namespace)
	eventually(t, "the quota holds", func() error {
		err := kube.Create(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: o.namespace, Name: "trial"}, Spec: like.Spec}, client.DryRunAll)
		return expect(err != nil && strings.Contains(err.Error(), "exceeded quota"), err)
	})
	return func() { kubectl(t, "delete", "quota", "no-pods", "--namespace", o.namespace) }
}

func TestStandbyServesTheNextJobWithin20SecondsOfTheLeadersDeath(t *testing.T) {
	o := sharedOperator(t)
	team := newTenant(t, o.gh, privileged)
	team.addPool("hooked", byWebhook)
	team.addPool("polled", byScaleSet)
	inFlight := team.holdJob("polled")
	apply(t, team.namespace, render(t, "killer.yaml", nil))
	team.kubectl("wait", "pod/killer", "--for=condition=Ready", "--timeout", waitTimeout.String())

	// failOver returns how long the next job of each pool waited.
	failOver := func(how string, stop func(leader *corev1.Pod)) (hooked, polled time.Duration) {
		t.Helper()
		standby := o.standby(t)
		defer o.barNewPods(t, standby)()
		stop(o.awaitLeader(t, newer))
		onHooked, onPolled := team.queue("hooked", fakegithub.JobSpec{}), team.queue("polled", fakegithub.JobSpec{})
		waited := func(next job) time.Duration {
			done := next.awaitSuccess()
			return done.StartedAt.Sub(done.QueuedAt).Round(100 * time.Millisecond)
		}
		hooked, polled = waited(onHooked), waited(onPolled)
		t.Logf("after %s, a job waited %s in a queue pool and %s in a scale set", how, hooked, polled)
		equal(t, "the leader after "+how, o.awaitLeader(t, newer).Name, standby.Name)
		return hooked, polled
	}
	const limit = 20 * time.Second
	hooked, polled := failOver("SIGTERM", func(leader *corev1.Pod) { must(t, kube.Delete(t.Context(), leader)) })
	if max(hooked, polled) > limit {
		t.Errorf("after SIGTERM, a job waited more than %s", limit)
	}
	// A scale set has no limit here: it waits until GitHub drops the dead leader's session.
	hooked, _ = failOver("SIGKILL", func(leader *corev1.Pod) {
		_, container, _ := strings.Cut(leader.Status.ContainerStatuses[0].ContainerID, "://")
		team.kubectl("exec", "killer", "--", "sh", "-ec", killContainer, "kill", container)
		// Or else the kubelet would start it again.
		must(t, kube.Delete(t.Context(), leader))
	})
	if hooked > limit {
		t.Errorf("after SIGKILL, a job waited more than %s", limit)
	}
	inFlight.finish()
	team.deletePools()
}

// killContainer kills the processes of the container with the id in $1, and fails if there are none.
const killContainer = `kill -KILL $(grep -ls "${1:?}" /proc/[0-9]*/cgroup | cut -d/ -f3)`

package pools

import (
	"fmt"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// An admission webhook that hangs for one tenant's objects holds their writes until they time out.
func TestFiftyPoolsWhoseWritesHangDelayNoOtherPool(t *testing.T) {
	t.Parallel()
	const slowPools = 50
	addPool := func(e *rigtest.Env, name string) {
		e.Apply(rigtest.Manifest(name, "{minRunners: 0, maxRunners: 1, scaling: {idleRunners: 0}}"))
	}
	addOrphanOfGARO := func(e *rigtest.Env, name string) {
		e.Create(&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1alpha1.LabelPool: name}, Finalizers: []string{v1alpha1.LegacyPodFinalizer}},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "idle", Image: "idle"}}, SchedulingGates: []corev1.PodSchedulingGate{{Name: "held"}}},
		})
	}
	for name, tt := range map[string]struct {
		resource string
		add      func(e *rigtest.Env, name string)
	}{
		"the pool's finalizer": {"githubactionrunners", addPool},
		"the status":           {"githubactionrunners/status", addPool},
		"GARO's finalizer":     {"pods", addOrphanOfGARO},
	} {
		t.Run(name, func(t *testing.T) {
			e := rigtest.Start(t)
			e.Apply(rigtest.Manifest("ci", "{ephemeral: true, minRunners: 0, maxRunners: 1, scaling: {scaleSet: {}}}"))
			e.WaitUntilAvailable("ci")

			// The writes begin together, so that a slow set-up cannot use up their timeout.
			e.Must(e.Operator.Stop())
			var hanging []*rig.Injection
			for i := range slowPools {
				slow := fmt.Sprint("slow", i)
				hanging = append(hanging, e.Proxy.Inject(rig.Fault{
					Match:  rig.Match{Verb: "patch", Resource: tt.resource, Name: slow},
					Before: func(rig.Request) { <-t.Context().Done() }, Refuse: http.StatusGatewayTimeout,
				}))
				tt.add(e, slow)
			}
			e.Must(e.Operator.Start(t.Context()))
			writes := func() (sum int) {
				for _, fault := range hanging {
					sum += fault.Hits()
				}
				return sum
			}
			e.WaitFor("a write to hang for each slow pool", func() bool { return writes() >= slowPools })

			e.WaitForSuccess(e.QueueJobs(1, "ci")...)
			if n := writes(); n != slowPools {
				t.Errorf("the job ran only after hanging writes had timed out: %d were sent for %d pools", n, slowPools)
			}
		})
	}
}

package pools

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

// sibling returns the nth name that the pod's pool could have given out, and did not.
func sibling(pod *corev1.Pod, n int) string {
	return fmt.Sprintf("%s%06d", pod.Name[:strings.LastIndex(pod.Name, "-")+1], n)
}

func (e *env) addRegistration(name string, online bool) {
	e.GitHub.AddRunner(fakegithub.RunnerSpec{Scope: fakegithub.Org("acme"), Name: name, Labels: []string{"other"}, Online: online})
}

func TestRegistrationsWithoutPodsStopNoScalingAndOnlyOwnOfflineOnesAreSwept(t *testing.T) {
	e := start(t)
	e.addPool("ci", shrinkAtOnce)
	pod := e.settle("ci", 1)[0]
	orphan, alive := sibling(pod, 0), sibling(pod, 1)
	notOwned := []string{"ci", "ci-pod-abcde", "ci-0123abcd-bcdfgh", orphan + "-copy"}
	for _, name := range append(notOwned, orphan) {
		e.addRegistration(name, false)
	}
	e.addRegistration(alive, true)

	jobs := e.hold(2, "ci")
	e.WaitForReady("ci", 3)
	e.finish(jobs...)
	e.WaitForReady("ci", 1)
	e.WaitFor("the orphan to be swept", func() bool { return !e.registered(orphan) })
	e.stays("ci", "an online runner stays", func() bool { return e.registered(alive) })

	e.DeletePool("ci")
	e.AssertNothingLeft(notOwned...)
	same(e, "registrations that the pool does not own", len(notOwned), len(e.GitHub.Runners()))
	e.assertNoWarning("ci")
}

func TestAForceDeletedPodIsDeregisteredWithNoListAtHand(t *testing.T) {
	e := start(t)
	e.addPool("ci", "ephemeral: true", noPeriod)
	pod := e.settle("ci", 1)[0]
	e.GitHub.AddFault(fakegithub.Fault{Operation: fakegithub.OpListRunners, Status: http.StatusBadGateway})
	e.Delete(pod, client.GracePeriodSeconds(0))
	e.WaitFor("its registration to go", func() bool { return !e.registered(pod.Name) })
}

func TestACrashBetweenRegistrationAndSecretLeavesOnlyAGatedPod(t *testing.T) {
	e := start(t)
	crash := e.Proxy.Inject(rig.Fault{
		Match: rig.Match{Verb: "create", Resource: "secrets"}, Times: 1, Refuse: http.StatusInternalServerError,
		Before: func(rig.Request) { e.Operator.Kill() },
	})
	e.addPool("ci", "ephemeral: true")
	e.WaitFor("the crash", func() bool { return crash.Hits() == 1 && !e.Operator.Process().Running() })
	pod := e.WaitForPods("ci", 1)[0]
	same(e, "gates", []corev1.PodSchedulingGate{{Name: v1alpha1.SchedulingGate}}, pod.Spec.SchedulingGates)

	e.Must(e.Operator.Start(t.Context()))
	same(e, "the pod", pod.UID, e.settle("ci", 1)[0].UID)
	same(e, "the job's runner", pod.Name, e.serve("ci"))
}

// freeByHand runs the manual's command for a pool whose operator is gone.
func (e *env) freeByHand(pool string) {
	manual, err := os.ReadFile("../../../docs/pools.md")
	e.Must(err)
	command := regexp.MustCompile(`(?m)^kubectl (patch gar POOL .*)$`).FindSubmatch(manual)
	if command == nil {
		e.T.Fatal("docs/pools.md has no command that frees a pool")
	}
	e.kubectl(strings.Fields(strings.NewReplacer("POOL", pool, "NAMESPACE", e.Namespace, "'", "").Replace(string(command[1])))...)
}

func TestWithTheOperatorUninstalledNothingHangsAndAReinstallCleansUp(t *testing.T) {
	e := start(t)
	pods := map[string]*corev1.Pod{"kept": nil, "deleted": nil, "freed": nil}
	for pool := range pods {
		e.addPool(pool, "ephemeral: true")
	}
	for pool := range pods {
		pods[pool] = e.settle(pool, 1)[0]
	}
	e.Must(e.Operator.Stop())

	e.Delete(pods["kept"])
	e.waitUntilPodGone(pods["kept"])
	for n := range 100 {
		e.addRegistration(sibling(pods["kept"], n), false)
		e.addRegistration(sibling(pods["deleted"], n), false)
	}
	e.DeletePool("deleted")
	e.DeletePool("freed")
	e.freeByHand("freed")
	e.WaitFor("the freed pool to go with its pod and Secret", func() bool {
		return !e.poolExists("freed") && len(e.Pods("freed")) == 0 && len(e.secrets("freed")) == 0
	})

	e.StartOperator()
	e.waitUntilGone("deleted")
	e.recovers("kept", 1)
	same(e, "the freed pool's registration, which is for prune", true, e.registered(pods["freed"].Name))
}

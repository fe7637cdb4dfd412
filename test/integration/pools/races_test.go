package pools

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

var podCreates = rig.Match{Verb: "create", Resource: "pods"}

// heldRequest is a request of the operator that waits in the proxy.
type heldRequest struct {
	env       *env
	injection *rig.Injection
	letGo     func()
	status    chan int
}

// holdNext keeps the next matching request from the API server until it is released.
func (e *env) holdNext(match rig.Match) *heldRequest {
	released := make(chan struct{})
	held := &heldRequest{env: e, letGo: sync.OnceFunc(func() { close(released) }), status: make(chan int, 1)}
	e.T.Cleanup(held.letGo)
	held.injection = e.Proxy.Inject(rig.Fault{
		Match: match, Times: 1,
		Before: func(rig.Request) { <-released },
		After:  func(r rig.Request) { held.status <- r.Status },
	})
	return held
}

func (h *heldRequest) waitUntilSent() {
	h.env.T.Helper()
	h.env.WaitFor("the request to be sent", func() bool { return h.injection.Hits() == 1 })
}

// release passes the request on, and returns the API server's answer.
func (h *heldRequest) release() (status int) {
	h.env.T.Helper()
	h.letGo()
	h.env.WaitFor("the API server's answer", func() bool { return len(h.status) == 1 })
	return <-h.status
}

// A Token pod registers by itself, so GitHub's answer that it has no runner holds only until the pod starts.
func TestAPodThatStartsAJobWhileItsDeletionIsInFlightIsNotDeleted(t *testing.T) {
	e := start(t)
	e.Node.SetStartDelay(time.Hour)
	// With this hook in place of the operator's, a deletion kills the job.
	e.addPool("ci", "podTemplateSpec: {spec: {containers: [{name: runner, lifecycle: {preStop: {exec: {command: ['true']}}}}]}}")
	pod := e.WaitForPods("ci", 1)[0]
	e.WaitFor("the pod to wait on its node", func() bool { return e.Get(pod.Name, pod) && len(pod.Status.ContainerStatuses) > 0 })
	deletion := e.holdNext(rig.Match{Verb: "delete", Resource: "pods"})
	e.PatchSpec("ci", "suspend: true")
	deletion.waitUntilSent()

	e.Node.SetStartDelay(0)
	job := e.hold(1, "ci")[0]
	e.WaitFor("the pod to run", func() bool { return e.Get(pod.Name, pod) && pod.Status.Phase == corev1.PodRunning })
	same(e, "the answer to the deletion", http.StatusConflict, deletion.release())
	e.stays("ci", "the busy pod stays", func() bool { return e.podOfJob(job).DeletionTimestamp == nil })
	e.finish(job)
	e.settle("ci", 0)
}

func TestANewLeaderWithAStaleCacheCountsTheLastLeadersPods(t *testing.T) {
	e := start(t)
	var before corev1.PodList
	e.Must(e.Client.List(t.Context(), &before, client.InNamespace(e.Namespace)))
	// Pods that have not started have no registration by which the operator could learn of them.
	e.Node.SetStartDelay(time.Hour)
	e.addPool("ci", "{minRunners: 2, maxRunners: 2}")
	pods := e.WaitForPods("ci", 2)
	e.Must(e.Operator.Stop())

	stale := e.Proxy.Inject(rig.Fault{Match: rig.Match{Resource: "pods"}, StaleAt: before.ResourceVersion})
	e.Proxy.Reset()
	e.Must(e.Operator.Start(t.Context()))
	e.stays("ci", "no pod is created", func() bool { return len(e.Proxy.Requests(podCreates)) == 0 })

	stale.Remove()
	e.Proxy.DropWatches()
	e.Node.SetStartDelay(0)
	same(e, "pods", names(pods), names(e.settle("ci", 2)))
}

func TestACreateWithAnUnknownOutcomeCountsTowardMaxRunners(t *testing.T) {
	t.Parallel()
	for kind, field := range kinds {
		t.Run(kind, func(t *testing.T) {
			e := start(t)
			first := e.holdNext(podCreates)
			e.addPool("ci", field, "maxRunners: 1")
			first.waitUntilSent()
			e.Proxy.CutConnections()

			// Only a second try under the same name keeps the first from making a second pod.
			pod := e.settle("ci", 1)[0]
			same(e, "the answer to the late create", http.StatusConflict, first.release())
			e.keeps("ci", []*corev1.Pod{pod})
		})
	}
}

// With 128 calls to the API server in flight, the operator starts only one pod of a pool at a time.
func TestJITCallsThatHangDoNotCountAsLoadOnTheAPIServer(t *testing.T) {
	// A new pool starts two pods at once.
	const maxInFlight, hangingPools = 128, 70
	// The calls hang only until the operator's deadline, so nothing runs beside this test.
	e := prepare(t, rigtest.Options{Serial: true})
	token := e.GitHub.AddToken(fakegithub.TokenSpec{})
	e.putToken("hanging", token)
	e.GitHub.AddFault(fakegithub.Fault{Operation: fakegithub.OpGenerateJIT, Credential: token, Kind: fakegithub.Hang})
	for i := range hangingPools {
		e.addPool(fmt.Sprint("hanging-", i), tokenIn("hanging"), noPeriod, "{ephemeral: true, minRunners: 2, maxRunners: 2}")
	}
	apart := e.Namespace + "-apart"
	e.Must(e.AddNamespace(t.Context(), apart))
	healthy, creates := apart+"/healthy", rig.Match{Verb: "create", Resource: "pods", Namespace: apart}
	e.addPool(healthy, "{ephemeral: true, minRunners: 2, suspend: true}")
	e.StartOperator()
	e.WaitFor("the hanging pools' pods", func() bool { return len(e.Node.Records()) >= maxInFlight })
	e.HoldsUntil("the healthy pool is suspended", func() bool { return len(e.Proxy.Requests(creates)) == 0 }, e.Reconciled(healthy))

	first := e.holdNext(creates)
	e.PatchSpec(healthy, "suspend: false")
	first.waitUntilSent()
	timedOut := slices.ContainsFunc(e.Calls(fakegithub.OpGenerateJIT), func(r fakegithub.Request) bool { return r.Faulted })
	e.HoldsUntil("the first create is in flight", func() bool { return len(first.status) == 0 }, e.Reconciled(healthy))
	same(e, "the healthy pool's creates in flight", 2, len(e.Proxy.Requests(creates)))
	first.release()
	e.settle(healthy, 2)
	if timedOut {
		t.Skip("this machine is so slow that the JIT calls timed out before the healthy pool began, so nothing was shown")
	}
}

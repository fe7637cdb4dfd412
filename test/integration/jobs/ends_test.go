package jobs

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

// runFirstOfTwo has the job "first" succeed in a run that the returned job keeps going. Each new leader's first poll
// then reports both.
func (e env) runFirstOfTwo() (second int64) {
	e.T.Helper()
	spec := func(name string, hold bool) fakegithub.JobSpec {
		return fakegithub.JobSpec{Repository: rig.Repository, Labels: []string{"ci"}, Name: name, Hold: hold}
	}
	_, ids := e.GitHub.QueueRun(spec("first", false), spec("second", true))
	e.WaitForJobs(fakegithub.InProgress, ids[1])
	e.logged("ci", 1)
	return ids[1]
}

func TestALeaderThatStopsWhileTheAPIServerFailsLeavesNoJobToBeLoggedAgain(t *testing.T) {
	e := start(t)
	e.addPool("ci", queue)
	e.WaitForReady("ci", 1)
	outage := e.Proxy.Inject(rig.Fault{Match: rig.Match{Verb: "create", Resource: "configmaps"}, Refuse: http.StatusInternalServerError})
	second := e.runFirstOfTwo()

	// The outage outlasts the five seconds that other calls get.
	e.terminateUntil("leader election runnables")
	defer time.AfterFunc(6*time.Second, outage.Remove).Stop()
	e.WaitFor("the operator to exit", func() bool { return !e.Operator.Process().Running() })
	outage.Remove()
	e.Must(e.Operator.Start(t.Context()))
	e.HoldsUntil("it polls", func() bool { return true }, e.GitHubCalls(fakegithub.OpListJobs, 1))
	e.GitHub.ReleaseJob(second)
	e.assertJobs("the history", e.stored("ci", 2).Records, "first Succeeded", "second Succeeded")
	e.assertJobs("the log", e.logged("ci", 2), "first Succeeded", "second Succeeded")
}

func TestALeaderThatStopsWhileTheAPIServerFailsStoresTheRerunThatItOwes(t *testing.T) {
	e := start(t)
	e.addPool("ci", queue, "rerun: {}")
	job, pod := e.hold("ci", "build")
	outage := e.Proxy.Inject(rig.Fault{Match: rig.Match{Verb: "patch", Resource: "githubactionrunners/status"}, Refuse: http.StatusInternalServerError})
	e.ExpectKilled(job)
	e.Must(e.Node.Evict(t.Context(), pod))
	e.logged("ci", 1)

	e.terminateUntil("leader election runnables")
	defer time.AfterFunc(3*time.Second, outage.Remove).Stop()
	e.WaitFor("the operator to exit", func() bool { return !e.Operator.Process().Running() })
	if owed := e.Pool("ci").Status.Hints.Known().Reruns; len(owed) != 1 || owed[0].Runner != pod.Name {
		t.Errorf("the next leader finds the reruns %+v, want that of the job on %s", owed, pod.Name)
	}
}

func TestASlowStatusWriteDoesNotEraseTheRerunThatAStoppingLeaderOwes(t *testing.T) {
	e := start(t)
	e.addPool("ci", queue, "rerun: {}")
	job, pod := e.hold("ci", "build")
	var held, landed atomic.Bool
	slow, release := context.WithCancel(t.Context())
	defer release()
	e.Proxy.Inject(rig.Fault{
		Match: rig.Match{Verb: "patch", Resource: "githubactionrunners/status"}, Times: 1,
		Before: func(rig.Request) { held.Store(true); <-slow.Done() }, After: func(rig.Request) { landed.Store(true) },
	})
	e.PatchSpec("ci", "maxRunners: 7")
	e.WaitFor("a status write to be in flight", held.Load)
	e.ExpectKilled(job)
	e.Must(e.Node.Evict(t.Context(), pod))
	e.logged("ci", 1)

	e.terminateUntil("leader election runnables")
	defer time.AfterFunc(time.Second, release).Stop()
	e.WaitFor("the operator to exit, and that write to end", func() bool { return !e.Operator.Process().Running() && landed.Load() })
	if owed := e.Pool("ci").Status.Hints.Known().Reruns; len(owed) != 1 || owed[0].Runner != pod.Name {
		t.Errorf("the next leader finds the reruns %+v, want that of the job on %s", owed, pod.Name)
	}
}

func TestAPoolThatDrainsKeepsItsHistory(t *testing.T) {
	e := start(t)
	e.addPool("ci", scaleSet, "maxRunners: 3")
	e.run("ci", "before")
	e.stored("ci", 1)
	short, _ := e.hold("ci", "short")
	long, _ := e.hold("ci", "long")
	e.DeletePool("ci")
	e.WaitUntilObserved("ci")
	e.GitHub.ReleaseJob(short)
	e.logged("ci", 2)

	e.restart()
	e.assertJobs("the history", e.stored("ci", 1).Records, "before Succeeded", "short Succeeded")
	e.GitHub.ReleaseJob(long)
	e.assertJobs("the log", e.logged("ci", 3), "before Succeeded", "short Succeeded", "long Succeeded")
}

func TestAJobThatOutlivesItsPoolIsRecorded(t *testing.T) {
	e := start(t)
	e.addPool("ci", queue)
	job, _ := e.hold("ci", "build")
	e.DeletePool("ci", client.PropagationPolicy(metav1.DeletePropagationOrphan))
	e.assertJobs("the log", e.logged("ci", 1), "build Unknown")
	e.GitHub.ReleaseJob(job)
}

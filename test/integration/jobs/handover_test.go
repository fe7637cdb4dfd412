package jobs

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// startWithWebhooks gives the pool "ci" long-lived runners, whose short jobs only deliveries report.
func startWithWebhooks(t *testing.T) env {
	t.Helper()
	e := env{rigtest.New(t)}
	e.DeliverWebhooksTo(e.StartOperator(rig.OperatorOptions{WebhookSecret: rigtest.WebhookSecret}))
	e.addPool("ci", queue, "reconciliationPeriod: 1h")
	e.WaitForOnline(1)
	e.WaitUntilAvailable("ci")
	return e
}

// holdCalls makes the operator's calls on a resource wait until they are released.
func (e env) holdCalls(resource string) (release func()) {
	released := make(chan struct{})
	e.Proxy.Inject(rig.Fault{Match: rig.Match{Resource: resource}, Before: func(rig.Request) { <-released }})
	release = sync.OnceFunc(func() { close(released) })
	e.T.Cleanup(release)
	return release
}

// deliver queues a job, and waits until it has a status and GitHub has tried to deliver that.
func (e env) deliver(name string, status fakegithub.Status) int64 {
	e.T.Helper()
	job := e.GitHub.QueueJob(fakegithub.JobSpec{Repository: rig.Repository, Labels: []string{"ci"}, Name: name, Hold: true})
	if e.WaitForJobs(fakegithub.InProgress, job); status == fakegithub.Completed {
		e.GitHub.ReleaseJob(job)
		e.WaitForSuccess(job)
	}
	e.WaitFor("the deliveries to be answered", func() bool { return e.GitHub.Deliveries().Pending == 0 })
	return job
}

// terminateUntil tells the operator to stop, and waits until it has begun to stop the given kind of runnables.
func (e env) terminateUntil(kind string) {
	e.T.Helper()
	logged := len(e.Operator.Log())
	e.Operator.AllowExit()
	e.Operator.Process().Signal(syscall.SIGTERM)
	e.WaitFor("the operator to begin stopping", func() bool {
		return strings.Contains(e.Operator.Log()[logged:], "Stopping and waiting for "+kind)
	})
}

func TestALeaderThatStopsBeforeItsSourcesAreOpenAccountsForWhatItAccepted(t *testing.T) {
	e := startWithWebhooks(t)
	e.Must(e.Operator.Stop())
	release := e.holdCalls("secrets")
	e.Must(e.Operator.Start(t.Context()))
	e.deliver("short", fakegithub.Completed)
	running := e.GitHub.Job(e.deliver("long", fakegithub.InProgress))

	e.terminateUntil("non leader election runnables")
	release()
	e.WaitFor("the operator to exit", func() bool { return !e.Operator.Process().Running() })
	e.assertJobs("logged", e.logged("ci", 0), "short Succeeded")
	pod := &corev1.Pod{}
	if e.Get(running.RunnerName, pod); pod.Annotations[v1alpha1.AnnotationRunID] != fmt.Sprint(running.RunID) {
		t.Errorf("the pod does not name its job for the next leader: %v", pod.Annotations)
	}
	e.GitHub.ReleaseAll()
}

func TestALeaderThatHasClosedItsSourcesAcceptsNoDelivery(t *testing.T) {
	e := startWithWebhooks(t)
	// The operator stays until it has given up on its history.
	e.holdCalls("configmaps")
	e.deliver("before", fakegithub.Completed)
	e.terminateUntil("leader election runnables")

	before := e.GitHub.Deliveries()
	e.deliver("after", fakegithub.Completed)
	if after := e.GitHub.Deliveries(); after.Accepted != before.Accepted {
		t.Errorf("%d deliveries were accepted for no source", after.Accepted-before.Accepted)
	}
}

func TestALossAsksForARerunOnlyIfThePoolDoesNone(t *testing.T) {
	e := start(t)
	for pool, tt := range map[string]struct{ rerun, says string }{
		"listed":   {"rerun: {causes: [Crashed]}", "The pool reruns the job"},
		"unlisted": {"rerun: {causes: [Evicted]}", "Run the job again"},
	} {
		e.addPool(pool, scaleSet, tt.rerun)
		job, pod := e.hold(pool, "build")
		e.ExpectKilled(job)
		e.Must(e.Node.Crash(t.Context(), pod, 1))
		rigtest.AssertMentions(t, e.WaitForEvent(pool, v1alpha1.ReasonJobLost).Message, tt.says, "read the job's log")
	}
}

func TestALeaderWithNoWebhooksNamesARunningJobOnItsPodBeforeItStops(t *testing.T) {
	e := start(t)
	e.addPool("ci", queue)
	e.WaitForOnline(1)
	refused := e.Proxy.Inject(rig.Fault{Match: rig.Match{Verb: "patch", Resource: "pods"}, Refuse: http.StatusServiceUnavailable})
	job := e.GitHub.QueueJob(fakegithub.JobSpec{Repository: rig.Repository, Labels: []string{"ci"}, Hold: true})
	e.WaitFor("the pod's mark to fail", func() bool { return strings.Contains(e.Operator.Log(), "Could not set the busy label") })

	e.terminateUntil("non leader election runnables")
	refused.Remove()
	e.WaitFor("the operator to exit", func() bool { return !e.Operator.Process().Running() })
	pod := &corev1.Pod{}
	if e.Get(e.GitHub.Job(job).RunnerName, pod); pod.Labels[v1alpha1.LabelBusy] != "true" {
		t.Errorf("the next leader finds the labels %v", pod.Labels)
	}
}

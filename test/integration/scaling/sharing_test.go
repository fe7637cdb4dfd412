package scaling_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestWhereLabelsOverlapOnePoolGetsEachJob(t *testing.T) {
	forEach(t, []source{polling, webhooks}, func(t *testing.T, e *rigtest.Env, s source) {
		e.Node.SetStartDelay(never)
		e.Apply(s.pool("small", 3, "labels: [build]"))
		e.Apply(s.pool("large", 10, "labels: [build, large]"))
		e.WaitUntilAvailable("small", "large")

		// The pool with fewer labels goes first, and what it has no room for spills over.
		jobs := append(e.QueueJobs(5, "self-hosted", "build"), e.QueueJobs(1, "build", "large")...)
		e.WaitForPods("small", 3)
		e.WaitForPods("large", 3)
		e.HoldsUntil("no job has a second pod", func() bool { return podsMade(e) <= len(jobs) },
			s.heard(e), e.Reconciled("small"), e.Reconciled("large"))

		e.Node.SetStartDelay(0)
		e.WaitForSuccess(jobs...)
		if runner := e.GitHub.Job(jobs[5]).RunnerName; !strings.HasPrefix(runner, "large-") {
			t.Errorf("the job for a large runner ran on %s", runner)
		}
		waitUntilAsleep(e, "small")
		waitUntilAsleep(e, "large")
	})
}

func TestADeliveryToTheFollowerReachesTheLeader(t *testing.T) {
	e := rigtest.New(t)
	e.GitHub.Set(func(s *fakegithub.Settings) { s.SessionTimeout = never })
	replica := rig.OperatorOptions{LeaderElection: true, WebhookSecret: rigtest.WebhookSecret}
	leader := e.StartOperator(replica)
	e.Apply(webhooks.pool("hooked", 5))
	e.Apply(scaleSet.pool("ci", 5))
	e.WaitUntilAvailable("hooked", "ci")

	// StartOperator waits for /readyz, so both replicas are Ready.
	follower := e.StartOperator(replica)
	e.WaitFor("the follower to have read the lease", func() bool {
		return len(e.Proxy.Requests(rig.Match{Operator: follower.Name, Resource: "leases"})) > 1
	})
	e.GitHub.SetWebhook(fakegithub.Webhook{URL: rigtest.WebhookURL(follower), Secret: "another secret"})
	unheard := e.QueueJobs(1, "hooked")
	e.WaitFor("the ping and the job to be refused", func() bool { return e.GitHub.Deliveries().Failed == 2 })
	rigtest.AssertMentions(t, e.GitHub.Deliveries().LastFailure, "401")
	e.HoldsUntil("a wrongly signed delivery makes no pod", func() bool { return podsMade(e) == 0 }, e.Reconciled("hooked"))
	e.GitHub.CancelJob(unheard[0])
	e.WaitFor("its cancellation to be refused", func() bool { return e.GitHub.Deliveries().Failed == 3 })

	e.DeliverWebhooksTo(follower)
	e.WaitForSuccess(e.QueueJobs(2, "hooked")...)
	waitUntilAsleep(e, "hooked")
	if deliveries := e.GitHub.Deliveries(); deliveries.Failed > 3 {
		t.Errorf("signed deliveries failed: %+v", deliveries)
	}
	for _, write := range e.Proxy.Writes() {
		if write.Operator == follower.Name {
			t.Errorf("the follower wrote: %+v", write)
		}
	}

	// Sessions never time out here, so the scale set works only if the old leader closed its own.
	e.Must(leader.Stop())
	e.WaitForSuccess(append(e.QueueJobs(2, "ci"), e.QueueJobs(2, "hooked")...)...)
}

func TestTwoInstallsShareAnOrganizationWithoutTouchingEachOther(t *testing.T) {
	e := rigtest.New(t)
	east, west := e.Namespace, e.Namespace+"-west"
	e.Must(e.AddNamespace(t.Context(), west))
	watches := map[string]string{}
	for _, namespace := range []string{east, west} {
		operator := e.StartOperator(rig.OperatorOptions{Env: map[string]string{"WATCH_NAMESPACE": namespace}})
		watches[operator.Name] = namespace
		e.Apply(rigtest.Manifest(namespace+"/ci", "ephemeral: true", "minRunners: 2", "maxRunners: 5", "reconciliationPeriod: 1s",
			fmt.Sprintf("labels: [%s]", namespace)))
	}
	e.WaitUntilAvailable(east+"/ci", west+"/ci")

	// The western pool, of the same name, gets busy runners and an offline one, which a sweep would like best.
	e.Node.SetStartDelay(never)
	jobs := e.HoldJobs(2, west)
	e.WaitFor("a spare runner to be registered", func() bool { return e.GitHub.RunnerCounts().Registered == 5 })
	western := map[string]int64{}
	for _, pod := range e.Pods(west + "/ci") {
		runner, _ := e.GitHub.Runner(pod.Name)
		western[pod.Name] = runner.ID
	}

	e.DeletePool(east + "/ci")
	e.WaitFor("the eastern pool to go", func() bool { return !e.Get(east+"/ci", &v1alpha1.GithubActionRunner{}) })
	left := map[string]int64{}
	for _, runner := range e.GitHub.Runners() {
		left[runner.Name] = runner.ID
	}
	if !maps.Equal(left, western) {
		t.Errorf("registrations (-the western pool's +left):\n%s", cmp.Diff(western, left))
	}
	e.GitHub.ReleaseAll()
	e.WaitForSuccess(jobs...)
	for _, request := range e.Proxy.Requests(rig.Match{}) {
		if request.Resource != "" && request.Namespace != watches[request.Operator] {
			t.Errorf("the install for %s reached outside it: %+v", watches[request.Operator], request)
		}
	}
}

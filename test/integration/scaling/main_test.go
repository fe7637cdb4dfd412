// Package scaling_test shows, on the whole operator, that pools follow each source of demand.
package scaling_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestMain(m *testing.M) { rigtest.Main(m) }

const (
	webhookSecret = rigtest.WebhookSecret
	// never outlasts every test.
	never = time.Hour
)

// source is a way for a pool to hear of jobs.
type source struct {
	name, scaling string
	period        time.Duration
	delivers      bool
}

// Only the polling pool has a period that a test outlasts, so that the others cannot pass by polling.
var (
	scaleSet = source{name: "scale set", scaling: "scaleSet: {}", period: never}
	polling  = source{name: "polling", scaling: "queue: {repositories: [website]}", period: time.Second}
	webhooks = source{name: "webhooks", scaling: "queue: {}", period: never, delivers: true}

	everySource = []source{scaleSet, polling, webhooks}
)

// forEach runs a test for each source, with an operator that is ready for it.
func forEach(t *testing.T, sources []source, test func(*testing.T, *rigtest.Env, source)) {
	t.Parallel()
	for _, s := range sources {
		t.Run(s.name, func(t *testing.T) { test(t, s.start(t), s) })
	}
}

func (s source) start(t *testing.T) *rigtest.Env {
	t.Helper()
	return s.startWith(t, rigtest.Options{})
}

func (s source) startWith(t *testing.T, options rigtest.Options) *rigtest.Env {
	t.Helper()
	if !s.delivers {
		return rigtest.Start(t, options)
	}
	options.Operator.WebhookSecret = webhookSecret
	e := rigtest.Start(t, options)
	deliverTo(e, e.Operator)
	return e
}

// heard is evidence that a queue pool's source has been told of the jobs queued so far.
func (s source) heard(e *rigtest.Env) rig.Evidence {
	if s.delivers {
		return rig.Observed("every webhook to be delivered", func() bool { return e.GitHub.Deliveries().Pending == 0 })
	}
	// Each poll lists the runs of several statuses, and then the jobs of those that changed.
	return e.GitHubCalls(fakegithub.OpListRuns, 8)
}

func deliverTo(e *rigtest.Env, operator *rig.Operator) {
	e.GitHub.SetWebhook(fakegithub.Webhook{URL: webhookURL(operator), Secret: webhookSecret})
}

func webhookURL(operator *rig.Operator) string { return "http://" + operator.WebhookAddr + "/webhook" }

// pool returns the manifest of a pool that sleeps at zero and shrinks at once, with more lines of spec.
func (s source) pool(name string, maxRunners int, more ...string) string {
	return manifest(name, append(more,
		"ephemeral: true", "minRunners: 0", fmt.Sprint("maxRunners: ", maxRunners),
		fmt.Sprint("reconciliationPeriod: ", s.period), "scaling: {scaleDownDelay: 0s, "+s.scaling+"}")...)
}

// manifest returns a pool of the rig's organization. Its name may be namespace/name.
func manifest(name string, spec ...string) string {
	metadata := "name: " + name
	if namespace, name, found := strings.Cut(name, "/"); found {
		metadata = "namespace: " + namespace + ", name: " + name
	}
	return fmt.Sprintf(`
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata: {%s}
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  %s
`, metadata, strings.Join(spec, "\n  "))
}

// waitUntilAvailable waits until pools have heard from GitHub and serve jobs.
func waitUntilAvailable(e *rigtest.Env, pools ...string) {
	e.T.Helper()
	for _, name := range pools {
		e.WaitForPool(name, "Ready for its current spec", func(pool *v1alpha1.GithubActionRunner) bool {
			ready := rig.Condition(pool, v1alpha1.ConditionReady)
			return ready.Reason == string(v1alpha1.ReasonAvailable) && ready.ObservedGeneration == pool.Generation
		})
	}
}

func queueJobs(e *rigtest.Env, n int, labels ...string) []int64 {
	return e.GitHub.QueueJobs(n, fakegithub.JobSpec{Repository: rig.Repository, Labels: labels})
}

func waitForSuccess(e *rigtest.Env, jobs ...int64) {
	e.T.Helper()
	e.WaitForJobs(fakegithub.Completed, jobs...)
	for _, id := range jobs {
		if job := e.GitHub.Job(id); job.Outcome != fakegithub.Succeeded {
			e.T.Errorf("job %d on runner %q ended as %s", id, job.RunnerName, job.Outcome)
		}
	}
}

// waitUntilAsleep waits until a pool has no pod and GitHub no runner.
func waitUntilAsleep(e *rigtest.Env, pool string) {
	e.T.Helper()
	e.WaitFor("no runner to be registered", func() bool { return e.GitHub.RunnerCounts().Registered == 0 })
	e.WaitForPods(pool, 0)
}

// podsMade counts the pods that pools have ever had.
func podsMade(e *rigtest.Env) int { return len(e.Node.Records()) }

func podNames(pods []*corev1.Pod) []string {
	var names []string
	for _, pod := range pods {
		names = append(names, pod.Name)
	}
	slices.Sort(names)
	return names
}

func assertMentions(t *testing.T, message string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(message, part) {
			t.Errorf("%q is missing from: %s", part, message)
		}
	}
}

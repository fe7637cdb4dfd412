// Package scaling_test shows, on the whole operator, that pools follow each source of demand.
package scaling_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestMain(m *testing.M) { rigtest.Main(m) }

// never outlasts every test.
const never = time.Hour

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
	options.Operator.WebhookSecret = rigtest.WebhookSecret
	e := rigtest.Start(t, options)
	e.DeliverWebhooksTo(e.Operator)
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

// pool returns the manifest of a pool that sleeps at zero and shrinks at once, with more lines of spec.
func (s source) pool(name string, maxRunners int, more ...string) string {
	return rigtest.Manifest(name, append(more,
		"ephemeral: true", "minRunners: 0", fmt.Sprint("maxRunners: ", maxRunners),
		fmt.Sprint("reconciliationPeriod: ", s.period), "scaling: {scaleDownDelay: 0s, "+s.scaling+"}")...)
}

// waitUntilAsleep waits until a pool has no pod and GitHub no runner.
func waitUntilAsleep(e *rigtest.Env, pool string) {
	e.T.Helper()
	e.WaitFor("no runner to be registered", func() bool { return e.GitHub.RunnerCounts().Registered == 0 })
	e.WaitForPods(pool, 0)
}

// podsMade counts the pods that pools have ever had.
func podsMade(e *rigtest.Env) int { return len(e.Node.Records()) }

package reasons_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// reasonTimeout is the ten seconds that the operator's timers allow, and room for a loaded machine. A pool that waited for
// its period of a minute, or for a backoff of half of one, would take longer.
const reasonTimeout = 28 * time.Second

// cause is something that makes jobs wait.
type cause struct {
	name string
	// provoke acts on the healthy pool "ci", just before jobs are queued.
	provoke, fix step
	// scaleSet gives the pool a scale set instead of webhooks.
	scaleSet bool
	// jobs is 1 if not given.
	jobs int

	reason v1alpha1.Reason
	// phrases name what is wrong, and advice what to do.
	phrases []string
	advice  string
	// healthy is the verdict of health checks where the pool stays Ready.
	healthy *health
}

type step = func(*rigtest.Env)

func TestEachCauseIsNamedWithItsFixAndClearsOnceFixed(t *testing.T) {
	t.Parallel()
	for _, c := range slices.Concat(causesInTheSpec, causesInTheCluster, causesAtGitHub) {
		t.Run(c.name, func(t *testing.T) {
			e := startPool(t, c.scaleSet)

			provokedAt := time.Now()
			c.provoke(e)
			// A job that overtook the change would get a runner of the old spec.
			e.WaitUntilObserved("ci")
			jobs := e.HoldJobs(cmp.Or(c.jobs, 1), "ci")
			pool := waitForReason(e, c.reason, provokedAt)
			limited := rig.Condition(pool, v1alpha1.ConditionScalingLimited)
			if limited.Status != metav1.ConditionTrue {
				t.Errorf("ScalingLimited is %s", limited.Status)
			}
			rigtest.AssertMentions(t, limited.Message, append(c.phrases, c.advice)...)
			assertHealth(t, pool, *cmp.Or(c.healthy, &faulty))
			if got := reasonColumn(e); got != string(c.reason) {
				t.Errorf("the reason column shows %s", got)
			}
			if c.healthy == nil {
				rigtest.AssertMentions(t, e.WaitForEvent("ci", c.reason).Message, c.advice)
			}

			c.fix(e)
			waitForReason(e, v1alpha1.ReasonNotLimited, time.Now())
			e.WaitForJobs(fakegithub.InProgress, jobs...)
			e.WaitUntilAvailable("ci")
		})
	}
}

// startPool returns an Env in which the pool "ci" sleeps, with the default period, and hears of jobs at once.
func startPool(t *testing.T, scaleSet bool) *rigtest.Env {
	e := rigtest.Start(t, rigtest.Options{Operator: rig.OperatorOptions{WebhookSecret: rigtest.WebhookSecret}})
	source := "scaleSet"
	if !scaleSet {
		source = "queue"
		e.DeliverWebhooksTo(e.Operator)
	}
	e.Apply(manifest("ci", "ephemeral: true", "minRunners: 0", "scaling: {"+source+": {}}"))
	e.WaitUntilAvailable("ci")
	return e
}

func waitForReason(e *rigtest.Env, reason v1alpha1.Reason, began time.Time) *v1alpha1.GithubActionRunner {
	e.T.Helper()
	pool := e.WaitForPool("ci", "the reason "+string(reason), func(pool *v1alpha1.GithubActionRunner) bool {
		return rig.Condition(pool, v1alpha1.ConditionScalingLimited).Reason == string(reason) || time.Since(began) > reasonTimeout
	})
	if got := rig.Condition(pool, v1alpha1.ConditionScalingLimited).Reason; got != string(reason) {
		e.T.Fatalf("after %s the reason is %s, want %s\n%s", reasonTimeout, got, reason, e.Describe(e.T.Context()))
	}
	e.T.Logf("%s after %.1f s", reason, time.Since(began).Seconds())
	return pool
}

func reasonColumn(e *rigtest.Env) string {
	e.T.Helper()
	table, err := e.Kubectl("get", "gar", "ci")
	header, row, _ := strings.Cut(table, "\n")
	column := strings.Index(header, "REASON")
	if err != nil || column < 0 {
		e.T.Fatalf("kubectl get gar: %v\n%s", err, table)
	}
	reason, _, _ := strings.Cut(row[column:], " ")
	return reason
}

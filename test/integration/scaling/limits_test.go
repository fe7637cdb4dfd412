package scaling_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

const (
	pause = 6 * time.Second
	// inFlight is how long after a rate limit error a request that was sent before it may still arrive.
	inFlight = pause / 2
)

func TestABurstFinishesUnderRateLimitsAndObeysEachRefusal(t *testing.T) {
	e := webhooks.startWith(t, rigtest.Options{Options: rig.Options{Timeout: burstTimeout}})
	e.GitHub.Set(func(s *fakegithub.Settings) {
		s.RateLimit, s.Secondary = 5000, fakegithub.DocumentedSecondaryLimits()
		// The window shrinks from a minute, and its points to 60 registrations.
		s.Secondary.Points, s.Secondary.Window = 300, pause
	})
	e.Apply(webhooks.pool("ci", burst))
	e.WaitUntilAvailable("ci")

	jobs := e.QueueJobs(burst, "ci")
	// A slow machine stays under the limit, and must meet a rate limit error too.
	e.WaitFor("a job to end", func() bool { return e.GitHub.JobCounts().Succeeded > 0 })
	e.GitHub.AddFault(fakegithub.Fault{Kind: fakegithub.SecondaryLimit, Duration: pause, Count: 1})
	e.WaitForSuccess(jobs...)
	waitUntilAtRest(e, "ci")

	assertRateLimitsObeyed(e)
	assertFewSparePods(e, burst)
}

func TestNoRunnerIsRegisteredUntilARefusalHasRunOut(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		source
		limit fakegithub.Fault
	}{
		"primary limit":            {webhooks, fakegithub.Fault{Operation: fakegithub.OpGenerateJIT, Kind: fakegithub.PrimaryLimit}},
		"secondary limit with 429": {webhooks, fakegithub.Fault{Operation: fakegithub.OpGenerateJIT, Kind: fakegithub.SecondaryLimit, Status: 429}},
		"scale set":                {scaleSet, fakegithub.Fault{Operation: fakegithub.OpScaleSetJIT, Kind: fakegithub.SecondaryLimit, Status: 429}},
	} {
		t.Run(name, func(t *testing.T) {
			e := tt.start(t)
			e.Apply(tt.pool("ci", 5))
			e.WaitUntilAvailable("ci")
			tt.limit.Duration, tt.limit.Count = pause, 1
			e.GitHub.AddFault(tt.limit)

			// With one job, no other registration is in flight when the error comes.
			e.WaitForSuccess(e.QueueJobs(1, "ci")...)
			var tries []fakegithub.Request
			for _, request := range e.GitHub.Requests() {
				if request.Operation == tt.limit.Operation {
					tries = append(tries, request)
				}
			}
			if len(tries) != 2 || tries[1].Time.Before(tries[0].RetryAt) {
				t.Errorf("want a rate limit error, and one more try after its end; got %+v", tries)
			}
		})
	}
}

func assertRateLimitsObeyed(e *rigtest.Env) {
	e.T.Helper()
	requests, limited := e.GitHub.Requests(), 0
	for _, refused := range requests {
		if !refused.RateLimited {
			continue
		}
		limited++
		for _, request := range requests {
			if waited := request.Time.Sub(refused.Time); waited > inFlight && request.Time.Before(refused.RetryAt) {
				e.T.Fatalf("%s came %s into a pause of %s", request.Operation, waited, refused.RetryAt.Sub(refused.Time))
			}
		}
	}
	e.T.Logf("%d of %d requests were refused", limited, len(requests))
	if limited == 0 {
		e.T.Error("GitHub refused nothing")
	}
}

func TestOnALowRateLimitPollingYieldsToStartingAndRemovingRunners(t *testing.T) {
	e := webhooks.start(t)
	e.GitHub.Set(func(s *fakegithub.Settings) { s.RateLimit = 50_000 })
	s := webhooks
	s.period = time.Second
	e.Apply(s.pool("ci", 5))
	e.WaitUntilAvailable("ci")
	e.GitHub.SetRemaining(e.Token, 4900)
	e.WaitForCondition("ci", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonRateBudgetLow)

	e.Node.SetStartDelay(never)
	jobs := e.QueueJobs(3, "ci")
	e.WaitFor("3 runners to be registered", func() bool { return e.GitHub.RunnerCounts().Registered == 3 })
	e.GitHub.ResetRequests()
	e.GitHub.CancelJob(jobs[0])
	e.WaitForPods("ci", 2)
	e.Node.SetStartDelay(0)
	e.WaitForSuccess(jobs[1:]...)
	waitUntilAsleep(e, "ci")

	if calls := e.GitHub.Counts().ByOperation; calls[fakegithub.OpListRuns]+calls[fakegithub.OpListJobs] > 0 {
		t.Errorf("the queue was polled on the last tenth of the rate limit: %v", calls)
	}
	if left, _ := e.Metrics().Sum("runner_operator_github_rate_remaining", nil); left < 4800 || left >= 4900 {
		t.Errorf("the metric says that %v requests remain, want a few under 4900", left)
	}
}

func TestALongListOfOfflineRunnersIsChargedOnce(t *testing.T) {
	e := rigtest.Start(t)
	const pages = 3
	for i := range pages * 100 {
		e.GitHub.AddRunner(fakegithub.RunnerSpec{Scope: fakegithub.Org("acme"), Name: fmt.Sprint("abandoned-", i)})
	}
	for _, name := range []string{"a", "b", "c"} {
		e.Apply(rigtest.Manifest(name, "minRunners: 0", "maxRunners: 1", "reconciliationPeriod: 1s", "scaling: {idleRunners: 0}"))
	}
	e.WaitUntilAvailable("a", "b", "c")
	// In a scope of this size, a lookup of a name that no runner has checks the credentials. Its first answer is charged too.
	const charged = pages + 1
	e.WaitFor("the list and a lookup", func() bool { return e.GitHub.Counts().QuotaSpent >= charged })
	waitForLists(e, 3)
	if counts := e.GitHub.Counts(); counts.QuotaSpent != charged {
		t.Errorf("%d requests were charged for a list of %d pages: %v", counts.QuotaSpent, pages, counts.ByOperation)
	}
}

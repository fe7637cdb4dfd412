package scaling_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// The pools poll every second rather than every minute. If those polls spend nothing, an hour costs what the start
// did, and at most as much again for the tokens that last an hour.
func TestTwentyIdlePoolsSpendUnderAHundredRequestsAnHour(t *testing.T) {
	forEach(t, []source{scaleSet, webhooks}, func(t *testing.T, e *rigtest.Env, s source) {
		const pools, polls = 20, 5
		e.GitHub.AddOrg("acme", "api", "docs", "infra")
		e.GitHub.Set(func(s *fakegithub.Settings) { s.RateLimit, s.PollTimeout = 5000, time.Second })
		s.period = time.Second
		var names []string
		for i := range pools {
			names = append(names, fmt.Sprint("pool-", i))
			e.Apply(s.pool(names[i], 5))
		}
		e.WaitUntilAvailable(names...)
		waitForLists(e, 2)
		start := e.GitHub.Counts()

		e.GitHub.ResetRequests()
		e.Proxy.Reset()
		began := time.Now()
		waitForLists(e, polls)
		rest, periods := e.GitHub.Counts(), int(time.Since(began)/s.period)+1

		hourly := 2*start.QuotaSpent + rest.QuotaSpent*60/polls
		t.Logf("the start spent %d, and %d periods at rest %d: at most %d an hour. At rest: %v",
			start.QuotaSpent, periods, rest.QuotaSpent, hourly, rest.ByOperation)
		if start.QuotaSpent == 0 || hourly >= 100 {
			t.Errorf("an hour would spend %d requests of the primary limit, want some, and under 100", hourly)
		}
		if lists := rest.ByOperation[fakegithub.OpListRunners]; lists > 2*periods {
			t.Errorf("the runners were listed %d times in %d periods: the pools do not share a list", lists, periods)
		}
		if writes := e.Proxy.Writes(); len(writes) > 0 || podsMade(e) > 0 {
			t.Errorf("idle pools made %d pods, and wrote %+v", podsMade(e), writes)
		}
	})
}

func waitForLists(e *rigtest.Env, n int) {
	e.T.Helper()
	lists := func() int { return e.GitHub.Counts().ByOperation[fakegithub.OpListRunners] }
	want := lists() + n
	e.WaitFor(fmt.Sprintf("%d more runner lists", n), func() bool { return lists() >= want })
}

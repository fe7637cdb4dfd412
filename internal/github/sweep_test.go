package github

import (
	"net/http"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// readForDeletion reads the whole list once more, as a deleted pool does.
func readForDeletion(t *testing.T, c *Client) {
	t.Helper()
	last := c.Listing().SweptAt
	c.RefreshWhole(last.Add(time.Nanosecond))
	eventually(t, "the whole list", func() bool { return c.Listing().SweptAt.After(last) })
}

func TestALowRateLimitHoldsUpNoListBeyondItsReset(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		f.Set(func(s *fakegithub.Settings) { s.RateLimit, s.RateLimitWindow = 330, 10*time.Minute })
		churn, c := f.addOthers(3000), f.open(acme)
		f.swept(c)
		for !c.RateLimit().Low() {
			churn()
			readForDeletion(t, c)
		}
		asked, reset := time.Now(), c.RateLimit().Reset
		c.RefreshWhole(asked)
		if time.Sleep(time.Minute); c.Listing().SweptAt.After(asked) {
			t.Error("the list is read although the limit is low")
		}
		if time.Sleep(time.Until(reset) + 5*time.Second); !c.Listing().SweptAt.After(asked) {
			t.Error("the list still waits after the limit was reset")
		}
	})
}

func TestASlowListDoesNotTakeThePlaceOfQuickerLookups(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		f.addOthers(4000)
		f.Set(func(s *fakegithub.Settings) { s.Latency = time.Second })
		large, small := f.open(acme), f.open(acme)
		f.swept(large)
		large.LookUp(lookupsOf("large-", 45))
		began := time.Now()
		if lookedUp(t, small, Lookup{Name: "starting", Urgent: true}); time.Since(began) > 3*time.Second {
			t.Errorf("another pool's starting runner waited %s", time.Since(began))
		}
	})
}

func TestTheListsOfDeletedPoolsDoNotPutOffTheSearchForOrphans(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		churn, c := f.addOthers(3000), f.open(acme)
		f.swept(c)
		for range 9 {
			churn()
			readForDeletion(t, c)
		}
		f.addRunner("orphan")
		time.Sleep(15 * time.Minute)
		c.Refresh(time.Now())
		eventually(t, "the orphan", func() bool { return c.Listing().Runners["orphan"].ID != 0 })
	})
}

func TestAListThatKeepsFailingNearItsEndDoesNotSpendTheRateLimit(t *testing.T) {
	failLastPage := func(w http.ResponseWriter, r *http.Request, github http.Handler) {
		if r.URL.Query().Get("page") == "30" {
			w.WriteHeader(http.StatusBadGateway)
		} else {
			github.ServeHTTP(w, r)
		}
	}
	onFakeClockAnswering(t, failLastPage, func(t *testing.T, f *fixture) {
		churn, c := f.addOthers(3000), f.open(acme)
		for range 120 {
			churn()
			c.RefreshWhole(time.Now())
			time.Sleep(5 * time.Second)
		}
		if spent := f.Counts().QuotaSpent; spent < 3*29 || spent > 10*29 || c.Listing().SweepProblem == nil {
			t.Errorf("ten minutes cost %d requests, and the problem is %v", spent, c.Listing().SweepProblem)
		}
	})
}

package github

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/memnet"
)

// addOthers registers other teams' runners, and returns a function that changes one on each page.
func (f *fixture) addOthers(n int) (churn func()) {
	var ids []int64
	for i := range n {
		ids = append(ids, f.addRunner(fmt.Sprint("theirs-", i)))
	}
	round := 0
	return func() {
		for i := 0; i < n; i += pageSize {
			f.SetOnline(ids[i+round%pageSize], round/pageSize%2 == 0)
		}
		round++
	}
}

// swept waits until the whole list of a large scope has been read, and resets the counts.
func (f *fixture) swept(c *Client) {
	f.t.Helper()
	c.Refresh(time.Now())
	eventually(f.t, "the first sweep", func() bool { return !c.Listing().SweptAt.IsZero() })
	refreshed(f.t, c)
	f.ResetRequests()
}

func lookedUp(t *testing.T, c *Client, wanted Lookup) (entry Entry) {
	t.Helper()
	time.Sleep(time.Millisecond)
	wanted.NotBefore = time.Now()
	c.LookUp([]Lookup{wanted})
	eventually(t, "the lookup of "+wanted.Name, func() bool {
		listing := c.Listing()
		entry = listing.Entry(wanted.Name)
		return !entry.At.Before(wanted.NotBefore)
	})
	return entry
}

func lookupsOf(prefix string, n int) (wanted []Lookup) {
	time.Sleep(time.Millisecond)
	for i := range n {
		wanted = append(wanted, Lookup{Name: fmt.Sprint(prefix, i), NotBefore: time.Now()})
	}
	return wanted
}

// onFakeClockAnswering is onFakeClock with a handler in front of GitHub.
func onFakeClockAnswering(t *testing.T, answer func(http.ResponseWriter, *http.Request, http.Handler), test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		var network memnet.Network
		f := newFixture(t, fakegithub.Options{Listener: network.Listen("127.0.0.1:8080"), Middleware: func(next http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { answer(w, r, next) })
		}})
		f.clients = NewClients(Options{Dial: network.Dial})
		test(t, f)
	})
}

func TestALargeScopeAnswersBeforeItsListIsRead(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		f.addOthers(5000)
		f.addRunner("ours")
		f.Set(func(s *fakegithub.Settings) { s.Latency = time.Second })
		c, began := f.open(acme), time.Now()
		listing := refreshed(t, c)
		if entry := lookedUp(t, c, Lookup{Name: "ours"}); !listing.Large || !entry.Found || time.Since(began) > 4*time.Second {
			t.Errorf("after %s the scope is large: %t, and our runner is %+v", time.Since(began), listing.Large, entry)
		}
		eventually(t, "the whole list", func() bool { return len(c.Listing().Runners) == 5001 })
		if took := c.Listing().Took; took < 51*time.Second {
			t.Errorf("the list is said to have taken %s", took)
		}
	})
}

func TestSweepsStayWithinTheirShareOfTheRateLimit(t *testing.T) {
	for others, hours := range map[int]int{3000: 1, 12_000: 2} {
		onFakeClock(t, func(t *testing.T, f *fixture) {
			churn, c := f.addOthers(others), f.open(acme)
			f.swept(c)
			for range 60 * hours {
				time.Sleep(time.Minute)
				churn()
				refreshed(t, c)
			}
			if spent := f.Counts().QuotaSpent; spent > 125*hours {
				t.Errorf("beside %d runners, %d hours cost %d requests", others, hours, spent)
			}
			if age := time.Since(c.Listing().SweptAt); age > time.Duration(hours)*time.Hour/2 {
				t.Errorf("beside %d runners, the whole list is %s old", others, age)
			}
		})
	}
}

func TestALookupIsChargedOnlyForAnUnexpectedAnswer(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		churn, c := f.addOthers(300), f.open(acme)
		f.swept(c)
		want := func(wanted Lookup, found, online bool, charged int) {
			t.Helper()
			churn()
			f.ResetRequests()
			if entry := lookedUp(t, c, wanted); entry.Found != found || entry.Online != online || f.Counts().QuotaSpent != charged {
				t.Errorf("got %+v for %d charged requests, want %d", entry, f.Counts().QuotaSpent, charged)
			}
		}
		first, second, third := f.addRunner("first"), f.addRunner("second"), f.addRunner("third")
		want(Lookup{Name: "first"}, true, false, 1)
		want(Lookup{Name: "first"}, true, false, 0)
		f.SetOnline(first, true)
		want(Lookup{Name: "first"}, true, true, 1)
		want(Lookup{Name: "second"}, true, false, 1)
		f.RemoveRunner(first)
		f.RemoveRunner(second)
		f.SetOnline(third, true)
		want(Lookup{Name: "first", LikelyGone: true}, false, false, 1)
		want(Lookup{Name: "second", LikelyGone: true}, false, false, 0)
		want(Lookup{Name: "third", LikelyGone: true}, true, true, 1)
	})
}

func TestManyLookupsBecomeOneSweepWhileThatIsAffordable(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		f.Set(func(s *fakegithub.Settings) { s.RateLimit = 5000 })
		churn, c := f.addOthers(3000), f.open(acme)
		f.swept(c)
		for round := range 20 {
			churn()
			c.LookUp(lookupsOf("ours-", 40))
			if time.Sleep(30 * time.Second); round == 0 && f.Counts().Total != 30 {
				t.Errorf("40 lookups beside 30 pages took %d requests", f.Counts().Total)
			}
			if listing := c.Listing(); time.Since(listing.Entry("ours-39").At) > 31*time.Second {
				t.Fatalf("round %d was not answered", round)
			}
		}
		if spent := f.Counts().QuotaSpent; spent > 40+125+60 {
			t.Errorf("ten minutes cost %d requests", spent)
		}
	})
}

func TestALargePoolsLookupsArePacedAndHoldUpNoOther(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		f.addOthers(300)
		large, small := f.open(acme), f.open(acme)
		f.swept(large)
		// With the whole list failing, nothing can take the lookups' place.
		f.AddFault(fakegithub.Fault{Count: 1, Status: http.StatusBadGateway})
		large.LookUp(lookupsOf("large-", 1000))
		time.Sleep(time.Minute)
		began := time.Now()
		lookedUp(t, small, Lookup{Name: "small"})
		if sent := f.Counts().Total; time.Since(began) > time.Second || sent < 300 || sent > 360 {
			t.Errorf("the small pool waited %s, and the first minute had %d requests", time.Since(began), sent)
		}
		large.LookUp(append(lookupsOf("large-", 1000), Lookup{Name: "starting", NotBefore: time.Now(), Urgent: true}))
		if time.Sleep(time.Second); large.Listing().Lookups["starting"].At.IsZero() {
			t.Error("an urgent lookup waits behind the others")
		}
		if listing := large.Listing(); listing.Problem != nil || listing.SweepProblem == nil {
			t.Errorf("a failed sweep gave the problems %v and %v", listing.Problem, listing.SweepProblem)
		}
	})
}

func TestALargeScopeReportsDeniedCredentialsUntilTheyWorkAgain(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		f.addOthers(300)
		c := f.open(acme)
		f.swept(c)
		f.AddFault(fakegithub.Fault{Status: http.StatusUnauthorized})
		c.LookUp(lookupsOf("ours-", 3))
		time.Sleep(time.Minute)
		wantProblem(t, c.Listing().Problem, v1alpha1.ReasonCredentialsRejected)
		if sent := f.Counts().Total; sent > 20 {
			t.Errorf("a minute of denials took %d requests", sent)
		}
		f.ClearFaults()
		eventually(t, "the lookups", func() bool { return len(c.Listing().Lookups) == 3 && c.Listing().Problem == nil })
	})
}

func TestAnHourOfDeniedListsCostsUnderAHundredRequests(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		c := f.open(acme)
		f.AddFault(fakegithub.Fault{Status: http.StatusForbidden})
		for range 3600 {
			c.Refresh(time.Now())
			time.Sleep(time.Second)
		}
		if sent := f.Counts().Total; sent < 60 || sent >= 100 {
			t.Errorf("it took %d", sent)
		}
	})
}

func TestAScaleSetsRunnersAreLookedUpAtTheService(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		f.addOthers(300)
		c, register := checkedSet(f, true)
		f.swept(c)
		id, inSet := register("ci-1", true), Lookup{Name: "ci-1", ServiceSuffices: true}
		f.ResetRequests()
		if entry := lookedUp(t, c, inSet); !entry.Online || entry.ID != id || f.Counts().QuotaSpent != 0 {
			t.Errorf("got %+v for %d charged requests", entry, f.Counts().QuotaSpent)
		}
		if entry := lookedUp(t, c, Lookup{Name: "ci-1"}); !entry.Online || entry.FromService {
			t.Errorf("where the REST API is needed, got %+v", entry)
		}
		time.Sleep(time.Second)
		c.RefreshWhole(time.Now())
		if time.Sleep(3 * time.Second); !c.Listing().Runners["ci-1"].Online {
			t.Error("a sweep shows the runner offline")
		}
		f.AddFault(fakegithub.Fault{Operation: fakegithub.OpGetAgent, Kind: fakegithub.Hang})
		if entry := lookedUp(t, c, inSet); !entry.Online || c.Listing().Problem != nil {
			t.Errorf("while the service hangs, got %+v and %v", entry, c.Listing().Problem)
		}
		f.ClearFaults()
		f.SetOnline(id, false)
		if time.Sleep(time.Minute); lookedUp(t, c, inSet).Online {
			t.Error("a runner that has gone offline is online")
		}
	})
}

func TestAServiceThatGivesNoStateLeavesTheLookupToTheRESTAPI(t *testing.T) {
	withoutBusy := func(w http.ResponseWriter, r *http.Request, github http.Handler) {
		if !r.URL.Query().Has("agentName") {
			github.ServeHTTP(w, r)
			return
		}
		reply := httptest.NewRecorder()
		github.ServeHTTP(reply, r)
		_, _ = w.Write(bytes.ReplaceAll(reply.Body.Bytes(), []byte(`"busy"`), []byte(`"other"`)))
	}
	onFakeClockAnswering(t, withoutBusy, func(t *testing.T, f *fixture) {
		f.addOthers(300)
		c, register := checkedSet(f, false)
		f.swept(c)
		f.SetBusy(register("ci-1", true), true)
		if entry := lookedUp(t, c, Lookup{Name: "ci-1", ServiceSuffices: true}); !entry.Busy {
			t.Errorf("got %+v", entry)
		}
	})
}

func TestAServerThatIgnoresTheNameFilterIsReadWhole(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		f.Set(func(s *fakegithub.Settings) { s.NameFilterIgnored = true })
		f.addOthers(300)
		c := f.open(acme)
		refreshed(t, c)
		time.Sleep(time.Second)
		f.addRunner("ours")
		c.LookUp(lookupsOf("ours", 1))
		eventually(t, "the scope to count as small", func() bool { return !c.Listing().Large })
		if listing := refreshed(t, c); listing.Large || !listing.Entry("ours").Found {
			t.Errorf("large: %t, with %d runners", listing.Large, len(listing.Runners))
		}
	})
}

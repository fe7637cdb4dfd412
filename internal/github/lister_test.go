package github

import (
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func sameMap(a, b map[string]Runner) bool {
	return reflect.ValueOf(a).Pointer() == reflect.ValueOf(b).Pointer()
}

func TestTwentyIdlePoolsShareOneListThatCostsNothing(t *testing.T) {
	f := newFixture(t)
	for i := range 150 {
		f.addRunner(fmt.Sprint("ci-", i))
	}
	var clients []*Client
	for i := range 20 {
		clients = append(clients, f.open(Scope{Owner: []string{"acme", "ACME"}[i%2]}))
	}
	first := refreshed(t, clients[0])
	pages := clients[0].shared.lister.pages
	now := time.Now()
	for _, client := range clients {
		client.Refresh(now)
		_, err := client.ScaleSets().Find(t.Context(), DefaultGroupID, "ci")
		check(t, err)
	}
	eventually(t, "the second list", func() bool { return clients[19].Listing().At.After(now) })
	second := clients[19].Listing()
	if len(second.Runners) != 150 || !sameMap(first.Runners, second.Runners) || pages[1] != clients[0].shared.lister.pages[1] {
		t.Error("an unchanged list was decoded or built again")
	}
	if gap := second.At.Sub(first.At); gap < 2*gapPerPage {
		t.Errorf("two pages were read again after %s", gap)
	}
	if counts := f.Counts(); counts.QuotaSpent > 4 || counts.NotModified != 2 || f.sent(fakegithub.OpSignIn) != 1 {
		t.Errorf("want two pages and one sign-in to be paid for, got %+v", counts)
	}
	f.addRunner("new")
	if third := refreshed(t, clients[3]); len(third.Runners) != 151 || len(first.Runners) != 150 {
		t.Errorf("the new list has %d runners, and the old one %d", len(third.Runners), len(first.Runners))
	}
}

func TestNothingIsSharedAcrossCredentials(t *testing.T) {
	f := newFixture(t)
	f.addRunner("ci-1")
	ours, theirs := f.open(acme), f.openAs(acme, Credentials{Token: "wrong"})
	refreshed(t, ours)
	if theirs.Listing().Runners != nil || theirs.RateLimit().Known || theirs.SharingKey() == ours.SharingKey() {
		t.Error("another credential sees what ours has read")
	}
	if f.open(acme).SharingKey() != ours.SharingKey() {
		t.Error("clients of one scope and credential have different keys")
	}
}

func TestThoseWhoAskAreNotifiedAndOthersOnlyByAChange(t *testing.T) {
	f := newFixture(t)
	var askerNotified, otherNotified atomic.Int32
	asker := f.openTarget(f.target(acme, Credentials{Token: f.token}), func() { askerNotified.Add(1) })
	defer asker.Clone(func() { otherNotified.Add(1) }).Close()
	for round, wantOthers := range []int32{1, 1, 2} {
		if round == 2 {
			f.addRunner("new")
		}
		asker.Refresh(time.Now().Add(time.Hour))
		eventually(t, "the read to end", func() bool { return askerNotified.Load() > int32(round) && goroutinesIn("(*lister).run") == 0 })
		if got := otherNotified.Load(); got != wantOthers {
			t.Errorf("after read %d the other client was notified %d times, want %d", round+1, got, wantOthers)
		}
	}
	asker.Refresh(asker.Listing().At)
	if goroutinesIn("(*lister).ask") > 0 || f.Counts().Total != 3 {
		t.Error("a list that was fresh enough was read again")
	}
}

func TestARequestMadeDuringAReadGetsAReadOfItsOwn(t *testing.T) {
	arrived, release := make(chan struct{}, 2), make(chan struct{})
	f := newFixtureAnswering(t, "/runners", func(w http.ResponseWriter, r *http.Request, github http.Handler) {
		arrived <- struct{}{}
		<-release
		github.ServeHTTP(w, r)
	})
	c := f.open(acme)
	c.Refresh(time.Now())
	<-arrived
	during := time.Now()
	c.Refresh(during)
	close(release)
	eventually(t, "the second read", func() bool { return c.Listing().At.After(during) })
}

func TestAFailedReadKeepsTheListAndNamesEachClientsOwnSecret(t *testing.T) {
	f := newFixture(t)
	f.addRunner("ci-1")
	target := f.target(acme, Credentials{Token: f.token})
	target.Origin = `the token in Secret "theirs"`
	theirs, ours := f.openTarget(target, nil), f.open(acme)
	good := refreshed(t, theirs)
	f.AddFault(fakegithub.Fault{Status: http.StatusUnauthorized, Count: 2})
	theirs.Refresh(time.Now())
	eventually(t, "the failure", func() bool { return ours.Listing().Problem != nil })
	failed := ours.Listing()
	wantProblem(t, failed.Problem, v1alpha1.ReasonCredentialsRejected, "the test's credentials")
	if strings.Contains(failed.Problem.Message, "theirs") || !failed.At.Equal(good.At) || !sameMap(failed.Runners, good.Runners) {
		t.Errorf("after a failure the listing is %+v", failed)
	}
	if healed := refreshed(t, ours); healed.Problem != nil || healed.At.Sub(good.At) < time.Second {
		t.Errorf("healed to %+v after %s", healed, healed.At.Sub(good.At))
	}
}

func TestTheLastCloseLeavesNothingRunning(t *testing.T) {
	f := newFixture(t)
	first := f.openAs(acme, asApp(f.AddApp("acme")))
	last := first.Clone(nil)
	first.Close()
	first.Close()
	refreshed(t, last)
	f.AddFault(fakegithub.Fault{Kind: fakegithub.Hang, Count: 1})
	last.Refresh(time.Now())
	eventually(t, "the read to hang", func() bool { return f.Counts().InFlight == 1 })
	check(t, listError(t, last))
	last.Close()
	nothingRuns := func() bool { return goroutinesIn("(*lister).run", "(*persistConn)") == 0 }
	eventually(t, "goroutines and connections to end", nothingRuns)
	if held := len(f.clients.accounts) + len(f.clients.transports) + len(f.clients.scopes); held > 0 {
		t.Errorf("%d things are still held", held)
	}
	check(t, listError(t, last))
	eventually(t, "a late call's connection to end", nothingRuns)
}

func TestOneDeniedListIsRetriedBeforeAnyPoolHearsOfIt(t *testing.T) {
	for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound} {
		onFakeClock(t, func(t *testing.T, f *fixture) {
			var c *Client
			c = f.openTarget(f.target(acme, Credentials{Token: f.token}), func() {
				if p := c.Listing().Problem; p != nil {
					t.Errorf("one %d gave %v", status, p)
				}
			})
			f.AddFault(fakegithub.Fault{Status: status, Count: 1})
			c.Refresh(time.Now())
			time.Sleep(2 * time.Second)
			if c.Listing().At.IsZero() {
				t.Errorf("after one %d there is no list", status)
			}
		})
	}
}

package github

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestANameThatKeepsFailingBacksOffAlone(t *testing.T) {
	var tries atomic.Int32
	var mended atomic.Bool
	failOneName := func(w http.ResponseWriter, r *http.Request, github http.Handler) {
		if r.URL.Query().Get("name") != "bad-0" || mended.Load() {
			github.ServeHTTP(w, r)
			return
		}
		tries.Add(1)
		w.WriteHeader(http.StatusInternalServerError)
	}
	onFakeClockAnswering(t, failOneName, func(t *testing.T, f *fixture) {
		f.addOthers(300)
		unlucky, other := f.open(acme), f.open(acme)
		f.swept(unlucky)
		unlucky.LookUp(lookupsOf("bad-", 1))
		problems := 0
		for range 1200 {
			if time.Sleep(500 * time.Millisecond); other.Listing().Problem != nil {
				problems++
			}
		}
		if problems > 0 || tries.Load() > 15 {
			t.Errorf("in ten minutes the name was tried %d times, and another pool saw a problem %d times", tries.Load(), problems)
		}
		began := time.Now()
		if lookedUp(t, other, Lookup{Name: "good"}); time.Since(began) > 500*time.Millisecond {
			t.Errorf("another name waited %s", time.Since(began))
		}
		mended.Store(true)
		if time.Sleep(6 * time.Minute); unlucky.Listing().Lookups["bad-0"].At.IsZero() {
			t.Error("the name is not tried again")
		}
	})
}

func TestProbesEndWhenOneAfterAFailureFindsTheNameFilterIgnored(t *testing.T) {
	var lookups atomic.Int32
	failOneName := func(w http.ResponseWriter, r *http.Request, github http.Handler) {
		name := r.URL.Query().Get("name")
		if name != "" {
			lookups.Add(1)
		}
		if name == "ours-0" {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		github.ServeHTTP(w, r)
	}
	onFakeClockAnswering(t, failOneName, func(t *testing.T, f *fixture) {
		f.Set(func(s *fakegithub.Settings) { s.NameFilterIgnored = true })
		f.addOthers(300)
		c := f.open(acme)
		refreshed(t, c)
		time.Sleep(time.Second)
		c.LookUp(lookupsOf("ours-", 1))
		eventually(t, "the scope to count as small", func() bool { return !c.Listing().Large })
		lookups.Store(0)
		if time.Sleep(time.Minute); lookups.Load() > 0 {
			t.Errorf("%d lookups followed in a minute", lookups.Load())
		}
	})
}

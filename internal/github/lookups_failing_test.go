package github

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"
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

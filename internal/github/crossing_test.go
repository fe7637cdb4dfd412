package github

import (
	"testing"
	"time"
)

func TestAScopeThatGrowsAndShrinksIsFollowed(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fixture) {
		f.addOthers(smallScopePages*pageSize - 1)
		f.addRunner("ours")
		c := f.open(acme)
		for round := range 2 {
			if listing := refreshed(t, c); listing.Large || !listing.Entry("ours").Found {
				t.Fatalf("round %d: with %d runners, the scope is large: %t", round, len(listing.Runners), listing.Large)
			}
			extra := f.addRunner("extra")
			time.Sleep(time.Second)
			if listing := refreshed(t, c); !listing.Large || !listing.Entry("ours").Found || !lookedUp(t, c, Lookup{Name: "extra"}).Found {
				t.Fatalf("round %d: with one runner more, the scope is large: %t, and ours is %+v", round, listing.Large, listing.Entry("ours"))
			}

			f.swept(c)
			f.RemoveRunner(extra)
			time.Sleep(10 * time.Minute)
			refreshed(t, c)
			eventually(t, "a sweep to find the scope small", func() bool { return !c.Listing().Large })
			if listing := c.Listing(); listing.Entry("extra").Found {
				t.Fatalf("round %d: a lookup outlasts the list that shows its runner gone", round)
			}
		}
	})
}

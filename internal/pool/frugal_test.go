package pool_test

import (
	"slices"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/runner"
)

func TestASpareIsLookedUpOnlyBetweenSlowPollsWhileTheSourceIsShortOfRequests(t *testing.T) {
	for name, tt := range map[string]struct {
		// pollEvery is zero for a source with requests to spare.
		pollEvery time.Duration
		rollsOut  bool
		from, to  time.Duration
	}{
		"with requests to spare":                {from: time.Second, to: 2 * time.Second},
		"between slow polls":                    {pollEvery: 30 * time.Second, from: 10 * time.Second, to: 10 * time.Second},
		"before its start would be called slow": {pollEvery: 5 * time.Second, from: 20 * time.Second, to: 29 * time.Second},
		"in a rollout":                          {pollEvery: 5 * time.Second, rollsOut: true, from: time.Second, to: 2 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			f := newPool(t, pool.Size{Min: 1, Max: 2}).inLargeScope()
			f.Settings.HasSource = true
			if tt.rollsOut {
				f.addRunner("old", jit, outdated)
			}
			f.addPod("spare", jit, func(p *runner.Pod) { p.Scheduled = f.now })
			f.answerLookups("spare")
			began := f.now
			for !f.looksUp("spare") && f.now.Sub(began) < time.Minute {
				if tt.pollEvery > 0 {
					f.Demand.StartLag, f.Demand.FrugalPollAt = 30*time.Second, began.Add(f.now.Sub(began).Truncate(tt.pollEvery))
				}
				f.decideAfter(250 * time.Millisecond)
			}
			if after := f.now.Sub(began); after < tt.from || after > tt.to {
				t.Errorf("it is looked up after %s, want %s to %s", after, tt.from, tt.to)
			}
		})
	}
}

func (f *fixture) looksUp(name string) bool {
	return slices.ContainsFunc(f.plan.Lookups, func(lookup github.Lookup) bool { return lookup.Name == name })
}

package pool_test

import (
	"slices"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// decideAfter plays a reconcile on the listing as the test has left it.
func (f *fixture) decideAfter(wait time.Duration) []runner.Action {
	f.now = f.now.Add(wait)
	f.Demand.At = f.now
	f.plan = pool.Decide(f.state.Observe(f.Observed, f.now), f.now)
	return f.state.Begin(f.plan, f.now)
}

func (f *fixture) inLargeScope() *fixture {
	f.Listing = github.Listing{Large: true, At: f.now, Lookups: map[string]github.Entry{}}
	return f
}

func (f *fixture) answerLookups(names ...string) {
	for _, name := range names {
		entry, found := f.runners[name]
		f.Listing.Lookups[name] = github.Entry{Runner: entry, Found: found, At: f.now}
	}
}

func (f *fixture) wantLookups(want ...string) {
	f.t.Helper()
	var got []string
	for _, lookup := range f.plan.Lookups {
		got = append(got, lookup.Name)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		f.t.Errorf("the pool looks up %q, want %q", got, want)
	}
}

func TestAListThatTakesLongStillLetsAPoolShrink(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.addRunner("a")
	f.addRunner("b")
	f.Settings.ScaleDownDelay = time.Hour
	f.Listing = github.Listing{At: f.now, Took: 40 * time.Second, Runners: f.runners}
	if actions := f.decideAfter(40 * time.Second); len(actions) != 1 || actions[0].Type != runner.Deregister {
		t.Errorf("the pool does %+v", actions)
	}
}

func TestAPoolSaysThatALowRateLimitKeepsItFromShrinking(t *testing.T) {
	f := newPool(t, pool.Size{Max: 2})
	f.addRunner("a")
	f.Settings.ScaleDownDelay = time.Minute
	f.Listing = github.Listing{At: f.now, Runners: f.runners, Slowed: problem.New(v1alpha1.ReasonRateBudgetLow, "slowed")}
	f.decideAfter(time.Second)
	f.wantLimit("")
	f.decideAfter(2 * time.Minute)
	f.wantLimit(v1alpha1.ReasonRateBudgetLow)
}

func TestALargeScopesPoolLooksUpOnlyWhatItsSourceDoesNotTell(t *testing.T) {
	f := newPool(t, pool.Size{Min: 3, Max: 3}).inLargeScope()
	f.Settings.HasSource = true
	f.addRunner("idle", jit)
	f.addRunner("named", jit, func(p *runner.Pod) { p.MarkedBusy = true })
	f.addPod("no-node", jit, func(p *runner.Pod) { p.Phase, p.Scheduled = runner.Pending, time.Time{} })
	f.Demand = demand.Demand{Running: 1, Jobs: map[string]demand.Job{"named": {ID: "1"}}}
	f.answerLookups("idle")
	f.decideAfter(50 * time.Second)
	f.wantLookups()
	f.decideAfter(10 * time.Second)
	if f.wantLookups("idle"); !f.plan.Lookups[0].ServiceSuffices || f.plan.ReadWholeList {
		t.Errorf("the plan is %+v", f.plan)
	}
}

func TestARolloutWaitsUntilEachRunnerHasBeenLookedUp(t *testing.T) {
	f := newPool(t, pool.Size{Min: 2, Max: 2}).inLargeScope()
	f.addRunner("a", outdated)
	f.addRunner("b", outdated)
	f.decideAfter(time.Second)
	f.answerLookups("a")
	if actions := f.decideAfter(time.Second); len(actions) > 0 {
		t.Errorf("with one runner unknown, the pool does %+v", actions)
	}
	f.answerLookups("b")
	if actions := f.decideAfter(time.Second); len(actions) != 1 {
		t.Errorf("the pool does %+v, want one runner to make way", actions)
	}
}

func TestTheServicesEntryLeavesTheVersionAlone(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1}).inLargeScope()
	f.Settings.HasSource, f.HintedVersion = true, "2.336.0"
	f.addRunner("a", jit)
	f.Listing.Lookups["a"] = github.Entry{Runner: f.runners["a"], Found: true, At: f.now, FromService: true}
	f.decideAfter(time.Second)
	f.decideAfter(5 * time.Second)
	if f.wantLookups("a"); f.plan.Summary.Version != "2.336.0" || f.plan.Lookups[0].ServiceSuffices {
		t.Errorf("the version is %q, and the pool looks up %+v", f.plan.Summary.Version, f.plan.Lookups)
	}
}

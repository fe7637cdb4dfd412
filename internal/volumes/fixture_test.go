package volumes_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/volumes"
)

var failure = problem.New(v1alpha1.ReasonCacheUnavailable, "It failed.")

// fixture plays a pool's volumes reconcile by reconcile, against claims that the test holds.
type fixture struct {
	volumes.Observed
	t       *testing.T
	now     time.Time
	store   *volumes.Store
	claims  []volumes.Volume
	holders []volumes.Holder

	// discarded holds the cause for which each volume was deleted.
	discarded map[string]volumes.Cause
	summary   *volumes.Summary
	planner   *volumes.Planner
}

func newCache(t *testing.T, maxVolumes int) *fixture {
	return &fixture{
		t: t, now: time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC), store: &volumes.Store{}, discarded: map[string]volumes.Cause{},
		Observed: volumes.Observed{
			Shape: "shape", MaxVolumes: maxVolumes, MaxAge: 168 * time.Hour, StartTimeout: 10 * time.Minute,
		},
	}
}

func volumeOf(runner string) string { return volumes.NameFor("ci-" + runner) }

func (f *fixture) claim(name string) *volumes.Volume {
	return &f.claims[slices.IndexFunc(f.claims, func(v volumes.Volume) bool { return v.Name == name })]
}

func (f *fixture) holder(runner string) *volumes.Holder {
	return &f.holders[slices.IndexFunc(f.holders, func(h volumes.Holder) bool { return h.Name == "ci-"+runner })]
}

// observe lets time pass, lists the claims unless that fails, and begins a decision.
func (f *fixture) observe(wait time.Duration) {
	f.now = f.now.Add(max(wait, time.Millisecond))
	if f.Listing.Problem == nil {
		f.Listing = volumes.Listing{At: f.now, Volumes: slices.Clone(f.claims)}
	}
	f.store.Observe(f.Observed, slices.Clone(f.holders), f.now)
	f.holders = slices.DeleteFunc(f.holders, func(h volumes.Holder) bool { return h.Stage == volumes.Gone })
	f.planner = f.store.Planner(f.now)
	f.summary = f.planner.Summary()
}

// act ends the decision, and deletes what it asks for.
func (f *fixture) act() {
	plan := f.planner.Plan()
	f.store.Begin(plan)
	for _, discard := range plan.Discards {
		f.discarded[discard.Volume.Name] = discard.Cause
		f.claims = slices.DeleteFunc(f.claims, func(v volumes.Volume) bool { return v.Name == discard.Volume.Name })
		f.store.FinishDiscard(discard, volumes.Outcome{}, f.now)
	}
}

func (f *fixture) after(wait time.Duration) {
	f.observe(wait)
	f.act()
}

// ask plays a reconcile that wants a pod, and returns its lease. It returns false if the pod has to wait.
func (f *fixture) ask(runner string) (volumes.Lease, bool) {
	f.observe(0)
	lease, ready := f.planner.Lease()
	if f.act(); ready {
		f.store.BeginLease(&lease, "ci-"+runner, f.now)
		f.holders = append(f.holders, volumes.Holder{Name: "ci-" + runner, FirstSeen: f.now})
	}
	return lease, ready
}

// create asks for a pod, which must get the wanted volume: "fresh", "empty", "wait", or the one made for a runner.
func (f *fixture) create(runner, want string) {
	f.t.Helper()
	lease, ready := f.ask(runner)
	got := string(lease.Kind)
	if !ready {
		got = "wait"
	} else if lease.Kind == volumes.Reuse {
		got = strings.TrimPrefix(lease.Volume.Name, volumeOf(""))
	}
	if got != want {
		f.t.Fatalf("pod %s gets %q, want %q", runner, got, want)
	}
	if ready {
		f.grant(runner, lease, volumes.Created)
	}
}

// grant lets the write of a lease succeed.
func (f *fixture) grant(runner string, lease volumes.Lease, pod volumes.Creation) {
	var outcome volumes.Outcome
	if lease.Kind == volumes.Fresh {
		f.claims = append(f.claims, lease.Volume)
	}
	if lease.Kind != volumes.Empty {
		claim := f.claim(lease.Volume.Name)
		claim.Holder, claim.Revision = "ci-"+runner, claim.Revision+1
		outcome.Volume, f.holder(runner).Mount.Claim = new(*claim), claim.Name
	}
	if pod == volumes.NotCreated {
		*f.holder(runner) = volumes.Holder{Name: "ci-" + runner, Stage: volumes.Gone}
	}
	f.store.FinishLease(lease, "ci-"+runner, outcome, pod, f.now)
}

// run creates a pod, and brings its runner online.
func (f *fixture) run(runner, want string) {
	f.t.Helper()
	f.create(runner, want)
	f.comeOnline(runner)
}

func (f *fixture) comeOnline(runner string) {
	h := f.holder(runner)
	h.Stage, h.CameOnline, h.Mount.Mounted, h.Mount.Used = volumes.Running, true, true, true
	if h.Mount.Claim != "" {
		f.claim(h.Mount.Claim).Bound = true
	}
	f.after(time.Second)
}

// stop has pods stop in good order and go, one after another.
func (f *fixture) stop(runners ...string) {
	for _, runner := range runners {
		h := f.holder(runner)
		h.Stage, h.Mount.Stopped = volumes.Gone, true
		f.after(time.Second)
	}
}

// warm leaves a free volume for each runner, the last most recently used.
func (f *fixture) warm(runners ...string) {
	for _, runner := range runners {
		f.run(runner, "fresh")
	}
	f.stop(runners...)
}

func (f *fixture) restart(hinted []volumes.Release) {
	f.store, f.Hinted = &volumes.Store{}, hinted
}

func (f *fixture) wantDiscarded(runner string, want volumes.Cause) {
	f.t.Helper()
	if got := f.discarded[volumeOf(runner)]; got != want {
		f.t.Fatalf("the volume of %s was discarded for %q, want %q", runner, got, want)
	}
}

func (f *fixture) wantVerdict(runner string, want volumes.Verdict) {
	f.t.Helper()
	if got := f.planner.VerdictOn("ci-" + runner); got != want {
		f.t.Fatalf("the verdict on %s is %d, want %d", runner, got, want)
	}
}

// wantProblem checks that the summary's problem has a phrase or, for "", that there is none.
func (f *fixture) wantProblem(phrase string) {
	f.t.Helper()
	if got := f.summary.Problem; (got == nil) != (phrase == "") || got != nil && !strings.Contains(got.Error(), phrase) {
		f.t.Fatalf("the problem is %v, want %q", got, phrase)
	}
}

// givesUpAfter checks that a pod is replaced after exactly this long, and then removes it.
func (f *fixture) givesUpAfter(runner string, timeout time.Duration) {
	f.t.Helper()
	f.after(0)
	f.after(timeout - time.Second)
	f.wantVerdict(runner, volumes.Keep)
	f.after(time.Second)
	f.wantVerdict(runner, volumes.CannotStart)
	f.stop(runner)
}

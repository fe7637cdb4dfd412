package pool_test

import (
	"slices"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/volumes"
)

// cache gives the pool a cache whose claims have been listed.
func (f *fixture) cache(claims ...volumes.Volume) {
	f.Settings.CacheMaxAge = time.Hour
	f.Cache = volumes.Observed{Shape: "shape", Listing: volumes.Listing{At: f.now, Volumes: claims}}
}

func claimOf(runnerName string, created time.Time) volumes.Volume {
	return volumes.Volume{Name: volumes.NameFor(runnerName), Revision: 1, Shape: "shape", Holder: runnerName, Created: created, Bound: true}
}

func mounting(p *runner.Pod) {
	p.Cache = volumes.Mount{Claim: volumes.NameFor(p.Name), Mounted: true, Used: true}
}

func TestIdleRunnersWithOldVolumesAreReplacedOneAtATime(t *testing.T) {
	f := newPool(t, pool.Size{Min: 3, Max: 3})
	for _, name := range []string{"a", "b", "c"} {
		f.addRunner(name, mounting)
	}
	f.cache(claimOf("a", f.now.Add(time.Minute)), claimOf("b", f.now), claimOf("c", f.now))
	f.expect(59 * time.Minute)
	f.expect(time.Minute, "deregister b")
	f.expect(time.Second)
}

func TestARunnerWithAClearedVolumeGoesEvenWhileARolloutWaitsForItsTrial(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 2})
	f.addRunner("a", mounting, outdated)
	f.setBusy("a", true)
	cleared := claimOf("a", f.now)
	cleared.Cleared = true
	f.cache(cleared)
	for range 3 {
		actions := f.after(time.Second)
		if slices.ContainsFunc(actions, func(a runner.Action) bool { return a.Type == runner.Deregister && a.Reason == runner.VolumeRetired }) {
			return
		}
		f.answer(slices.DeleteFunc(actions, func(a runner.Action) bool { return a.Runner != "a" }), runner.Result{})
	}
	t.Error("the pool never asks GitHub to remove the runner")
}

func TestAProbeOfTheFirstChoiceGetsNoVolume(t *testing.T) {
	n := withFallback(t, pool.Size{Max: 3})
	n.fallBack(1)
	n.cache()
	n.within(2*time.Hour, "the probe is renewed", func() bool {
		return slices.ContainsFunc(n.created, func(a runner.Action) bool { return a.Rule == "fallback-probe" })
	})
	if probe := n.created[len(n.created)-1]; probe.Lease.Kind != volumes.Empty {
		t.Errorf("the probe is %+v", probe)
	}
}

func TestTheSecondTryOfACreateGetsNoVolumeBecauseTheFirstPodMayHaveBeenKilledOnIt(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	f.cache()
	first := f.expect(0, "create")
	f.answer(first, runner.Result{Problem: failure, Ambiguous: true, Lease: volumes.Outcome{Volume: new(claimOf(first[0].Runner, f.now))}})
	if second := f.expect(2*time.Second, "create "+first[0].Runner)[0]; second.Lease != (volumes.Lease{}) {
		t.Errorf("the second try gets %+v", second.Lease)
	}
}

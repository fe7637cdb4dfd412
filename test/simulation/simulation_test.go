package simulation

import (
	"flag"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var (
	histories = flag.Uint64("histories", 3000, "how many histories to run")
	steps     = flag.Int("steps", 40, "how many steps of a broken history to show")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first")
)

func describe(h History, breach *Breach, bug Bug) string {
	h = Shrink(h, breach.Promise, bug)
	return string(breach.Promise) + "\n" + h.String() + "It ends:\n" + strings.Join(Trace(h, bug, *steps), "\n")
}

func TestEveryHistoryKeepsThePromises(t *testing.T) {
	var next, jobs, broken atomic.Uint64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for n := next.Add(1); n <= *histories; n = next.Add(1) {
				h := NewHistory(*firstSeed + n - 1)
				result := Run(h, NoBug)
				jobs.Add(uint64(result.Jobs))
				if result.Breach != nil && broken.Add(1) <= 3 {
					t.Errorf("broken: %s", describe(h, result.Breach, NoBug))
				} else if result.Breach != nil {
					t.Errorf("seed %d: %.150s", h.Seed, result.Breach.How)
				}
			}
		})
	}
	workers.Wait()
	t.Logf("%d histories, %d jobs, %d broken", *histories, jobs.Load(), broken.Load())
}

func TestRareHistoriesKeepThePromises(t *testing.T) {
	for _, seed := range []uint64{
		3388, 4413, 4886, 5753, 6870, 8209, 8568, 13072, 15003, 15669, 15731, 16281, 21438, 29505, 30506, 33735, 39963,
		43370, 43373, 43797, 49076, 55484, 55509, 57995, 60540, 63348, 66861, 67642, 72936, 75104, 83458, 89258, 96895,
	} {
		for _, scope := range []Scope{{}, NewHistory(seed).Scope, {SweepTakes: 40 * time.Second, Pages: 30}} {
			h := NewHistory(seed).withoutCrossings()
			h.Scope = scope
			if breach := Run(h, NoBug).Breach; breach != nil {
				t.Errorf("seed %d in the scope %+v: %.150s", seed, scope, breach.How)
			}
		}
	}
}

func TestASeedFixesTheWholeHistory(t *testing.T) {
	for seed := range uint64(50) {
		h := NewHistory(seed)
		if first, second := Trace(h, NoBug, 10000), Trace(h, NoBug, 10000); !slices.Equal(first, second) {
			t.Errorf("seed %d gave two different runs", seed)
		}
	}
}

func TestEachCheckCatchesAnOperatorThatIsBrokenOnPurpose(t *testing.T) {
	for bug, promise := range map[Bug]Promise{
		DeleteFirst:          KillsNoJob,
		IgnoreRefusal:        KillsNoJob,
		ForgetPendingCreates: KeepsMaxRunners,
		TrustLostWrites:      KeepsMaxRunners,
		TrustCacheAtStart:    KeepsMaxRunners,
		SkipSweeps:           LeavesNothing,
		SkipLookups:          SaysWhy,
		MissGrowth:           SaysWhy,
		SkipPodless:          LeavesNothing,
		TrustDeadlines:       KeepsMaxRunners,
		BlameMaxRunners:      SaysWhy,
		HideLostJobs:         ReportsTruly,
		IgnoreSession:        TakesOnlyItsOwn,
		SkipCordon:           TakesOnlyItsOwn,
		SayNothing:           SaysWhy,
		StallOnDeadNode:      Settles,
		KeepSpares:           Settles,
		TrustEveryExit:       SharesNoVolume,
		HideVolumes:          BoundsVolumes,
		AbandonVolumes:       LeavesNothing,
		WaitForAnyClaim:      Settles,
		NeverFallBack:        FallsBack,
		DeleteBoundPods:      FallsBack,
		NeverYield:           Yields,
		NeverReopen:          Yields,
		ForgetProvenSpec:     ServesFromProvenSpec,
	} {
		t.Run(string(bug), func(t *testing.T) {
			for seed := range uint64(5000) {
				h := NewHistory(seed)
				breach := Run(h, bug).Breach
				if breach != nil && breach.Promise == promise && len(h.Events) > 8 && len(Shrink(h, promise, bug).Events) <= 8 {
					return
				}
			}
			t.Errorf("no long history broke %q and shrank to a short one", promise)
		})
	}
}

package volumes_test

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/internal/volumes"
)

func TestTheMostRecentlyUsedVolumeGoesFirst(t *testing.T) {
	f := newCache(t, 4)
	f.warm("b", "a", "c")
	f.run("1", "c")
	f.run("2", "a")
	f.run("3", "b")
	f.run("4", "fresh")
	if got := f.summary; got.InUse != 4 || got.Starts[volumes.WarmStart] != 3 || got.Starts[volumes.FreshStart] != 4 {
		t.Errorf("the summary is %+v", got)
	}
}

func TestAPodWaitsBrieflyForAVolumeThatIsAboutToBeFree(t *testing.T) {
	f := newCache(t, 4)
	f.run("a", "fresh")
	f.holder("a").Stage = volumes.Finishing
	f.create("b", "wait")
	f.stop("a")
	f.run("b", "a")

	f.holder("b").Stage = volumes.Finishing
	f.create("c", "wait")
	f.now = f.now.Add(10 * time.Second)
	f.create("c", "fresh")
	f.create("d", "fresh")
}

func TestAVolumeIsDiscardedUnlessItsHolderStoppedInGoodOrder(t *testing.T) {
	for name, end := range map[string]func(*volumes.Holder){
		"the pod vanished":       func(h *volumes.Holder) { h.Stage = volumes.Gone },
		"a job died with it":     func(h *volumes.Holder) { h.Stage, h.Mount.Stopped, h.LostJob = volumes.Gone, true, true },
		"its node does not stop": func(h *volumes.Holder) { h.Stage = volumes.Abandoned },
	} {
		t.Run(name, func(t *testing.T) {
			f := newCache(t, 1)
			f.run("a", "fresh")
			end(f.holder("a"))
			// The deletion must come first, or the pool would have two volumes.
			f.create("b", "wait")
			f.wantDiscarded("a", volumes.Killed)
			f.create("b", "fresh")
		})
	}
}

func TestARestartKeepsOnlyTheVolumesThatAreHeldOrVouchedFor(t *testing.T) {
	f := newCache(t, 4)
	f.warm("free", "used")
	f.run("held", "used")
	f.run("taken", "free")
	stale := []volumes.Release{{Runner: "ci-free", LastUsed: f.now}}
	f.run("idle", "fresh")
	f.stop("idle")

	// The pod "taken" goes while no operator runs, and the hints still vouch for its volume's earlier holder.
	f.holders = f.holders[:1]
	f.restart(append(stale, f.summary.Releases...))
	f.after(time.Second)
	f.wantDiscarded("free", volumes.Unaccounted)
	f.wantDiscarded("used", "")
	f.create("next", "idle")
}

func TestAVolumeThatAPodMountsIsNotFreeWhateverTheClaimSays(t *testing.T) {
	f := newCache(t, 2)
	f.warm("a")
	hinted := f.summary.Releases
	f.run("b", "a")
	f.claim(volumeOf("a")).Holder = "ci-a"
	f.restart(hinted)
	f.create("c", "fresh")
	f.wantDiscarded("a", "")
}

func TestAListFromBeforeALeaseDoesNotFreeTheVolume(t *testing.T) {
	f := newCache(t, 2)
	f.warm("a")
	lease, _ := f.ask("b")
	old := volumes.Listing{At: f.now.Add(time.Millisecond), Volumes: []volumes.Volume{f.claims[0]}, Problem: failure}
	f.now = f.now.Add(time.Second)
	f.grant("b", lease, volumes.Created)
	f.holder("b").Mount.Claim, f.Listing = "", old
	f.create("c", "fresh")
}

func TestAVolumeOutlivesARefusedPodButNotAnUnansweredOne(t *testing.T) {
	f := newCache(t, 2)
	f.warm("a")
	lease, _ := f.ask("refused")
	f.grant("refused", lease, volumes.NotCreated)

	if lease, _ = f.ask("b"); lease.Volume.Name != volumeOf("a") {
		t.Fatalf("the lease is %+v", lease)
	}
	f.grant("b", lease, volumes.MaybeCreated)
	f.after(time.Second)
	f.comeOnline("b")
	f.wantDiscarded("a", "")
	f.stop("b")
	f.wantDiscarded("a", volumes.Unaccounted)
}

func TestAClaimWhoseCreateGotNoAnswerCountsUntilItCannotAppear(t *testing.T) {
	f := newCache(t, 1)
	lease, _ := f.ask("a")
	f.store.FinishLease(lease, "ci-a", volumes.Outcome{Problem: failure, Ambiguous: true}, volumes.Created, f.now)
	f.after(49 * time.Second)
	f.wantProblem("It failed. Pods start with an empty cache")
	f.create("b", "empty")
	f.after(2 * time.Second)
	f.create("c", "fresh")
	f.after(0)
	f.wantProblem("")
}

func TestAClaimThatAppearsAfterItsPodStartedWithoutItIsDiscarded(t *testing.T) {
	f := newCache(t, 1)
	lease, _ := f.ask("a")
	f.store.FinishLease(lease, "ci-a", volumes.Outcome{Problem: failure, Ambiguous: true}, volumes.Created, f.now)
	lease.Volume.Revision = 1
	f.claims = append(f.claims, lease.Volume)
	f.comeOnline("a")
	f.wantDiscarded("a", volumes.Unaccounted)
}

func TestAPinnedPodIsReplacedByOneThatTriesNoOtherOldVolume(t *testing.T) {
	f := newCache(t, 3)
	f.warm("a", "b")
	f.create("pinned", "b")
	h := f.holder("pinned")
	h.Stage, h.Mount.Blamed = volumes.Unschedulable, true
	f.givesUpAfter("pinned", 15*time.Second)
	f.wantDiscarded("b", volumes.Pinned)
	f.wantProblem("tied its pod")

	f.run("c", "fresh")
	f.stop("c")
	f.run("d", "c")
	f.after(2 * time.Minute)
	f.wantProblem("")
	f.create("e", "a")
}

func TestAFullClusterCostsNoVolume(t *testing.T) {
	f := newCache(t, 2)
	f.warm("a")
	f.create("waiting", "a")
	f.holder("waiting").Stage = volumes.Unschedulable
	f.givesUpAfter("waiting", 150*time.Second)
	f.wantDiscarded("a", "")

	// A claim that is not bound ties its pod to no node.
	f.create("next", "fresh")
	f.holder("next").Stage = volumes.Unschedulable
	f.after(0)
	f.after(time.Hour)
	f.wantVerdict("next", volumes.Keep)
	f.create("last", "a")
}

func TestPodsStartEmptyWhileNewVolumesFailAndOneAtATimeTriesAgain(t *testing.T) {
	for cause, tt := range map[volumes.Cause]struct {
		holdUp  func(*volumes.Holder, *volumes.Volume)
		timeout time.Duration
	}{
		volumes.Unbound: {func(h *volumes.Holder, v *volumes.Volume) { h.Stage, v.Provisioning = volumes.Scheduling, true }, time.Minute},
		volumes.Pinned: {func(h *volumes.Holder, v *volumes.Volume) {
			h.Stage, h.Mount.Blamed, v.Bound = volumes.Unschedulable, true, true
		}, 15 * time.Second},
		volumes.Unmountable: {func(h *volumes.Holder, v *volumes.Volume) { h.Stage, v.Bound = volumes.Starting, true }, 150 * time.Second},
	} {
		t.Run(string(cause), func(t *testing.T) {
			f := newCache(t, 9)
			f.create("a", "fresh")
			tt.holdUp(f.holder("a"), f.claim(volumeOf("a")))
			f.givesUpAfter("a", tt.timeout)
			f.wantDiscarded("a", cause)
			f.run("b", "empty")
			f.wantProblem("starts with an empty cache")
			f.wantVerdict("b", volumes.Keep)

			f.after(time.Hour)
			f.wantVerdict("b", volumes.Keep)
			f.create("probe", "fresh")
			f.create("c", "empty")
			f.comeOnline("probe")
			f.wantProblem("")
			f.wantVerdict("b", volumes.Cold)
			f.create("d", "fresh")
			f.create("e", "fresh")
		})
	}
}

// failStart has a pod's runner exit before it is online, and removes the pod.
func (f *fixture) failStart(runner, want string) {
	f.t.Helper()
	f.create(runner, want)
	h := f.holder(runner)
	h.Stage, h.FailedStart, h.Mount.Mounted, h.Mount.Used = volumes.Finishing, true, true, true
	f.after(time.Second)
	f.stop(runner)
}

func TestAVolumeOnWhichNoRunnerStartsIsDiscardedOnceOneStartsWithoutIt(t *testing.T) {
	for name, tt := range map[string]struct {
		warm               []string
		runner, gets, next string
	}{
		"a used one": {[]string{"a"}, "first", "a", "fresh"},
		"a new one":  {nil, "a", "fresh", "empty"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newCache(t, 3)
			f.warm(tt.warm...)
			f.failStart(tt.runner, tt.gets)
			f.run("without", "empty")
			f.wantDiscarded("a", "")
			f.failStart("second", "a")
			f.wantDiscarded("a", volumes.FailedStarts)
			f.wantProblem("two runners in a row")
			f.create("next", tt.next)
		})
	}
}

func TestStartsThatFailWithAndWithoutAVolumeCostNone(t *testing.T) {
	f := newCache(t, 3)
	f.warm("a")
	for _, outage := range []string{"1", "2"} {
		for _, try := range []string{"b", "c"} {
			f.failStart(try+outage, "a")
			f.failStart(try+outage+"without", "empty")
		}
		f.run("d"+outage, "a")
		f.stop("d" + outage)
	}
	f.wantDiscarded("a", "")
	f.wantProblem("")
}

func TestAPodThatFindsNoNodeDoesNotTryOneNewVolumeAfterAnother(t *testing.T) {
	f := newCache(t, 100)
	f.create("a", "fresh")
	// The storage class binds at once.
	f.holder("a").Stage, f.claim(volumeOf("a")).Bound = volumes.Unschedulable, true
	f.givesUpAfter("a", 150*time.Second)
	f.create("b", "empty")
	f.after(2 * time.Minute)
	f.create("c", "a")
	f.create("d", "fresh")
}

func TestASlowProvisionerDoesNotUseUpTheTimeOfAPinnedPod(t *testing.T) {
	f := newCache(t, 1)
	f.create("a", "fresh")
	h := f.holder("a")
	h.Stage, h.Mount.Blamed = volumes.Unschedulable, true
	f.after(0)
	f.after(50 * time.Second)
	f.claim(volumeOf("a")).Bound = true
	f.givesUpAfter("a", 15*time.Second)
}

func TestAFullVolumeSaysNothingOfTheOthers(t *testing.T) {
	f := newCache(t, 2)
	f.warm("a", "b")
	f.create("c", "b")
	f.holder("c").Mount.Fault = volumes.Full
	f.after(0)
	f.wantVerdict("c", volumes.CannotStart)
	f.stop("c")
	f.wantDiscarded("b", volumes.Full)
	f.wantProblem("")
	f.create("d", "a")
}

func TestAPodWhoseClaimIsGoneIsReplaced(t *testing.T) {
	f := newCache(t, 1)
	f.create("a", "fresh")
	f.claims = nil
	f.after(time.Second)
	f.wantVerdict("a", volumes.CannotStart)
}

func TestAVolumeThatIsNoLongerWantedGoesOnceItIsFree(t *testing.T) {
	for cause, tt := range map[volumes.Cause]struct {
		change  func(*fixture)
		verdict volumes.Verdict
	}{
		volumes.Cleared:     {func(f *fixture) { f.claims[0].Cleared, f.claims[1].Cleared = true, true }, volumes.Withdrawn},
		volumes.MaxAge:      {func(f *fixture) { f.now = f.now.Add(f.MaxAge) }, volumes.Aged},
		volumes.Outdated:    {func(f *fixture) { f.Shape = "" }, volumes.Keep},
		volumes.PoolDeleted: {func(f *fixture) { f.PoolDeleted = true }, volumes.Keep},
	} {
		t.Run(string(cause), func(t *testing.T) {
			f := newCache(t, 2)
			f.run("held", "fresh")
			f.warm("free")
			tt.change(f)
			f.after(0)
			f.wantDiscarded("free", cause)
			f.wantDiscarded("held", "")
			f.wantVerdict("held", tt.verdict)
			f.stop("held")
			f.wantDiscarded("held", cause)
			if f.after(time.Second); f.planner.Plan().Remain || f.store.Active(&f.Observed) != (f.Shape != "") {
				t.Error("the store still waits for a volume")
			}
		})
	}
}

func TestUnusedAndSurplusVolumesGoOldestFirstUnlessThePoolIsFrozen(t *testing.T) {
	f := newCache(t, 3)
	f.warm("a", "b", "c")
	f.MaxVolumes, f.Frozen = 2, true
	f.after(0)
	f.wantDiscarded("a", "")
	f.Frozen = false
	f.after(0)
	f.wantDiscarded("a", volumes.Surplus)

	f.after(83 * time.Hour)
	f.run("d", "c")
	f.stop("d")
	f.wantDiscarded("b", "")
	f.after(time.Hour)
	f.wantDiscarded("b", volumes.Unused)
	f.wantDiscarded("c", "")
}

func TestNoPodWaitsForClaimsThatCannotBeListed(t *testing.T) {
	f := newCache(t, 1)
	f.Listing = volumes.Listing{Problem: failure, Denied: true}
	f.create("a", "empty")
	f.wantProblem("It failed.")
	if plan := f.planner.Plan(); plan.Remain || !plan.ReadList {
		t.Errorf("the plan is %+v", plan)
	}
}

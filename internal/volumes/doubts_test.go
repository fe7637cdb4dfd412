package volumes_test

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/internal/volumes"
)

// findFull has a pod's setup find its volume nearly full, and removes the pod.
func (f *fixture) findFull(runner, want string) {
	f.t.Helper()
	f.create(runner, want)
	f.holder(runner).Mount.Fault = volumes.Full
	f.after(time.Second)
	f.stop(runner)
}

func TestAFullSharedFileSystemCostsAFewPodsAndIsReported(t *testing.T) {
	f := newCache(t, 9)
	f.warm("a", "b", "c", "d")
	f.findFull("1", "d")
	f.findFull("2", "c")
	f.wantProblem("nearly full")
	f.findFull("3", "fresh")
	for _, job := range []string{"4", "5", "6"} {
		f.run(job, "empty")
		f.stop(job)
		f.wantProblem("share a file system")
	}

	f.after(10 * time.Minute)
	f.run("7", "b")
	f.run("8", "a")
	f.run("9", "fresh")
	f.wantProblem("")
}

func TestANewVolumeThatIsFullIsReported(t *testing.T) {
	f := newCache(t, 2)
	f.findFull("a", "fresh")
	f.wantDiscarded("a", volumes.Full)
	f.wantProblem("nearly full")
	f.create("b", "empty")
}

func TestVolumesThatFillUpNowAndThenAreNoProblem(t *testing.T) {
	f := newCache(t, 3)
	f.warm("a", "b")
	f.findFull("1", "b")
	f.run("2", "a")
	f.stop("2")
	f.findFull("3", "a")
	f.wantProblem("")
}

func TestTheSchedulersComplaintOfAnotherClaimCostsNoVolume(t *testing.T) {
	for name, tt := range map[string]struct {
		bound     bool
		blamedFor volumes.Cause
	}{
		"some claim is unbound, and the cache is bound": {true, volumes.Unbound},
		"some volume is far, and the cache has none":    {false, volumes.Pinned},
	} {
		t.Run(name, func(t *testing.T) {
			f := newCache(t, 1)
			f.create("a", "fresh")
			h := f.holder("a")
			h.Stage, h.Mount.Blamed, h.Mount.BlamedFor, f.claim(volumeOf("a")).Bound = volumes.Unschedulable, true, tt.blamedFor, tt.bound
			f.after(0)
			f.after(2 * time.Minute)
			f.wantVerdict("a", volumes.Keep)
			f.wantProblem("")
		})
	}
}

func TestAClaimIsNoLongerBlamedOnceItsPodWaitsOnlyForANode(t *testing.T) {
	f := newCache(t, 1)
	f.create("a", "fresh")
	h := f.holder("a")
	h.Stage, h.Mount.Blamed = volumes.Unschedulable, true
	f.after(0)
	h.Mount.Blamed = false
	f.after(5 * time.Second)
	f.after(5 * time.Minute)
	f.wantVerdict("a", volumes.Keep)
	f.wantProblem("")
}

func TestAUsedVolumeOutlivesOneSlowStartButNotTwoInARow(t *testing.T) {
	f := newCache(t, 2)
	f.warm("a")
	startSlowly := func(runner string) {
		f.create(runner, "a")
		f.holder(runner).Stage = volumes.Starting
		f.givesUpAfter(runner, 150*time.Second)
		f.wantProblem("not mounted in time")
		f.after(2 * time.Minute)
	}
	startSlowly("1")
	f.wantDiscarded("a", "")
	f.run("2", "a")
	f.stop("2")
	startSlowly("3")
	f.wantDiscarded("a", "")
	startSlowly("4")
	f.wantDiscarded("a", volumes.Unmountable)
}

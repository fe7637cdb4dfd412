package queue

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

var unpinnedPool = testPool{Options: Options{Labels: []string{"self-hosted", "linux", "ci"}, AddsArchitecture: true}}

func (r *rig) queueFor(labels ...string) int64 {
	return r.gh.QueueJob(fakegithub.JobSpec{Repository: "acme/web", Labels: labels, Hold: true})
}

// register adds a runner that takes no job, and has the runner list read, as the controller would.
func (r *rig) register(name string, labels ...string) int64 {
	id := r.gh.AddRunner(fakegithub.RunnerSpec{Scope: fakegithub.Org("acme"), Name: name, Labels: labels})
	r.refreshRunners()
	return id
}

func (r *rig) refreshRunners() {
	sleep(time.Second)
	r.queues.mu.Lock()
	client := r.queues.sources["ci"].poller.client
	r.queues.mu.Unlock()
	client.Refresh(time.Now())
	sleep(time.Second)
}

func TestAnUnpinnedPoolCountsJobsForAnyArchitectureUntilItsRunnersShowTheirs(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.queueFor("self-hosted", "Linux", "X64", "ci")
		arm := r.queueFor("ARM64", "ci")
		r.queueFor("X64", "ARM64", "ci")
		r.queueFor("X64", "gpu")
		ci := r.open(unpinnedPool)
		ci.awaitCounts(2, 0)
		r.register("stranger-1", "ARM")
		ci.awaitCounts(2, 0)

		runner := r.register("ci-1", "self-hosted", "Linux", "X64", "ci")
		if d := ci.await("a notice", noticeWith(v1alpha1.ReasonArchitectureMissing, "arm64")); d.Queued != 1 {
			t.Errorf("%d jobs are counted, want the one for X64", d.Queued)
		}
		r.gh.RemoveRunner(runner)
		r.refreshRunners()
		sleep(architectureTTL - time.Minute)
		if queued := ci.Read().Queued; queued != 1 {
			t.Errorf("soon after the runner has gone, %d jobs are counted", queued)
		}
		ci.awaitCounts(2, 0)

		r.register("ci-2", "ci")
		ci.awaitCounts(0, 0)
		r.register("ci-3", "ci", "X64")
		r.gh.CancelJob(arm)
		ci.await("no notice", func(d demand.Demand) bool { return d.Queued == 1 && d.Notice == nil })
	})
}

func TestOnlyAnUnpinnedPoolGuessesAndOneThatIsSureGoesFirst(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		jit := r.open(testPool{Options: Options{Pool: "a"}})
		pinned := r.open(testPool{Options: Options{Pool: "b", Labels: []string{"ci", "arm64"}, AddsArchitecture: true}})
		unpinned := r.open(unpinnedPool)
		sure := r.open(testPool{Options: Options{Pool: "z", Labels: []string{"self-hosted", "linux", "x64", "ci", "large"}, Capacity: 2}})
		for range 3 {
			r.queueFor("X64", "ci")
		}
		sure.awaitCounts(2, 0)
		unpinned.awaitCounts(1, 0)
		wantQueued(t, "for an architecture that they lack", jit, pinned, 0, 0)
	})
}

package queue

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestRepositoriesThatHangDelayNoOtherPool(t *testing.T) {
	withRig(t, func(_ *testing.T, r *rig) {
		r.gh.AddFault(fakegithub.Fault{Kind: fakegithub.Hang, Path: "/acme/r"})
		ci := r.open(testPool{Options: Options{Repositories: []string{"web"}, Period: 2 * time.Second}})
		r.open(testPool{Options: Options{Pool: "wide", Labels: []string{"wide"}, Repositories: r.addRepositories(50)}})
		sleep(5 * time.Second)
		r.queue("acme/web", 1)
		ci.wantWithin(3*time.Second, "the job is not seen", servesOneJob)
	})
}

func TestAWidePoolFollowsItsBusyRepositoryAndOneErrorStallsNothing(t *testing.T) {
	withRig(t, func(_ *testing.T, r *rig) {
		r.likeGitHubCom()
		r.queue("acme/web", 1)
		wide := r.open(testPool{Options: Options{Repositories: append(r.addRepositories(200), "web"), Period: time.Minute}})
		wide.awaitCounts(1, 0)
		sleep(30 * time.Second)
		r.queue("acme/web", 1)
		wide.wantWithin(6*time.Second, "the second job is not seen", func(d demand.Demand) bool { return d.Queued == 2 })

		r.gh.AddFault(fakegithub.Fault{Path: "/acme/web/"})
		wide.wantWithin(30*time.Second, "the failing repository is not named", func(d demand.Demand) bool { return d.Problem == nil && d.Notice != nil })
	})
}

func TestAPoolThatIsReplacedDuringAnOutageDoesNotInheritItsErrors(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		wide := testPool{Options: Options{Repositories: r.addRepositories(2 * maxPollsInFlight), Period: time.Minute}}
		r.gh.AddFault(fakegithub.Fault{Kind: fakegithub.Hang, Count: maxPollsInFlight})
		r.open(wide)
		sleep(time.Second)
		successor := r.open(wide)
		sleep(19*time.Second + time.Millisecond)
		r.queues.mu.Lock()
		failed := 0
		for _, poll := range successor.Source.(*source).poller.polls {
			if !poll.failingSince.IsZero() {
				failed++
			}
		}
		r.queues.mu.Unlock()
		if failed != maxPollsInFlight {
			t.Errorf("%d repositories have failed, want the %d that hung", failed, maxPollsInFlight)
		}
	})
}

package queue

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

var webPool = testPool{Options: Options{Repositories: []string{"web"}, Period: time.Minute}}

// underBothAnswers runs test with and without runs in the status "pending" that hold queued jobs.
func underBothAnswers(t *testing.T, test func(t *testing.T, r *rig)) {
	for _, pending := range []bool{false, true} {
		for _, delivered := range []bool{false, true} {
			t.Run(fmt.Sprintf("pending=%t,delivered=%t", pending, delivered), func(t *testing.T) {
				withRig(t, func(t *testing.T, r *rig) {
					r.gh.Set(func(s *fakegithub.Settings) { s.QueuedRunsShownPending = pending })
					if delivered {
						r.connect(fakegithub.Webhook{})
					}
					test(t, r)
				})
			})
		}
	}
}

func TestAJobThatStaysQueuedInAnEndedRunIsNoDemandAndCostsNoRequest(t *testing.T) {
	underBothAnswers(t, func(t *testing.T, r *rig) {
		ci := r.open(webPool)
		ci.awaitCounts(0, 0)
		id := r.queue("acme/web", 1)[0]
		ci.awaitCounts(1, 0)
		sleep(5 * time.Minute)
		if queued := ci.Read().Queued; queued != 1 {
			t.Fatalf("while its run is active, %d jobs are queued", queued)
		}

		r.gh.CancelJobLeavingItQueued(id)
		sleep(2 * time.Minute)
		if d := ci.Read(); d.Queued != 0 || len(d.Jobs) != 0 {
			t.Errorf("two minutes after its run ended, the demand is %+v", d)
		}
		r.gh.ResetRequests()
		sleep(10 * time.Minute)
		if counts := r.gh.Counts(); counts.Total > 10*github.ActiveRunRequests || counts.QuotaSpent > 0 {
			t.Errorf("ten quiet periods took %v, of which %d were charged", counts.ByOperation, counts.QuotaSpent)
		}
	})
}

func TestADeliveredJobWhoseRunGitHubLeavesOutOfAFullListStaysQueued(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.connect(fakegithub.Webhook{})
		r.queue("acme/web", 1)
		r.awaitDeliveries()
		r.gh.SetWebhook(fakegithub.Webhook{})
		r.gh.QueueJobs(github.MaxListedRuns, fakegithub.JobSpec{Repository: "acme/web", Labels: []string{"gpu"}})
		ci := r.open(webPool)
		ci.awaitCounts(1, 0)
		if queued := ci.Read().Queued; queued != 1 {
			t.Errorf("%d jobs are queued, want the one that was delivered", queued)
		}
	})
}

func TestTheStepsOfRunningJobsCostEachRunTwoRequestsAMinute(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		const runs, minutes = 10, 2
		r.gh.Set(func(s *fakegithub.Settings) { s.StepDuration = 5 * time.Second })
		ids := r.queue("acme/web", runs)
		for i := range runs {
			r.addRunner(fmt.Sprint("ci-", i))
		}
		ci := r.open(webPool)
		ci.awaitCounts(0, runs)
		synctest.Wait()
		r.gh.ResetRequests()
		sleep(minutes * time.Minute)
		if spent := r.gh.Counts().QuotaSpent; spent == 0 || spent > 2*runs*minutes {
			t.Errorf("%d requests were charged, want some and at most %d", spent, 2*runs*minutes)
		}

		// A change in a run's entry is still followed up at once.
		sleep(time.Second)
		r.gh.QueueJob(fakegithub.JobSpec{Labels: []string{"ci"}, RunID: r.gh.Job(ids[0]).RunID})
		r.gh.ReleaseJob(ids[1])
		sleep(busyInterval)
		if d := ci.Read(); d.Queued != 1 || d.Running != runs-1 || !d.Jobs[r.gh.Job(ids[1]).RunnerName].Succeeded {
			t.Errorf("after one job was added and one succeeded, the demand is %+v", d)
		}
	})
}

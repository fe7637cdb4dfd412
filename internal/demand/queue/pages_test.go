package queue

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestJobsOnAnUnchangedPageAreKeptWhileAnotherPageChanges(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.gh.Set(func(s *fakegithub.Settings) { s.StepDuration = 0 })
		r.queueMatrices(1, "ci")
		ci := r.open(webPool)
		ci.awaitCounts(256, 0)
		r.gh.ResetRequests()
		r.addRunner("ci-1")
		sleep(time.Minute)
		// The run has moved between two lists, and one of its three pages has changed.
		if d, spent := ci.Read(), r.gh.Counts().QuotaSpent; d.Queued != 255 || d.Running != 1 || spent != 3 {
			t.Errorf("%d requests found %d queued and %d running", spent, d.Queued, d.Running)
		}
	})
}

func TestAPoolThatOpensLaterGetsTheJobsOfUnchangedRuns(t *testing.T) {
	for name, tt := range map[string]struct {
		maxJobs int
		charged bool
	}{"from the store": {maxJobs, false}, "from GitHub, if the store has evicted them": {300, true}} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				r.queues.store.maxJobs = tt.maxJobs
				r.queueMatrices(1, "gpu")
				r.open(testPool{Options: Options{Repositories: []string{"web"}, Period: 20 * time.Minute}}).awaitCounts(0, 0)
				r.queueMatrices(1, "ubuntu-latest")
				sleep(unassignedJobTTL + 30*time.Minute)
				r.gh.ResetRequests()
				gpu := r.open(testPool{Options: Options{Pool: "gpu", Labels: []string{"gpu"}, Repositories: []string{"web"}, Period: time.Minute}})
				sleep(time.Minute)
				if queued, spent := gpu.Read().Queued, r.gh.Counts().QuotaSpent; queued != 256 || (spent > 0) != tt.charged {
					t.Errorf("%d requests found %d jobs", spent, queued)
				}
			})
		})
	}
}

func TestJobsThatAFullStoreRefusedAreFoundAsRoomAppears(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.queues.store.maxJobs = 256
		first := r.queue("acme/web", 10)
		ci := r.open(webPool)
		ci.awaitCounts(10, 0)
		r.queueMatrices(1, "ci")
		ci.awaitCounts(256, 0)
		for _, id := range first {
			r.gh.CancelJob(id)
		}
		sleep(time.Minute)
		if queued := ci.Read().Queued; queued != 256 {
			t.Errorf("%d jobs are counted", queued)
		}
	})
}

func TestNothingIsKeptOfRunsThatHaveEnded(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.queueMatrices(1, "ci")
		ci := r.open(webPool)
		ci.awaitCounts(256, 0)
		for _, job := range r.gh.Jobs() {
			r.gh.CancelJob(job.ID)
		}
		sleep(finishedJobTTL + 2*expireInterval)
		<-ci.Close()
		if s := r.queues.store; len(s.jobs)+len(s.listed) > 0 {
			t.Errorf("%d jobs of %d runs are left", len(s.jobs), len(s.listed))
		}
	})
}

func TestAJobThatJoinsARunOfOthersIsSeenByTheNextPoll(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.queue("acme/web", 1)
		run, _ := r.gh.QueueRun(fakegithub.JobSpec{Repository: "acme/web", Labels: []string{"ubuntu-latest"}})
		ci := r.open(webPool)
		ci.awaitCounts(1, 0)
		sleep(5 * time.Second)
		r.gh.QueueJob(fakegithub.JobSpec{Labels: []string{"ci"}, RunID: run})
		if sleep(busyInterval); ci.Read().Queued != 2 {
			t.Errorf("the demand is %+v", ci.Read())
		}
	})
}

func TestARunThatChangesDoesNotWaitForALongPassToEnd(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.likeGitHubCom()
		r.queue("acme/web", 1)
		r.gh.QueueJobs(800, fakegithub.JobSpec{Repository: "acme/web", Labels: []string{"ubuntu-latest"}})
		ci := r.open(webPool)
		ci.await("the job", hasOneQueued)
		sleep(time.Second)
		r.addRunner("ci-1")
		if sleep(15 * time.Second); ci.Read().Running != 1 || !ci.Read().At.IsZero() {
			t.Errorf("in the middle of the first pass, the demand is %+v", ci.Read())
		}
	})
}

func TestAJobKeepsItsTextOnlyOnceARunnerHasTakenIt(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		const label = "ubuntu-latest"
		id := r.gh.QueueJob(fakegithub.JobSpec{Repository: "acme/web", Name: "build", Labels: []string{label}, Hold: true})
		ci := r.open(testPool{Options: Options{Repositories: []string{"web"}, Labels: []string{label}}})
		ci.awaitCounts(1, 0)
		r.queues.mu.Lock()
		kept := r.queues.store.jobs[jobKey{"localhost:8080", id}].details.workflowJob()
		r.queues.mu.Unlock()
		if kept.Name+kept.Workflow+kept.URL != "" {
			t.Errorf("a waiting job keeps %+v", kept)
		}
		r.gh.AddRunner(fakegithub.RunnerSpec{Scope: fakegithub.Org("acme"), Name: "ci-1", Labels: []string{label}, Online: true, Ephemeral: true})
		if job := ci.awaitCounts(0, 1).Jobs["ci-1"]; job.Name != "build" || job.URL == "" || job.QueuedAt.IsZero() || job.Attempt != 1 {
			t.Errorf("the running job is %+v", job)
		}
	})
}

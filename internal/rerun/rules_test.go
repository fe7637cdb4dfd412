package rerun_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/rerun"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestALostJobIsRerunAloneOnceItsRunHasEnded(t *testing.T) {
	underEachBehavior(t, func(w *world) {
		ids := w.start(w.ci.job("lost"), w.ci.job("broken"), w.ci.job("slow"))
		w.ci.lose(ids[0])
		w.FailJob(ids[1])
		w.pass(time.Minute)
		w.ci.want(ids[0], jobs.RerunPending)
		if sent := w.Counts().ByOperation[fakegithub.OpRerunJob]; sent != 0 {
			w.t.Errorf("asked %d times while the run went on", sent)
		}

		w.ReleaseJob(ids[2])
		w.pass(time.Minute)
		w.wantReruns(ids[:1])
		if got := w.ci.decided[ids[0]]; !slices.Equal(got, []jobs.RerunDecision{jobs.RerunPending, jobs.RerunStarted}) || w.ci.owed.Hints() != nil {
			w.t.Errorf("decided %v, and still owes %v", got, w.ci.owed.Hints())
		}
	})
}

func TestSeveralLossesAreRerunTogetherIfNothingElseFailed(t *testing.T) {
	underEachBehavior(t, func(w *world) {
		ids := w.start(w.ci.job("a"), w.ci.job("b"), w.ci.job("fine"))
		w.ReleaseJob(ids[2])
		w.ci.lose(ids[:2]...)
		w.pass(time.Minute)
		w.wantReruns(ids[:2])
		w.ci.want(ids[1], jobs.RerunStarted)
	})
}

func TestSeveralLossesAreRerunInTurnBesideAJobThatFailedByItself(t *testing.T) {
	underEachBehavior(t, func(w *world) {
		// Jobs of one run may have the same name.
		ids := w.start(w.ci.job("build"), w.ci.job("build"), w.ci.job("build"))
		w.FailJob(ids[2])
		w.ci.lose(ids[:2]...)
		w.pass(time.Minute)
		w.wantReruns(ids[:1])

		w.ci.restart(w.ci.owed.Hints())
		w.ReleaseJob(w.rerunOf(ids[0]))
		w.pass(time.Minute)
		w.wantReruns(ids[:1], ids[1:2])
	})
}

func TestJobsThatFailFastCancelledAreRerunWithTheLoss(t *testing.T) {
	underEachBehavior(t, func(w *world) {
		ids := w.start(w.ci.job("test (a)"), w.ci.job("test (b)"))
		w.ci.lose(ids[0])
		w.pass(time.Minute)
		w.wantReruns(ids)
	})
}

func TestAJobOfAnotherPoolIsNeverRerunWithTheLoss(t *testing.T) {
	underEachBehavior(t, func(w *world) {
		other := w.addPool("other", &rerun.Attempts{}, github.Credentials{Token: w.token})
		ids := w.start(w.ci.job("test (a)"), other.job("test (b)"))
		w.ci.lose(ids[0])
		w.pass(time.Minute)
		w.wantReruns(ids[:1])
	})
}

func TestAJobIsRerunUpToItsAttempts(t *testing.T) {
	underEachBehavior(t, func(w *world) {
		w.ci.checker.Policy.Attempts = 2
		tries := w.start(w.ci.job("a"))
		for range 2 {
			w.ci.lose(tries[len(tries)-1])
			w.pass(time.Minute)
			tries = append(tries, w.rerunOf(tries[len(tries)-1]))
			// The count is GitHub's, so it outlasts the operator.
			w.ci.restart(nil)
		}
		w.ci.lose(tries[2])
		w.pass(time.Minute)
		w.wantReruns(tries[:1], tries[1:2])
		w.ci.want(tries[2], jobs.RerunAttemptsUsedUp)
	})
}

func TestAttemptsThatOnlyCarriedAFailureDoNotCount(t *testing.T) {
	underEachBehavior(t, func(w *world) {
		w.ci.checker.Policy.Attempts = 2
		ids := w.start(w.ci.job("a"), w.ci.job("b"), w.ci.job("broken"))
		w.FailJob(ids[2])
		w.ci.lose(ids[:2]...)
		w.pass(time.Minute)
		w.ReleaseJob(w.rerunOf(ids[0]))
		w.pass(time.Minute)
		second := w.rerunOf(ids[1])
		w.ci.lose(second)
		w.pass(time.Minute)
		w.wantReruns(ids[:1], ids[1:2], []int64{second})
	})
}

func TestTheOperatorStandsDown(t *testing.T) {
	// In each case the run has the jobs "lost", whose runner has died, and "other", which still runs.
	for name, tt := range map[string]struct {
		then func(w *world, run, lost, other int64)
		want jobs.RerunDecision
	}{
		"when a person cancels the run before GitHub notices the loss": {
			func(w *world, run, _, _ int64) { w.CancelRun(run) }, jobs.RerunCanceled},
		"when a person cancels the run after the job has failed": {
			func(w *world, run, _, _ int64) { w.pass(time.Minute); w.CancelRun(run) }, jobs.RerunCanceled},
		"when a person has rerun the job": {
			func(w *world, run, _, other int64) {
				w.pass(time.Minute)
				w.FailJob(other)
				w.RerunFailedJobs(run)
			}, jobs.RerunAlreadyStarted},
		"when a person has rerun another job": {
			func(w *world, _, _, other int64) {
				w.pass(time.Minute)
				w.FailJob(other)
				w.RerunJob(other)
				w.pass(time.Minute)
				w.ReleaseJob(w.rerunOf(other))
			}, jobs.RerunNewerAttempt},
		"when the run is deleted": {
			func(w *world, run, _, other int64) { w.pass(time.Minute); w.FailJob(other); w.DeleteRun(run) }, jobs.RerunJobNotFound},
		"when the run ended long ago": {
			func(w *world, _, _, other int64) { w.FailJob(other); time.Sleep(7 * time.Hour) }, jobs.RerunTooLate},
		"when the run never ends": {
			func(*world, int64, int64, int64) { time.Sleep(31 * 24 * time.Hour) }, jobs.RerunTooLate},
		"when the pool is deleted": {
			func(w *world, _, _, other int64) { w.FailJob(other); w.ci.checker.Policy.Deleting = true }, jobs.RerunPoolDeleted},
		"when reruns are turned off": {
			func(w *world, _, _, other int64) { w.FailJob(other); w.ci.checker.Policy.Attempts = 0 }, jobs.RerunTurnedOff},
		"when GitHub keeps refusing": {
			func(w *world, _, _, other int64) {
				w.FailJob(other)
				w.AddFault(fakegithub.Fault{Operation: fakegithub.OpRerunJob, Status: 403, Message: "This workflow run cannot be retried"})
			}, jobs.RerunRefused},
	} {
		t.Run(name, func(t *testing.T) {
			underEachBehavior(t, func(w *world) {
				ids := w.start(w.ci.job("lost"), w.ci.job("other"))
				w.ci.lose(ids[0])
				tt.then(w, w.Job(ids[0]).RunID, ids[0], ids[1])
				w.pass(2 * time.Minute)
				w.ci.want(ids[0], tt.want)
				if slices.ContainsFunc(w.Reruns(), func(r fakegithub.Rerun) bool { return !r.ByPerson }) || w.ci.owed.Hints() != nil {
					w.t.Errorf("the reruns are %+v, and it still owes %v", w.Reruns(), w.ci.owed.Hints())
				}
			})
		})
	}
}

func TestAMatrixThatAPersonCancelsLaterIsNotTakenForFailFast(t *testing.T) {
	for _, later := range []time.Duration{45 * time.Second, 3 * time.Minute, 10 * time.Minute} {
		t.Run(later.String(), func(t *testing.T) {
			underEachBehavior(t, func(w *world) {
				lost := w.ci.job("test (a)")
				lost.FailFast = false
				ids := w.start(lost, w.ci.job("test (b)"))
				w.ci.lose(ids[0])
				w.pass(later)
				w.CancelRun(w.Job(ids[0]).RunID)
				w.pass(2 * time.Minute)
				w.wantReruns()
				w.ci.want(ids[0], jobs.RerunCanceled)
			})
		})
	}
}

func TestAJobThatIsSlowToStopStillCountsAsFailFast(t *testing.T) {
	policy, now := rerun.Policy{Attempts: 1, OneJob: true, Names: runner.NewNames("ci", "ci")}, time.Now()
	job := func(id int64, conclusion string, after time.Duration) github.WorkflowJob {
		return github.WorkflowJob{
			ID: id, Attempt: 1, Name: fmt.Sprintf("test (%d)", id), RunnerName: policy.Names.New(),
			Status: github.StatusCompleted, Conclusion: conclusion, CompletedAt: now.Add(after),
		}
	}
	first, slow, quick := job(1, "failure", 0), job(2, "cancelled", 5*time.Minute), job(3, "cancelled", 10*time.Second)
	for name, tt := range map[string]struct{ listed, lost []github.WorkflowJob }{
		"if another stopped at once": {[]github.WorkflowJob{first, slow, quick}, []github.WorkflowJob{first}},
		"if its runner was lost too": {[]github.WorkflowJob{first, slow}, []github.WorkflowJob{first, slow}},
	} {
		var losses []rerun.Loss
		for _, lost := range tt.lost {
			losses = append(losses, rerun.Loss{OwedRerun: v1alpha1.OwedRerun{Runner: lost.RunnerName, RunID: 1}})
		}
		run := &github.Run{ID: 1, Attempt: 1, Status: github.StatusCompleted, Conclusion: "failure", UpdatedAt: now}
		plan := rerun.Decide(policy, losses, rerun.Observed{Run: run, Latest: tt.listed, All: tt.listed}, now)
		if len(plan.Rerun) != len(losses) || plan.JobID != 0 {
			t.Errorf("%s: the plan is %+v", name, plan)
		}
	}
}

func TestARerunWithTheMatrixUsesUpAnAttemptOfEachJob(t *testing.T) {
	underEachBehavior(t, func(w *world) {
		ids := w.start(w.ci.job("test (a)"), w.ci.job("test (b)"))
		w.ci.lose(ids[0])
		w.pass(time.Minute)
		second := w.rerunOf(ids[1])
		w.ci.lose(second)
		w.pass(time.Minute)
		w.wantReruns(ids)
		w.ci.want(second, jobs.RerunAttemptsUsedUp)
	})
}

func TestOnlyListedCausesAreRerun(t *testing.T) {
	underEachBehavior(t, func(w *world) {
		ids := w.start(w.ci.job("hungry"), w.ci.job("evicted"))
		record := w.kill(ids[0])
		record.Cause = runner.OOMKilled
		w.ci.add(record)
		w.ci.add(record)
		w.ci.lose(ids[1])
		w.pass(time.Minute)
		w.wantReruns(ids[1:])
		if got := w.ci.decided[ids[0]]; !slices.Equal(got, []jobs.RerunDecision{jobs.RerunCauseNotListed}) {
			w.t.Errorf("decided %v", got)
		}
	})
}

func TestAJobThatSucceedsAfterAllIsNotRerun(t *testing.T) {
	underEachBehavior(t, func(w *world) {
		ids := w.start(w.ci.job("a"))
		w.ci.add(recordOf(w.Job(ids[0])))
		w.pass(10 * time.Second)
		w.ReleaseJob(ids[0])
		w.pass(time.Minute)
		w.wantReruns()
		w.ci.want(ids[0], jobs.RerunNotFailed)
	})
}

func TestAForgedLossRerunsNobodyElsesJob(t *testing.T) {
	underEachBehavior(t, func(w *world) {
		victim := w.addPool("victim", &rerun.Attempts{}, github.Credentials{Token: w.token})
		ids := w.start(victim.job("deploy"))
		w.FailJob(ids[0])
		theirName, ourName := recordOf(w.Job(ids[0])), recordOf(w.Job(ids[0]))
		ourName.Key, ourName.Pod = "1", w.ci.checker.Policy.Names.New()
		w.ci.restart([]v1alpha1.OwedRerun{
			{Record: "2", Runner: theirName.Pod, Cause: "Evicted", Repository: repository, RunID: theirName.RunID},
			{Record: "3", Runner: ourName.Pod, Cause: "Evicted", Repository: "acme/../../orgs", RunID: theirName.RunID},
		})
		w.ci.add(theirName)
		w.ci.add(ourName)
		w.pass(20 * time.Minute)
		w.wantReruns()
		for _, id := range []int64{ids[0], 1, 2} {
			w.ci.want(id, jobs.RerunJobNotFound)
		}
		if unknown := w.Counts().ByOperation[fakegithub.OpUnknown]; unknown > 0 || w.ci.owed.Hints() != nil {
			w.t.Errorf("made %d calls to no known path, and still owes %v", unknown, w.ci.owed.Hints())
		}
	})
}

func TestNamesFromAPodsAnnotationsLeadToNoCall(t *testing.T) {
	inWorld(t, fakegithub.Behavior{}, func(w *world) {
		record := w.kill(w.start(w.ci.job("a"))[0])
		record.ID, record.Repository = "", "acme/secret"
		w.ci.add(record)
		if hint := w.ci.owed.Hints()[0]; hint.Repository != "" || hint.RunID != 0 {
			w.t.Errorf("took over %+v", hint)
		}
	})
}

func TestWhatIsOwedIsBounded(t *testing.T) {
	inWorld(t, fakegithub.Behavior{}, func(w *world) {
		for id := range int64(v1alpha1.MaxOwedReruns + 1) {
			w.ci.add(recordOf(fakegithub.Job{ID: id, RunnerName: w.ci.checker.Policy.Names.New()}))
		}
		w.ci.reconcile()
		w.ci.want(v1alpha1.MaxOwedReruns, jobs.RerunTooMany)
		if owed := len(w.ci.owed.Hints()); owed != v1alpha1.MaxOwedReruns {
			w.t.Errorf("owes %d", owed)
		}
	})
}

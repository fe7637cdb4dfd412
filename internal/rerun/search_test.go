package rerun_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestAnUnnamedLossIsLookedForWhereThePoolsOtherJobsComeFrom(t *testing.T) {
	inWorld(t, fakegithub.Behavior{}, func(w *world) {
		ids := w.start(w.ci.job("a"))
		for i := range 10 {
			w.Push(fmt.Sprint("acme/busier-", i))
		}
		w.ci.add(unnamed(w.kill(ids[0])))
		w.pass(2 * time.Minute)
		w.wantReruns()

		w.ci.reported["another-runner"] = demand.Job{ID: "1", Repository: "acme/busier-0", RunID: 1}
		w.pass(time.Minute)
		before := w.Counts().Total
		if w.pass(time.Minute); w.Counts().Total != before {
			t.Errorf("%d more requests searched a repository again", w.Counts().Total-before)
		}
		w.ci.reported["another-runner"] = demand.Job{ID: "2", Repository: repository, RunID: 2}
		w.pass(time.Minute)
		w.wantReruns(ids)
	})
}

func TestAnUnnamedLossIsFoundBehindManyNewerRuns(t *testing.T) {
	inWorld(t, fakegithub.Behavior{}, func(w *world) {
		ids := w.start(w.ci.job("a"))
		lost := unnamed(w.kill(ids[0]))
		w.QueueJobs(60, fakegithub.JobSpec{Repository: repository, Labels: []string{"another-pool"}})
		time.Sleep(10 * time.Second)
		w.ci.add(lost)
		w.pass(2 * time.Minute)
		w.wantReruns(ids)
	})
}

func TestALossThatIsNamedByItsCopyInALaterAttemptHasNotBeenTriedTwice(t *testing.T) {
	inWorld(t, fakegithub.Behavior{}, func(w *world) {
		ids := w.start(w.ci.job("a"), w.ci.job("b"))
		late := unnamed(w.kill(ids[0]))
		w.ci.lose(ids[1])
		w.pass(20 * time.Second)
		w.ReleaseJob(w.rerunOf(ids[1]))
		w.pass(5 * time.Second)

		listed, err := w.ci.checker.GitHub.RunJobs(w.t.Context(), repository, w.Job(ids[0]).RunID)
		i := slices.IndexFunc(listed, func(job github.WorkflowJob) bool { return job.Name == "a" })
		if err != nil || i < 0 || listed[i].ID == ids[0] {
			w.t.Fatalf("the second attempt lists %+v (%v), want a copy of the first job", listed, err)
		}
		w.ci.reported[late.Pod] = demand.Job{ID: fmt.Sprint(listed[i].ID), Repository: repository, RunID: listed[i].RunID}
		w.ci.add(late)
		w.pass(2 * time.Minute)
		w.ci.want(ids[0], jobs.RerunStarted)
	})
}

package jobs

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/runner"
)

func TestALossIsKnownBeforeItsRecordIsDue(t *testing.T) {
	for name, tt := range map[string]struct {
		kind runner.Kind
		// conclusion is what GitHub reports, this long before the pod shows its eviction.
		conclusion string
		before     time.Duration
		wantOpen   bool
		wantID     string
	}{
		"GitHub reports first":                     {runner.TokenAlways, "failure", time.Second, true, "a"},
		"the pod of a one-job runner ends first":   {runner.JIT, "", 0, true, "a"},
		"a long-lived runner may have another job": {runner.TokenAlways, "", 0, true, ""},
		"the job had failed by itself":             {runner.TokenAlways, "failure", 15 * time.Second, false, ""},
		"the job had succeeded":                    {runner.TokenAlways, "success", time.Second, false, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.addPod("p", tt.kind)
			job := s.start("p", "a")
			if s.pass(time.Minute); tt.conclusion != "" {
				s.end("p", job, tt.conclusion)
			}
			s.pass(tt.before)
			s.exit("p", 137, runner.Evicted)
			s.pass(0)
			open := s.tracker.Observe(Observed{Runners: s.state.Runners(), HasSource: true, Demand: s.demand}, s.now).OpenLosses
			if tt.wantOpen != (len(open) == 1) || tt.wantOpen && (open[0].ID != tt.wantID || open[0].Cause != runner.Evicted) {
				t.Errorf("the open losses are %+v, want one: %t, with the ID %q", open, tt.wantOpen, tt.wantID)
			}
			s.pass(time.Hour)
			if open = s.tracker.openLosses(s.now); len(open) > 0 {
				t.Errorf("%+v is still open after its record", open)
			}
		})
	}
}

func TestANewLeaderRecordsAStoredLossWhosePodHasGone(t *testing.T) {
	s := newScene(t)
	stored := []v1alpha1.OwedRerun{{Record: "p/a", Cause: "Evicted"}, {Record: "q/c", Cause: "Evicted"}, {Record: "r/d", Cause: "forged"}}
	s.tracker.Observe(Observed{Runners: s.state.Runners(), StoredLosses: stored}, s.now)
	for _, job := range [][3]string{{"p", "b", "failure"}, {"p", "a", "failure"}, {"q", "c", "success"}, {"r", "d", "failure"}} {
		s.end(job[0], s.job(job[1]), job[2])
		s.pass(time.Minute)
	}
	s.assertLogged("b Failed, a Lost Evicted, c Succeeded, d Failed")
}

func TestAJobThatEndsBetweenTwoSessionsIsNotAwaitedForLong(t *testing.T) {
	for want, replayed := range map[string]bool{"build Unknown": false, "build Succeeded": true} {
		s := newScene(t)
		s.addPod("a", runner.JIT)
		job := s.start("a", "build")
		s.mark("a")
		s.pass(time.Second)
		s.restart()
		s.demand.Standby = true
		s.pass(time.Second)
		s.exit("a", 0, "")
		s.remove("a")
		s.pass(time.Minute)

		s.demand.Standby = false
		s.pass(time.Second)
		if s.assertLogged(""); replayed {
			s.end("a", job, "success")
		}
		s.pass(10 * time.Second)
		s.assertLogged(want)
	}
}

func TestAPodFromThisLeadersFirstSecondHasNoJobOfAnEarlierOne(t *testing.T) {
	s := newScene(t)
	s.now = s.now.Add(time.Millisecond)
	s.newOperator()
	s.addPod("a", runner.TokenOnFailure)
	s.pods["a"].Created = s.now.Truncate(time.Second)
	s.pass(10 * time.Second)
	s.end("a", s.job("build"), "success")
	// GitHub's clock has been set back, and no reply has shown that yet.
	s.clockAhead = 2 * time.Hour
	s.pass(time.Minute)
	s.assertLogged("build Succeeded")
}

func TestALeaderThatStopsRecordsTheRunningJobThatItCouldNotNameOnItsPod(t *testing.T) {
	for marked, want := range map[bool]string{true: "", false: "build Unknown"} {
		s := newScene(t)
		s.addPod("a", runner.TokenOnFailure)
		job := s.start("a", "build")
		if marked {
			s.mark("a")
		}
		s.pass(time.Second)
		s.restart()
		s.assertLogged(want)

		s.demand.Jobs["a"] = job
		s.pass(time.Minute)
		s.end("a", job, "success")
		s.pass(5 * time.Minute)
		if stored := summarize(s.history.Records); len(s.finished) != 1 || stored != "build Succeeded" {
			t.Errorf("the log has %q and the history %q, want one record that ends as a success", summarize(s.finished), stored)
		}
	}
}

func TestALossGoesToTheJobThatTheSourceShowsRunningAfterTheRunnerSeemedIdle(t *testing.T) {
	s := newScene(t)
	s.addPod("a", runner.TokenOnFailure)
	earlier, job := s.job("earlier"), s.start("a", "build")
	s.pass(time.Second)
	s.end("a", earlier, "success")
	s.pass(time.Second)
	s.demand.Jobs["a"] = job
	s.pass(5 * time.Second)
	s.exit("a", 137, runner.Evicted)
	s.pass(10 * time.Second)
	s.end("a", job, "failure")
	s.pass(5 * time.Minute)
	s.assertLogged("earlier Succeeded, build Lost Evicted")
}

package rerun_test

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/runner"
)

func (p *pool) expect(record *jobs.Record) {
	p.owed.Expect(p.checker.Policy, []jobs.OpenLoss{{Record: *record, SeenAt: time.Now()}})
}

func TestANewLeaderRerunsALossThatHadNoRecordYet(t *testing.T) {
	for name, named := range map[string]bool{"named": true, "unnamed": false} {
		t.Run(name, func(t *testing.T) {
			underEachBehavior(t, func(w *world) {
				w.ci.checker.Policy.OneJob = false
				ids := w.start(w.ci.job("a"), w.ci.job("b"), w.ci.job("broken"))
				w.FailJob(ids[2])
				w.ci.lose(ids[0])
				open := w.kill(ids[1])
				w.ci.reported[open.Pod] = demand.Job{ID: open.ID, Repository: open.Repository, RunID: open.RunID}
				if !named {
					unnamed(open)
				}
				w.ci.expect(open)
				w.wantRerunsAcrossARestart(ids[0], ids[1])
			})
		})
	}
}

func TestAnOpenLossIsStoredOnceAndOnlyWhileItMayBeRerun(t *testing.T) {
	underEachBehavior(t, func(w *world) {
		wantStored := func(when string, want int) {
			w.t.Helper()
			if hints := w.ci.owed.Hints(); len(hints) != want {
				w.t.Errorf("%s, the status has %+v, want %d", when, hints, want)
			}
		}
		record := w.kill(w.start(w.ci.job("a"))[0])
		w.ci.expect(record)
		wantStored("while the loss is open", 1)
		w.ci.owed.Expect(w.ci.checker.Policy, nil)
		wantStored("after a late success", 0)
		unlisted := *record
		unlisted.Cause = runner.OOMKilled
		w.ci.expect(&unlisted)
		wantStored("for a cause that is not listed", 0)
		w.ci.add(record)
		w.ci.expect(record)
		wantStored("when it is owed already", 1)
	})
}

func TestALossIsNotTakenForAJobThatBeganAndEndedInTheSecondOfItsStart(t *testing.T) {
	underEachBehavior(t, func(w *world) {
		w.ci.checker.Policy.OneJob = false
		_, ids := w.QueueRun(w.ci.job("short"), w.ci.job("long"))
		w.ci.addRunner()
		w.ReleaseJob(ids[0])
		w.pass(2 * time.Second)
		if short, long := w.Job(ids[0]), w.Job(ids[1]); short.RunnerName != long.RunnerName || short.StartedAt.Unix() != long.StartedAt.Unix() {
			w.t.Fatalf("one runner did not start both jobs within a second: %+v, %+v", short, long)
		}
		w.ci.add(unnamed(w.kill(ids[1])))
		w.pass(15 * time.Minute)
		w.wantReruns(ids[1:])
	})
}

package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// This file checks that each loss of a listed cause is rerun once, and nothing else is. Every pool has attempts: 1.

// storeWindow is how long after a loss the operator may need to store it, when a fault refuses its first writes.
const storeWindow = 15 * time.Second

// watchOwed records the runners that a pool's status has named as owed a rerun. No fault excuses those.
func (w *world) watchOwed(ctx context.Context) {
	for ; ctx.Err() == nil; sleep(ctx, 2*pollInterval) {
		past := w.read()
		for _, d := range past.disruptions {
			if !d.rerun || slices.Contains(past.owed, d.prefix) || time.Since(d.at) > time.Minute {
				continue
			}
			if stored, err := w.Pool(ctx, poolOf(d.prefix)); err == nil {
				for _, owed := range stored.Status.Hints.Known().Reruns {
					w.record(func(h *history) { h.owed = append(h.owed, owed.Runner) })
				}
			}
		}
	}
}

// lostToListedCause reports whether a fault that the job's pool reruns has killed it.
func (h history) lostToListedCause(job fakegithub.Job) bool {
	return job.Killed() && slices.ContainsFunc(h.disruptions, func(d disruption) bool { return d.rerun && d.accountsFor(job) })
}

// keptFromBeingStored reports whether the status never owed the job's rerun, while the leader or the API server was down.
func (h history) keptFromBeingStored(job fakegithub.Job) bool {
	return !slices.Contains(h.owed, job.RunnerName) && slices.ContainsFunc(h.delays, func(outage deletionDelay) bool {
		return outage.pod == "" && outage.from.Before(job.CompletedAt.Add(storeWindow)) && outage.to.After(job.CompletedAt.Add(-retryWindow))
	})
}

// judgeReruns returns the reruns that no loss accounts for, the losses that lack their rerun, and how many more do
// because a fault kept them from being stored.
func judgeReruns(past history, jobs []fakegithub.Job) (wrong, missing []finding, unstored int) {
	rerun := map[int64]bool{}
	for _, job := range jobs {
		rerun[job.RerunOf] = true
	}
	for _, job := range jobs {
		found := func(format string) finding {
			return finding{violation: wrongRerun, subject: job.RunnerName, text: fmt.Sprintf("job %d of run %d, which ended on %s as %s at %s, "+format,
				job.ID, job.RunID, job.RunnerName, job.Outcome, timeOfDay(job.CompletedAt))}
		}
		switch lost := past.lostToListedCause(job); {
		case past.personActedOn(job.RunID):
			// judgeStandDowns has those.
		case rerun[job.ID] && job.RerunOf != 0:
			wrong = append(wrong, found("was a rerun itself, and was rerun"))
		case rerun[job.ID] && !lost:
			wrong = append(wrong, found("was rerun with no loss of a listed cause"))
		case rerun[job.ID] || !lost || job.RerunOf != 0:
		case past.keptFromBeingStored(job):
			unstored++
		default:
			missing = append(missing, found("was never rerun"))
		}
	}
	return wrong, missing, unstored
}

// awaitReruns waits for the reruns and decisions that are due, before the pools are expected to be idle.
func (w *world) awaitReruns(ctx context.Context) {
	w.expectNone(ctx, func(context.Context) ([]finding, error) {
		_, missing, _ := judgeReruns(w.read(), w.GitHub.Jobs())
		return missing, nil
	})
	await(ctx, w.cleanup, func() bool { return len(w.wrongStandDowns()) == 0 })
}

func (w *world) wrongStandDowns() []finding {
	return judgeStandDowns(w.read().interventions, w.GitHub.Reruns(), w.LoggedReruns())
}

// checkReruns returns how many jobs were rerun, and how many losses a fault kept from being stored.
func (w *world) checkReruns() (rerun, unstored int) {
	wrong, _, unstored := judgeReruns(w.read(), w.GitHub.Jobs())
	for _, f := range append(wrong, w.wrongStandDowns()...) {
		w.found(f)
	}
	for _, attempt := range w.GitHub.Reruns() {
		if !attempt.ByPerson {
			rerun += len(attempt.Jobs)
		}
	}
	return rerun, unstored
}

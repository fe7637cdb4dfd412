package jobs

import (
	"slices"
	"strconv"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// This file carries a loss from one leader to the next. Its pod is deleted at once, while its record waits for the
// source of demand. A leader that is killed in between would take the only evidence with it.

// OpenLoss is a lost job whose record is not due yet. It has no ID while the runner may have gone on to another job.
type OpenLoss struct {
	Record
	SeenAt time.Time
}

// openLosses returns them in a stable order.
func (t *Tracker) openLosses(sourceAt time.Time) (losses []OpenLoss) {
	for _, w := range t.runners {
		for _, j := range w.jobs {
			if j.Result() != Lost {
				continue
			}
			r := w.record(j)
			if earlier := t.provisionalOf(w, &r); earlier >= 0 {
				r.Key = t.provisional[earlier].Key
			} else if j.ID == "" && w.isEcho(j, &r) {
				continue
			}
			if j.ID != "" && !w.knowsLostJob(j, sourceAt) {
				r = Record{Key: w.name + "/" + strconv.FormatInt(j.loss.seenAt.UnixMilli(), 10), Pod: w.name, Result: Lost, Cause: r.Cause}
			}
			losses = append(losses, OpenLoss{Record: r, SeenAt: j.loss.seenAt})
		}
	}
	slices.SortFunc(losses, func(a, b OpenLoss) int { return byEnd(a.Record, b.Record) })
	return losses
}

// recallLoss makes a job lost if an earlier leader has stored that it was.
func (t *Tracker) recallLoss(r *Record) {
	i := slices.IndexFunc(t.storedLosses, func(stored v1alpha1.OwedRerun) bool { return stored.Record == r.Key })
	if i < 0 || r.Result != Failed && r.Result != Unknown {
		return
	}
	if cause := runner.Cause(t.storedLosses[i].Cause); slices.Contains(runner.Causes, cause) {
		r.Result, r.Cause = Lost, cause
	}
}

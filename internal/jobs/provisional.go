package jobs

import (
	"slices"
	"time"
)

// This file carries a running job's record from one leader to the next. The next one follows the job as if it had no
// record, and amends the provisional one in place of making a second.

// provisionalOf returns the index of the provisional record of r's job, or -1.
func (t *Tracker) provisionalOf(w *watchedRunner, r *Record) int {
	return slices.IndexFunc(t.provisional, func(earlier Record) bool {
		switch {
		case earlier.Pod != r.Pod:
			return false
		case r.ID == "":
			// An unnamed provisional record is that of a terminating pod's last job.
			return earlier.ID == "" || r.Key == r.Pod || r.isAnnotationOf(earlier)
		case earlier.ID == "":
			return earlier.mayBe(r, w.restarts)
		default:
			return earlier.ID == r.ID
		}
	})
}

// settle amends a provisional record with r, unless the job still runs.
func (t *Tracker) settle(w *watchedRunner, index int, r *Record, now time.Time) {
	if r.Provisional {
		return
	}
	settled := t.provisional[index]
	t.provisional = slices.Delete(t.provisional, index, index+1)

	r.Key = settled.Key
	t.recallLoss(r)
	t.changes.Amended = append(t.changes.Amended, *r)

	settled.amend(r)
	t.recorded.inherit(settled, now)
	w.earlier = append(w.earlier, settled)
}

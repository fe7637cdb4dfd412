package pool

import (
	"fmt"
	"math"
	"slices"
)

// SparesSummary is what idleWindow makes of the recent demand.
type SparesSummary struct {
	Desired int
	// Why changes only when the demand does, or Desired.
	Why string
	// Record is what the status should keep for a restart.
	Record []Bursts
}

// followDemand lowers the number of spare runners to the size of the burst that the window's average job came in. It
// halves that once no job has come for half the window, and leaves none after the whole.
func (d *decision) followDemand() {
	window, record := d.Settings.IdleWindow, d.bursts.record
	if window == 0 {
		return
	}
	spares, why := 0, "No job has come within idleWindow."
	if len(record) > 0 {
		spares = d.averageBurst()
		why = fmt.Sprintf("The average job within idleWindow came in a burst of %d.", spares)
		halvedAt := record[len(record)-1].LastJobAt.Add(window / 2)
		if d.requeueAt(halvedAt); !d.now.Before(halvedAt) {
			spares, why = (spares+1)/2, why+" None has come for half that time, which halves the spares."
		}
	}
	switch limit := min(d.size.Idle, d.size.Max); {
	case d.draining():
		spares, why = 0, "The pool is suspended or being deleted."
	case spares > limit:
		spares, why = limit, fmt.Sprintf("Recent jobs call for more, but %s allows %d.", d.sparesLimit(), limit)
	case spares == 0 && limit > 0 && !d.Settings.HasSource:
		spares, why = 1, why+" One spare stays, because a pool with no source of demand sees only the jobs that its runners take."
	}
	d.size.Idle = spares
	d.plan.Summary.Spares = &SparesSummary{Desired: spares, Why: why, Record: slices.Clone(record)}
}

// averageBurst weighs each burst by its jobs, so that many single jobs do not hide a matrix, and one huge burst does
// not set the size alone. Bursts that leave the window can lower it, but only a job can raise it.
func (d *decision) averageBurst() int {
	var jobs, sizeSum int64
	average := int64(math.MaxInt32)
	for i, b := range slices.Backward(d.bursts.record) {
		jobs, sizeSum = jobs+b.Jobs, sizeSum+b.SizeSum
		d.requeueAt(b.LastJobAt.Add(d.Settings.IdleWindow))
		// The bursts from here on have been all that the window held, at some time since the last job.
		if i == 0 || d.now.Sub(d.bursts.record[i-1].LastJobAt) >= d.Settings.IdleWindow {
			average = min(average, (sizeSum+jobs-1)/jobs)
		}
	}
	return int(average)
}

// sparesLimit names the field that bounds the spares.
func (d *decision) sparesLimit() string {
	switch {
	case d.size.Max < d.size.Idle:
		return "maxRunners"
	case d.schedule != nil && d.schedule.IdleRunners != nil:
		return fmt.Sprintf("idleRunners of schedule %q", d.schedule.Name)
	default:
		return "idleRunners"
	}
}

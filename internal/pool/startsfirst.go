package pool

import "time"

const (
	// burstSize is how many starts in flight are worth keeping other writes away from.
	burstSize = 8
	// burstTail is how long a burst outlasts its starts. The scheduler and the kubelets still need the API server for them.
	burstTail = time.Second
)

// putStartsFirst has busy labels and the clean-up give way to a burst of starts, because jobs wait only for those.
func (d *decision) putStartsFirst() {
	until := d.burstUntil
	if d.startsInFlight+d.gated >= burstSize {
		until = d.now.Add(burstTail)
	}
	d.plan.BurstUntil = until
	d.requeueAt(until)
	d.inputs.InBurst = d.now.Before(until)
	// An ended pod holds a place under maxRunners, perhaps one in a quota, and its cache volume.
	d.inputs.NeedsRoom = d.desired-d.usable > d.size.Max-d.pods || d.creates.Failing() || d.leases != nil
}

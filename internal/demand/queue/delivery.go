package queue

import (
	"hash/maphash"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/internal/demand/webhook"
)

const maxDeliveryIDs = 8

var deliverySeed = maphash.MakeSeed()

// recordDelivery applies a delivery about r, and reports whether only a poll can tell what it means.
func (s *jobStore) recordDelivery(r *repository, d webhook.Delivery, now time.Time) (needsPoll bool) {
	r.deliveredAt = now
	if d.Enterprise != "" && d.Enterprise != r.enterprise {
		r.enterprise = d.Enterprise
		if len(r.unfinished) > 0 {
			s.reassign(func(j *job) bool { return j.repository == r }, now)
		}
	}
	if d.Job == nil {
		return true
	}
	r.jobDeliveredAt = now
	o := observation{details: *d.Job, state: deliveredState(d), at: now, delivery: &d}
	before, after := s.record(r, o, now)
	// Deliveries from before and after an approval may have come in any order.
	return straddlesApproval(before, o.state, after)
}

// deliveredState reconciles action and status. A job that needs approval is first "queued" with the status "waiting".
func deliveredState(d webhook.Delivery) jobState {
	byAction, byStatus := states[d.Action], states[d.Job.Status]
	if straddlesApproval(byAction, byStatus) {
		return jobWaiting
	}
	return max(byAction, byStatus)
}

func straddlesApproval(seen ...jobState) bool {
	return slices.Min(seen) == jobWaiting && slices.Max(seen) == jobQueued
}

// approvalHistory puts the deliveries queued, waiting, queued in order. They carry no time or number that would.
type approvalHistory struct {
	// deliveryIDs holds hashes, by which duplicates are found.
	deliveryIDs []uint64
	// queuedActions counts the action "queued", which is sent when a job is created and again when it is approved.
	queuedActions       int
	wasQueued, approved bool
}

// add records a delivery about a job that has not started, and returns the job's state. Where the history can be
// read both ways, the job counts as queued: a spare runner costs less than a job that waits.
func (h *approvalHistory) add(current jobState, o observation) jobState {
	id := maphash.String(deliverySeed, o.delivery.ID)
	if o.delivery.ID != "" && slices.Contains(h.deliveryIDs, id) {
		return current
	}
	if len(h.deliveryIDs) < maxDeliveryIDs {
		h.deliveryIDs = append(h.deliveryIDs, id)
	}
	if o.delivery.Action == "queued" {
		h.queuedActions++
	}
	h.wasQueued = h.wasQueued || o.state == jobQueued
	h.approved = h.approved || h.wasQueued && h.queuedActions > 1 || current == jobWaiting && o.state == jobQueued
	if h.approved {
		return jobQueued
	}
	return o.state
}

package scaleset

import (
	"context"
	"slices"
)

// addOffer records a job that GitHub Enterprise Server wants acquired. An offer is never withdrawn: asking for a job
// that is gone is harmless, whereas a message does not show whether a cancellation came before or after the offer.
func (l *listener) addOffer(requestID int64) {
	if len(l.offers) < maxTrackedJobs && !slices.Contains(l.offers, requestID) {
		l.offers = append(l.offers, requestID)
	}
}

// acquire asks for as many offered jobs as there is room for, and keeps the other offers for later.
func (l *listener) acquire(ctx context.Context, capacity int) error {
	for {
		wanted := min(len(l.offers), capacity-l.counts.TotalAssignedJobs)
		if wanted <= 0 {
			return nil
		}
		won, err := l.session.Acquire(ctx, l.offers[:wanted])
		if err != nil {
			return err
		}
		l.offers = l.offers[wanted:]
		// The next statistics will include them, but their runners can start now.
		l.counts.TotalAssignedJobs += min(len(won), wanted)
		l.publish()
	}
}

// findMissedOffers lists the jobs on offer if the counts show more than we know of. GitHub may announce a job only
// once, to an earlier session or in a message that was lost.
func (l *listener) findMissedOffers(ctx context.Context) {
	if l.counts.TotalAvailableJobs <= len(l.offers) {
		l.missedOffers = 0
		return
	}
	offers, err := l.service.Offers(ctx, l.set.ID)
	for _, requestID := range offers {
		l.addOffer(requestID)
	}
	// Without the list, only a new session may have the offers repeated, but it lets another owner in. So it is tried
	// once, and only when a second count shows that no message is on its way.
	if err != nil && l.counts.TotalAssignedJobs < l.state.currentCapacity() {
		l.missedOffers++
		l.replaceSession = l.missedOffers == 2
	}
}

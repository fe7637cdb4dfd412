package pool

import (
	"github.com/runneroperator/runner-operator/internal/problem"
)

// heldQuote keeps the status still while starts fail for one reason, but print something different each time.
type heldQuote struct {
	shown *problem.Problem
	// latest is what the latest failed start printed.
	latest string
}

// onFailure takes a new quote with a new fault, or once two starts in a row have printed it.
func (h *heldQuote) onFailure(why *problem.Problem, first bool) {
	if first || !h.holds(why) || why.Quote == h.latest {
		h.shown = why
	}
	h.latest = why.Quote
}

func (h *heldQuote) holds(fault *problem.Problem) bool {
	return fault != nil && h.shown != nil && h.shown.Quote != "" && fault.Message == h.shown.Message
}

// steady returns a fault with the quote that the status already shows for it.
func (h *heldQuote) steady(fault *problem.Problem) *problem.Problem {
	if h.holds(fault) {
		return h.shown
	}
	return fault
}

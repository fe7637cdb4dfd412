package simulation

import (
	"time"

	"github.com/runneroperator/runner-operator/internal/pool"
)

// This file adds idleWindow to a history.

// KeepSpares is the way to break it.
const KeepSpares Bug = "keeps its spares in a quiet pool"

// idleWindow is short, so that it ends among the faults. windowSpares is the most that such a pool keeps.
const idleWindow, windowSpares = 90 * time.Second, 3

// spares is the record of recent demand that the status holds.
type spares struct{ hintedBursts []pool.Bursts }

// addIdleWindow gives one to every seventh pool.
func (h *History) addIdleWindow() {
	if h.Seed%7 == 1 {
		h.IdleWindow, h.Idle = idleWindow, windowSpares
	}
}

func (w *world) observeSpares(seen *pool.Observed) {
	seen.Settings.OneJob = w.history.Kind == JIT || w.history.Kind == OneJob
	if w.bug != KeepSpares {
		seen.Settings.IdleWindow, seen.HintedBursts = w.history.IdleWindow, w.hintedBursts
	}
}

// storeSpares writes the status, unless writes fail.
func (w *world) storeSpares(sum *pool.SparesSummary) {
	if sum != nil && !w.under(FailedWrites) {
		w.hintedBursts = sum.Record
	}
}

// sizeAtRest is the pool's size long after its last job.
func (w *world) sizeAtRest() int {
	size := w.settings.Size
	switch {
	case w.history.IdleWindow == 0:
	case w.history.HasSource:
		size.Idle = 0
	default:
		size.Idle = 1
	}
	return pool.Target(size, 0, 0)
}

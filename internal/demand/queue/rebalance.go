package queue

import (
	"cmp"
	"slices"
	"strings"
)

// availability is how well a pool can serve a job. Less is better.
type availability int

const (
	hasRoom availability = iota
	isFull
	isFailing
	isStopped
)

// availability returns the pool's if it had extra more jobs.
func (p *pool) availability(extra int) availability {
	switch {
	case p.capacity <= 0:
		return isStopped
	case p.failing:
		return isFailing
	case p.queued+len(p.runningOn)+extra > p.capacity:
		return isFull
	default:
		return hasRoom
	}
}

// byPreference leaves general pools free for the jobs that only they can take.
func byPreference(a, b *pool) int {
	return cmp.Or(
		cmp.Compare(a.coverage.breadth(), b.coverage.breadth()),
		cmp.Compare(len(a.labels), len(b.labels)),
		strings.Compare(a.name, b.name),
	)
}

// mostAvailable returns the first of the pools that can best serve one more job.
func mostAvailable(pools []*pool) *pool {
	return slices.MinFunc(pools, func(a, b *pool) int { return cmp.Compare(a.availability(1), b.availability(1)) })
}

// rebalance moves the queued jobs that a pool cannot serve to pools that can serve them better. A pool within its
// capacity keeps its jobs, since it has started pods for them. A job that fits one pool stays, however that pool fares.
func (s *jobStore) rebalance() {
	for moved := true; moved; {
		moved = false
		for _, p := range s.pools {
			for p.giveOneJobAway() {
				moved = true
			}
		}
	}
}

func (p *pool) giveOneJobAway() bool {
	own := p.availability(0)
	if own == hasRoom {
		return false
	}
	for _, b := range p.backlogs {
		if target := mostAvailable(b.candidates); target.availability(1) < own {
			newest := b.jobs.Back().Value.(*job)
			p.removeQueued(newest)
			target.addQueued(newest, b.candidates)
			return true
		}
	}
	return false
}

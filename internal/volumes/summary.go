package volumes

import (
	"cmp"
	"maps"
	"slices"

	"github.com/runneroperator/runner-operator/internal/problem"
)

// Summary is how a pool's cache stands.
type Summary struct {
	// Listed is set once the claims have been read. Until then, the counts of volumes and the releases mean nothing.
	Listed                bool
	InUse, Free, Deleting int
	// Releases are what the next operator needs to reuse the free volumes, the most recently used first.
	Releases []Release

	// Starts and Discarded count since the Store was made.
	Starts    map[Start]int
	Discarded map[Cause]int
	// Problem is why pods start cold, or volumes are not deleted.
	Problem *problem.Problem
}

// Summary describes the volumes as the decision found them.
func (p *Planner) Summary() *Summary {
	s := p.store
	sum := &Summary{Listed: !s.listedAt.IsZero(), Starts: maps.Clone(s.starts), Discarded: maps.Clone(s.discarded)}
	for _, e := range s.entries {
		switch {
		case e.Deleting:
			sum.Deleting++
		case s.held(e):
			sum.InUse++
		case s.isFree(e) && p.causeOf(e) == "":
			sum.Free++
			sum.Releases = append(sum.Releases, Release{Runner: e.Holder, LastUsed: e.lastUsed})
		default:
			sum.Deleting++
		}
	}
	slices.SortStableFunc(sum.Releases, func(a, b Release) int { return b.LastUsed.Compare(a.LastUsed) })

	sum.Problem = cmp.Or(s.fresh.problem, s.warm.problem)
	if sum.Deleting > 0 {
		sum.Problem = cmp.Or(sum.Problem, s.discards.problem)
	}
	if list := s.seen.Listing; list.Denied || list.Problem != nil && !sum.Listed {
		sum.Problem = coldProblem(list.Problem)
	}
	return sum
}

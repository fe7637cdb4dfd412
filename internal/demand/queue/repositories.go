package queue

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// maxQuietRepositories is how many with no jobs are polled because deliveries named them.
const maxQuietRepositories = 25

// ensurePolls returns the polls of a pool's repositories in order of name, and creates those that are missing.
func (p *poller) ensurePolls(s *source, now time.Time) (polls []*repositoryPoll) {
	ensure := func(names []string, first pollStatus) {
		for _, name := range names {
			key := strings.ToLower(name)
			if p.polls[key] == nil {
				p.polls[key] = &repositoryPoll{pollStatus: first, name: name, addedAt: now, runs: map[int64]*polledRun{}}
			}
			polls = append(polls, p.polls[key])
		}
	}
	// A hint has done its work once the repository is read. If that has jobs, they keep it polled.
	s.unreadHints = slices.DeleteFunc(s.unreadHints, func(name string) bool {
		r := p.polls[strings.ToLower(name)]
		return r != nil && (!r.confirmedAt.IsZero() || r.err.Denied())
	})
	c := s.pool.coverage
	ensure(slices.AppendSeq(slices.Clone(s.unreadHints), maps.Values(c.listed)), pollStatus{urgent: true})
	if c.discovers() {
		for _, name := range p.recent {
			// Once the pool is up to date, deliveries tell it of the jobs that a push has started.
			delivered := !p.sourceAdded && !s.confirmedAt.IsZero() && p.deliveriesArrive(strings.ToLower(name), s.period, now)
			ensure([]string{name}, pollStatus{urgent: !delivered})
		}
	}
	if c.listed == nil {
		active := p.activeRepositories(c, now)
		s.getsDeliveries = s.getsDeliveries || len(active) > 0
		// Deliveries keep these up to date, and in a large organization they change all the time.
		ensure(active, pollStatus{urgent: p.sourceAdded, triedAt: now})
	}
	slices.SortFunc(polls, func(a, b *repositoryPoll) int { return strings.Compare(a.name, b.name) })
	return slices.Compact(polls)
}

// checkOnPushes asks for a poll of each repository that has risen in the list of recent pushes with no delivery since
// the last list. The delivery may be lost, and in a busy organization the repository is soon no longer polled.
func (p *poller) checkOnPushes(recent []string, now time.Time) {
	for place, name := range recent {
		before, r := slices.Index(p.recent, name), p.stored(strings.ToLower(name))
		if (before < 0 || place < before) && r != nil && r.webhookWorks(now) && r.jobDeliveredAt.Before(p.discovery.confirmedAt) {
			p.requestPoll(r, now)
		}
	}
}

// activeRepositories returns the covered ones that have jobs, await an early poll, or were lately named by a delivery.
func (p *poller) activeRepositories(c coverage, now time.Time) (names []string) {
	var quiet []*repository
	for _, r := range p.queues.store.repositories {
		switch {
		case !c.covers(r):
		case r.assigned > 0 || !p.requestedAt[r.key.name].IsZero():
			names = append(names, r.name)
		case now.Sub(r.deliveredAt) < repositoryTTL:
			quiet = append(quiet, r)
		}
	}
	slices.SortFunc(quiet, func(a, b *repository) int { return b.deliveredAt.Compare(a.deliveredAt) })
	for _, r := range quiet[:min(len(quiet), maxQuietRepositories)] {
		names = append(names, r.name)
	}
	return names
}

package queue

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/internal/github"
)

const (
	// recentRepositories is how many are polled for an organization with no list. Each costs three requests when
	// a token is new, and an App's is new every hour.
	recentRepositories = 25
	// namedRepositories is how many more are polled because deliveries named them, beside all that have jobs.
	namedRepositories = 25
)

// round is what a poller does next.
type round struct {
	discover bool
	due      []*watch
	// at is when to plan again if there is nothing to do.
	at time.Time
}

// pollNeed is what the pools ask of one thing that is polled.
type pollNeed struct {
	// period is the shortest among those pools.
	period time.Duration
	// retry is set if a failure is tried again soon, rather than after the period.
	retry bool
	// early is when the period is cut short, if it is.
	early time.Time
}

func (n pollNeed) with(period time.Duration, retry bool) pollNeed {
	if n.period == 0 || period < n.period {
		n.period = period
	}
	n.retry = n.retry || retry
	return n
}

// plan brings the watches and the pools' health up to date, and picks what to read. It needs the lock.
func (p *poller) plan(budget github.RateLimit, now time.Time) round {
	discovery, needs := p.needs(budget, now)
	next := round{at: now.Add(sweepEvery)}
	isDue := func(r *pollRecord, need pollNeed) bool {
		at := p.dueAt(r, need, budget)
		if at.Before(next.at) {
			next.at = at
		}
		return !at.After(now)
	}
	if next.discover = discovery.period > 0 && isDue(&p.discovery, discovery); next.discover {
		return next
	}
	for key, need := range needs {
		w := p.watches[key]
		need.early = p.earlyAt(key, w, budget, now)
		if isDue(&w.pollRecord, need) {
			next.due = append(next.due, w)
			delete(p.asked, key)
		}
	}
	return next
}

// needs gathers what the pools ask for, and judges their health on the way.
func (p *poller) needs(budget github.RateLimit, now time.Time) (discovery pollNeed, needs map[string]pollNeed) {
	needs = map[string]pollNeed{}
	if p.joined {
		p.discovery.urgent = true
	}
	for _, s := range p.sources {
		watches := p.watchesOf(s, now)
		p.judge(s, watches, budget, now)
		if s.tally.coverage.discovers() {
			discovery = discovery.with(s.period, len(watches) == 0 || !p.discovery.fault.Denied())
		}
		// A refusal costs rate budget, so when all fail, one repository tries for the rest.
		scout := likeliestToAnswer(watches)
		for key, w := range watches {
			needs[key] = needs[key].with(s.period, s.problem != nil && w == scout || s.problem == nil && !w.fault.Denied())
		}
	}
	if p.joined {
		for _, w := range p.watches {
			w.urgent = true
		}
	}
	p.joined = false
	maps.DeleteFunc(p.watches, func(key string, _ *watch) bool { return needs[key].period == 0 })
	maps.DeleteFunc(p.asked, func(key string, _ time.Time) bool { return needs[key].period == 0 })
	shareOverflow(p.queues.ledger.pools)
	return discovery, needs
}

// watchesOf returns the watches of a pool's repositories by lower-case name, and starts those that are missing.
func (p *poller) watchesOf(s *queueSource, now time.Time) map[string]*watch {
	c := s.tally.coverage
	watches := map[string]*watch{}
	add := func(names []string, first pollRecord) {
		for _, name := range names {
			key := strings.ToLower(name)
			if p.watches[key] == nil {
				p.watches[key] = &watch{pollRecord: first, name: name, runs: map[int64]*watchedRun{}}
			}
			watches[key] = p.watches[key]
		}
	}
	add(slices.Collect(maps.Values(c.listed)), pollRecord{urgent: true})
	if c.discovers() {
		add(p.recent, pollRecord{urgent: true})
	}
	if c.listed == nil {
		named := p.namedFor(c, now)
		s.hearsDeliveries = s.hearsDeliveries || len(named) > 0
		// Deliveries keep these up to date, and in a large organization they change all the time.
		add(named, pollRecord{urgent: p.joined, triedAt: now})
	}
	return watches
}

// namedFor returns the covered repositories that have jobs, await an early poll, or were lately named by a delivery.
func (p *poller) namedFor(c coverage, now time.Time) (names []string) {
	var quiet []*trackedRepository
	for _, r := range p.queues.ledger.repositories {
		if !c.covers(r) {
			continue
		}
		if _, asked := p.asked[r.key.name]; asked || r.counted > 0 {
			names = append(names, r.name)
		} else if now.Sub(r.namedAt) < namedRepositoryKeptFor {
			quiet = append(quiet, r)
		}
	}
	slices.SortFunc(quiet, func(a, b *trackedRepository) int { return b.namedAt.Compare(a.namedAt) })
	for _, r := range quiet[:min(len(quiet), namedRepositories)] {
		names = append(names, r.name)
	}
	return names
}

func likeliestToAnswer(watches map[string]*watch) (best *watch) {
	for _, key := range slices.Sorted(maps.Keys(watches)) {
		if w := watches[key]; best == nil || w.confirmedAt.After(best.confirmedAt) {
			best = w
		}
	}
	return best
}

// earlyAt returns when a repository needs a poll before its period is up, or zero.
func (p *poller) earlyAt(key string, w *watch, budget github.RateLimit, now time.Time) (at time.Time) {
	timing := p.queues.timing
	if !w.passBegan.IsZero() {
		return w.triedAt
	}
	if r := p.queues.ledger.repositories[repositoryKey{p.host, key}]; r != nil {
		busy := r.counted > 0 || now.Sub(r.missedAt) < timing.afterglow
		if busy && (r.missedAt.After(r.deliveredAt) || now.Sub(r.deliveredAt) > timing.deliveriesTrustedFor) {
			at = w.triedAt.Add(timing.busyPeriod(budget))
		}
	}
	if asked, ok := p.asked[key]; ok {
		at = soonerOf(asked.Add(timing.debounce), at)
	}
	return at
}

func (p *poller) dueAt(r *pollRecord, need pollNeed, budget github.RateLimit) time.Time {
	switch {
	case r.isBarredAt(r.triedAt):
		return r.fault.RetryAt
	case r.urgent:
		return r.triedAt
	case r.fault != nil && need.retry, r.awaitsBudget():
		return r.triedAt.Add(p.queues.timing.retryAfter(r.failures))
	case isScarce(budget) && budget.Reset.After(r.triedAt):
		return soonerOf(r.triedAt.Add(scarceBudgetSlowdown*need.period), budget.Reset)
	case r.fault != nil:
		return r.triedAt.Add(need.period)
	default:
		return soonerOf(r.triedAt.Add(need.period), need.early)
	}
}

// soonerOf returns the sooner of at and other, unless other is zero.
func soonerOf(at, other time.Time) time.Time {
	if !other.IsZero() && other.Before(at) {
		return other
	}
	return at
}

package queue

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/internal/backoff"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/times"
)

const (
	minPeriod = time.Second
	// busyInterval is the time between polls of a repository that has jobs and no working webhook. It is
	// slowBusyInterval once half of the rate limit is used.
	busyInterval     = 3 * time.Second
	slowBusyInterval = 15 * time.Second
	// frugalBusyInterval is the longest that such a poll waits for the allowance of early polls to refill.
	frugalBusyInterval = 30 * time.Second
	// maxDeliveredInterval is how long deliveries alone may speak for a repository or run with no job of a pool, while
	// the allowance for checking on them is spent.
	maxDeliveredInterval = 5 * time.Minute
	// coolDown is how long a repository stays busy after its last job, since the next may have waited for that one.
	coolDown = 15 * time.Second
	// debounce gathers the deliveries that ask for an early poll.
	debounce = time.Second
	// webhookTTL is how long after a delivery a repository's webhook counts as working.
	webhookTTL = 10 * time.Minute
)

var retryBackoff = backoff.Backoff{Base: time.Second, Max: 8 * time.Second}

// plan is what a poller does next.
type plan struct {
	discover bool
	due      []*repositoryPoll
	// at is when to schedule again, unless a read ends sooner.
	at time.Time
}

// pollPolicy is what the pools ask of one thing that is polled.
type pollPolicy struct {
	// period is the shortest among those pools. It is zero if none needs the poll.
	period time.Duration
	// retry is set if a failure is retried with backoff, rather than after the period.
	retry bool
	// owner is the pool in whose lanes it is read. Of those with that period, it has the fewest repositories.
	owner *source
	// ownerPolls is how many that pool has.
	ownerPolls int
}

func (p pollPolicy) merge(s *source, polls int, retry bool) pollPolicy {
	if p.owner == nil || cmp.Or(cmp.Compare(s.period, p.period), cmp.Compare(polls, p.ownerPolls)) < 0 {
		p.period, p.owner, p.ownerPolls = s.period, s, polls
	}
	p.retry = p.retry || retry
	return p
}

// schedule updates the set of polled repositories and the pools' health, and picks what to read. It needs the lock.
func (p *poller) schedule(limit github.RateLimit, now time.Time) plan {
	discovery, policies := p.syncSources(limit, now)
	next := plan{at: now.Add(expireInterval)}
	isDue := func(at time.Time) bool {
		if at.After(now) {
			next.at = times.Earlier(next.at, at)
		}
		return !at.After(now)
	}
	if discovery.period > 0 && !p.discovery.reading {
		next.discover = isDue(p.discovery.dueAt("", discovery, discovery.period, limit))
	}
	dueAt := map[string]time.Time{}
	for key, policy := range policies {
		if p.polls[key].reading {
			continue
		}
		if at := p.dueAt(key, policy, limit, now); isDue(at) {
			dueAt[key] = at
		}
	}
	for _, s := range p.sources {
		s.busyLane.waiting, s.quietLane.waiting = nil, nil
	}
	longestDueFirst := func(a, b string) int { return cmp.Or(dueAt[a].Compare(dueAt[b]), cmp.Compare(a, b)) }
	for _, key := range slices.SortedFunc(maps.Keys(dueAt), longestDueFirst) {
		if p.admit(key, policies[key], now) {
			next.due = append(next.due, p.polls[key])
		}
	}
	return next
}

// admit prepares the read of a repository that is due, unless its lane is full.
func (p *poller) admit(key string, policy pollPolicy, now time.Time) bool {
	poll, r, requested := p.polls[key], p.stored(key), !p.requestedAt[key].IsZero()
	busy := r != nil && r.needsBusyPolls(now)
	if poll.lane = policy.owner.quietLane; busy || requested {
		poll.lane = policy.owner.busyLane
	}
	if poll.lane.reading >= maxPollsInFlight {
		poll.lane.waiting = append(poll.lane.waiting, poll)
		return false
	}
	poll.lane.reading++
	if poll.settledRunInterval = min(policy.period, maxSettledRunInterval); poll.urgent || requested {
		poll.unsettleRuns()
	}
	if poll.early = busy && policy.period > busyInterval; poll.early {
		p.polledEarlyAt = now
	}
	// A pass that began in full stays so.
	poll.delivered = (poll.delivered || poll.passBegan.IsZero()) && !poll.urgent && !requested && p.deliveriesArrive(key, policy.period, now)
	delete(p.requestedAt, key)
	return true
}

// stored returns the store's record of a repository, or nil.
func (p *poller) stored(key string) *repository {
	return p.queues.store.repositories[repositoryKey{p.host, key}]
}

// deliveriesArrive reports whether a repository has a webhook that works. One that has broken is noticed within the
// period, by the lack of deliveries about any repository.
func (p *poller) deliveriesArrive(key string, period time.Duration, now time.Time) bool {
	r := p.stored(key)
	return r != nil && r.webhookWorks(now) && now.Sub(p.deliveredAt) < period
}

// dueAt returns when a repository is read next.
func (p *poller) dueAt(key string, policy pollPolicy, limit github.RateLimit, now time.Time) time.Time {
	poll := p.polls[key]
	at := poll.dueAt(key, policy, p.interval(key, policy.period, limit, now), limit)
	routine := !poll.urgent && !poll.doubted && poll.err == nil && poll.passBegan.IsZero() && p.requestedAt[key].IsZero()
	if routine && p.deliveriesArrive(key, policy.period, now) && p.stored(key).assigned == 0 && p.deliveryChecks.isSpent() {
		latest := times.Later(poll.triedAt, poll.addedAt).Add(maxDeliveredInterval)
		return times.Later(at, times.Earlier(latest, p.deliveredAt.Add(policy.period)))
	}
	return at
}

// syncSources keeps a poll for each repository that a pool needs, and updates each pool's health.
func (p *poller) syncSources(limit github.RateLimit, now time.Time) (discovery pollPolicy, policies map[string]pollPolicy) {
	policies = map[string]pollPolicy{}
	if p.sourceAdded {
		p.discovery.urgent = true
		for _, r := range p.polls {
			r.urgent = true
		}
	}
	for _, s := range p.sources {
		polls := p.ensurePolls(s, now)
		p.updateHealth(s, polls, limit, now)
		p.updateSlowed(s, polls, now)
		if s.pool.coverage.discovers() {
			discovery = discovery.merge(s, len(polls), len(polls) == 0 || !p.discovery.err.Denied())
		}
		// An error counts against the rate limit, so when all fail, the one that answered last retries for the rest.
		var probe *repositoryPoll
		if s.problem != nil && len(polls) > 0 {
			probe = slices.MaxFunc(polls, func(a, b *repositoryPoll) int { return a.confirmedAt.Compare(b.confirmedAt) })
		}
		for _, r := range polls {
			key := strings.ToLower(r.name)
			policies[key] = policies[key].merge(s, len(polls), r == probe || s.problem == nil && !r.err.Denied())
			r.owner = policies[key].owner
		}
	}
	p.sourceAdded = false
	maps.DeleteFunc(p.polls, func(key string, _ *repositoryPoll) bool { return policies[key].period == 0 })
	maps.DeleteFunc(p.requestedAt, func(key string, _ time.Time) bool { return policies[key].period == 0 })
	return discovery, policies
}

// interval returns how long after a good read a repository is read again.
func (p *poller) interval(key string, period time.Duration, limit github.RateLimit, now time.Time) time.Duration {
	poll, r, interval := p.polls[key], p.stored(key), period
	switch {
	case !poll.passBegan.IsZero():
		return 0
	case r == nil || !r.needsBusyPolls(now):
	case p.earlyPolls.isSpent():
		interval = min(period, frugalBusyInterval, p.earlyPolls.refilledAt(now).Sub(poll.triedAt))
	case limit.Known && limit.Remaining < limit.Limit/2:
		interval = min(period, slowBusyInterval)
	default:
		interval = min(period, busyInterval)
	}
	if interval == period && !poll.beganAt.IsZero() {
		// The period counts from the start of a read, so that waiting for other pools does not stretch it.
		interval -= min(poll.triedAt.Sub(poll.beganAt), period/2)
	}
	if requestedAt, ok := p.requestedAt[key]; ok {
		return min(interval, requestedAt.Add(debounce).Sub(poll.triedAt))
	}
	return interval
}

func (r *repository) needsBusyPolls(now time.Time) bool {
	busy := r.assigned > 0 || now.Sub(r.deliveryMissedAt) < coolDown
	return busy && !r.webhookWorks(now)
}

func (r *repository) webhookWorks(now time.Time) bool {
	return !r.deliveryMissedAt.After(r.jobDeliveredAt) && now.Sub(r.jobDeliveredAt) <= webhookTTL
}

func (s *pollStatus) dueAt(key string, policy pollPolicy, interval time.Duration, limit github.RateLimit) time.Time {
	switch {
	case s.isRateLimitedAt(s.triedAt):
		return s.err.RetryAt
	case s.urgent, s.doubted:
		return s.triedAt
	case s.err.Denied() && policy.retry:
		return s.triedAt.Add(backoff.Lasting(s.triedAt.Sub(s.failingSince), retryBackoff.Delay(key, s.failures), backoff.MaxWhileDown))
	case s.err != nil && policy.retry, s.isDeferred():
		return s.triedAt.Add(retryBackoff.Delay(key, s.failures))
	case isLow(limit) && limit.Reset.After(s.triedAt):
		return times.Earlier(s.triedAt.Add(2*policy.period), limit.Reset)
	case s.err.Denied():
		return s.triedAt.Add(backoff.Lasting(s.triedAt.Sub(s.failingSince), policy.period, backoff.MaxWhileDegraded))
	case s.err != nil:
		return s.triedAt.Add(policy.period)
	default:
		return s.triedAt.Add(interval)
	}
}

// isLow holds for the last fifth of a rate limit. The client defers polls altogether in the last tenth.
func isLow(limit github.RateLimit) bool { return limit.Known && limit.Remaining < limit.Limit/5 }

package queue

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/internal/backoff"
	"github.com/runneroperator/runner-operator/internal/github"
)

const (
	minPeriod = time.Second
	// busyInterval is the time between polls of a repository that has jobs and no working webhook. It is
	// slowBusyInterval once half of the rate limit is used.
	busyInterval     = 3 * time.Second
	slowBusyInterval = 15 * time.Second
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
	// at is when to schedule again if nothing is due.
	at time.Time
}

// pollPolicy is what the pools ask of one thing that is polled.
type pollPolicy struct {
	// period is the shortest among those pools. It is zero if none needs the poll.
	period time.Duration
	// retry is set if a failure is retried with backoff, rather than after the period.
	retry bool
}

func (p pollPolicy) merge(period time.Duration, retry bool) pollPolicy {
	return pollPolicy{min(cmp.Or(p.period, period), period), p.retry || retry}
}

// schedule updates the set of polled repositories and the pools' health, and picks what to read. It needs the lock.
func (p *poller) schedule(limit github.RateLimit, now time.Time) plan {
	discovery, policies := p.syncSources(limit, now)
	next := plan{at: now.Add(expireInterval)}
	if discovery.period > 0 {
		next.at = earlier(next.at, p.discovery.dueAt("", discovery, discovery.period, limit))
		if next.discover = !next.at.After(now); next.discover {
			return next
		}
	}
	for key, policy := range policies {
		r := p.polls[key]
		at := r.dueAt(key, policy, p.interval(key, policy.period, limit, now), limit)
		if next.at = earlier(next.at, at); at.After(now) {
			continue
		}
		if r.runningRunInterval = min(policy.period, maxRunningRunInterval); r.urgent || !p.requestedAt[key].IsZero() {
			r.forgetRunningRuns()
		}
		next.due = append(next.due, r)
		delete(p.requestedAt, key)
	}
	return next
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
		if s.pool.coverage.discovers() {
			discovery = discovery.merge(s.period, len(polls) == 0 || !p.discovery.err.Denied())
		}
		// An error counts against the rate limit, so when all fail, the one that answered last retries for the rest.
		var probe *repositoryPoll
		if s.problem != nil && len(polls) > 0 {
			probe = slices.MaxFunc(polls, func(a, b *repositoryPoll) int { return a.confirmedAt.Compare(b.confirmedAt) })
		}
		for _, r := range polls {
			key := strings.ToLower(r.name)
			policies[key] = policies[key].merge(s.period, r == probe || s.problem == nil && !r.err.Denied())
		}
	}
	p.sourceAdded = false
	maps.DeleteFunc(p.polls, func(key string, _ *repositoryPoll) bool { return policies[key].period == 0 })
	maps.DeleteFunc(p.requestedAt, func(key string, _ time.Time) bool { return policies[key].period == 0 })
	return discovery, policies
}

// interval returns how long after a good read a repository is read again.
func (p *poller) interval(key string, period time.Duration, limit github.RateLimit, now time.Time) time.Duration {
	poll, r, interval := p.polls[key], p.queues.store.repositories[repositoryKey{p.host, key}], period
	switch {
	case !poll.passBegan.IsZero():
		return 0
	case r == nil || !r.needsBusyPolls(now):
	case limit.Known && limit.Remaining < limit.Limit/2:
		interval = min(period, slowBusyInterval)
	default:
		interval = min(period, busyInterval)
	}
	if requestedAt, ok := p.requestedAt[key]; ok {
		return min(interval, requestedAt.Add(debounce).Sub(poll.triedAt))
	}
	return interval
}

func (r *repository) needsBusyPolls(now time.Time) bool {
	busy := r.assigned > 0 || now.Sub(r.deliveryMissedAt) < coolDown
	webhookWorks := !r.deliveryMissedAt.After(r.jobDeliveredAt) && now.Sub(r.jobDeliveredAt) <= webhookTTL
	return busy && !webhookWorks
}

func (s *pollStatus) dueAt(key string, policy pollPolicy, interval time.Duration, limit github.RateLimit) time.Time {
	switch {
	case s.isRateLimitedAt(s.triedAt):
		return s.err.RetryAt
	case s.urgent:
		return s.triedAt
	case s.err != nil && policy.retry, s.isDeferred():
		return s.triedAt.Add(retryBackoff.Delay(key, s.failures))
	case isLow(limit) && limit.Reset.After(s.triedAt):
		return earlier(s.triedAt.Add(2*policy.period), limit.Reset)
	case s.err != nil:
		return s.triedAt.Add(policy.period)
	default:
		return s.triedAt.Add(interval)
	}
}

// isLow holds for the last fifth of a rate limit. The client defers polls altogether in the last tenth.
func isLow(limit github.RateLimit) bool { return limit.Known && limit.Remaining < limit.Limit/5 }

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

package queue

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/times"
)

// giveWayAfter is how long a pool's polls may fail before other pools get its jobs. It rides out a brief outage,
// which would otherwise make a second pool start pods for the same jobs.
const giveWayAfter = 30 * time.Second

// slowedNoticeFor keeps the notice steady while the allowance is spent as fast as it refills.
const slowedNoticeFor = 2 * time.Minute

var rateLimitLowNotice = problem.New(v1alpha1.ReasonRateBudgetLow, "Little of the rate limit of the pool's credentials is left, "+
	"so polling for jobs slows, and then waits for the reset. Runners still start and stop.").
	WithFix("Set up webhooks, list fewer repositories in scaling.queue, use scaling.scaleSet, or give the pool a credential of its own.")

var slowedPollsNotice = problem.New(v1alpha1.ReasonRateBudgetLow, "Frequent polls have used up their share of the rate limit, "+
	"so the pool may see a job up to 30 seconds late.").
	WithFix("Set up webhooks, use scaling.scaleSet, or shorten reconciliationPeriod, which costs more requests.")

// health is how a pool's polls have gone.
type health struct {
	// confirmedAt is when the counts were last known to be right.
	confirmedAt     time.Time
	problem, notice *problem.Problem
	// failingSince is when problem was last nil.
	failingSince time.Time
	// slowedAt is when the allowance last held back the polls of one of its repositories, and slowed is set if that still matters.
	slowedAt time.Time
	slowed   bool
}

// mustGiveWay reports whether the pool's queued jobs are better off with any pool that GitHub answers.
func (h health) mustGiveWay(now time.Time) bool {
	if h.problem == nil {
		return false
	}
	deadline := h.failingSince.Add(giveWayAfter)
	return h.problem.Denied() || h.confirmedAt.IsZero() || !now.Before(deadline) || h.problem.RetryAt.After(deadline)
}

// updateHealth sets a pool's health from the latest reads of its repositories. It leaves it as it is while a read
// that could change it is about to be made.
func (p *poller) updateHealth(s *source, polls []*repositoryPoll, limit github.RateLimit, now time.Time) {
	var discovery pollStatus
	if s.pool.coverage.discovers() {
		discovery = p.discovery
	}
	if discovery.isImminent(now) || slices.ContainsFunc(polls, func(r *repositoryPoll) bool { return r.isImminent(now) }) {
		return
	}
	var failed []*repositoryPoll
	answered, confirmedAt := false, now
	for _, r := range polls {
		if r.err != nil {
			failed = append(failed, r)
		} else if r.tried {
			answered, confirmedAt = true, times.Earlier(confirmedAt, r.confirmedAt)
		}
	}
	if s.problem == nil {
		s.failingSince = now
	}
	s.problem, s.notice = nil, nil
	switch {
	case discovery.isDeferred(), slices.ContainsFunc(failed, (*repositoryPoll).isDeferred):
		s.notice = rateLimitLowNotice
	case !answered && len(failed) > 0:
		s.problem = p.withOriginOf(s, failed[0].err)
	case !answered && discovery.err != nil:
		s.problem = p.withOriginOf(s, discovery.err)
	default:
		s.notice = p.withOriginOf(s, s.noticeFor(failed, discovery.err, limit))
		s.confirmedAt = times.Later(s.confirmedAt, confirmedAt)
	}
	s.pool.failing = s.mustGiveWay(now)
}

// updateSlowed notes whether a pool sees its jobs late because the allowance is spent.
func (p *poller) updateSlowed(s *source, polls []*repositoryPoll, now time.Time) {
	pollsEarly := s.period > busyInterval && slices.ContainsFunc(polls, func(poll *repositoryPoll) bool {
		r := p.stored(strings.ToLower(poll.name))
		return r != nil && r.needsBusyPolls(now)
	})
	if pollsEarly && p.earlyPolls.isSpent() {
		s.slowedAt = now
	}
	s.slowed = now.Sub(s.slowedAt) < slowedNoticeFor
}

func (s *source) noticeFor(failed []*repositoryPoll, discoveryErr *problem.Problem, limit github.RateLimit) *problem.Problem {
	const skipped = v1alpha1.ReasonRepositorySkipped
	c := s.pool.coverage
	switch {
	case isLow(limit):
		return rateLimitLowNotice
	case len(c.outside) > 0:
		return problem.New(skipped, "scaling.queue.repositories names %s outside the pool's scope, so no job there is counted.", someOf(c.outside)).
			WithFix("Give a repository of the pool's organization or, in an enterprise pool, owner/name.")
	case len(failed) > 0:
		var names []string
		for _, r := range failed {
			names = append(names, r.name)
		}
		return problem.New(skipped, "The job queue of %s cannot be read, so jobs there may wait. %s", someOf(names), failed[0].err.Message).
			WithFix("%s", failed[0].err.Fix)
	case discoveryErr != nil:
		return problem.New(skipped, "The organization's repositories cannot be listed, so jobs in some may wait. %s", discoveryErr.Message).
			WithFix("%s", discoveryErr.Fix)
	case c.scope.Enterprise != "" && c.listed == nil && !s.getsDeliveries:
		return problem.New(skipped, "GitHub cannot list an enterprise's jobs and no webhook delivery has arrived, so the pool sees no jobs.").
			WithFix("Send workflow_job webhooks to the operator, or list owner/name in scaling.queue.repositories.")
	default:
		return nil
	}
}

func someOf(names []string) string {
	const shown = 3
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// withOriginOf makes an error name the pool's own Secret, not that of the pool whose client the poller cloned.
func (p *poller) withOriginOf(s *source, err *problem.Problem) *problem.Problem {
	origin := p.client.Target().Origin
	if err == nil || origin == "" || origin == s.origin {
		return err
	}
	own := *err
	own.Message, own.Fix = strings.ReplaceAll(err.Message, origin, s.origin), strings.ReplaceAll(err.Fix, origin, s.origin)
	return &own
}

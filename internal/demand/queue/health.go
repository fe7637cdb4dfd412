package queue

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

var scarceBudget = problem.New(v1alpha1.ReasonRateBudgetLow, "Little of the rate limit of the pool's credentials is left, "+
	"so polling for jobs slows, and then waits for the reset. Runners still start and go. "+
	"Set up webhooks, list fewer repositories in scaling.queue, use scaling.scaleSet, or give the pool a credential of its own.")

// pollOutcome sums up the latest reads of a pool's repositories.
type pollOutcome struct {
	// pending is set while an answer is awaited that could change the verdict.
	pending bool
	tried   int
	failed  []*watch
	// confirmedAt is the oldest confirmation among those that answer. It is zero if one has had none.
	confirmedAt time.Time
}

func outcomeOf(watches map[string]*watch, now time.Time) pollOutcome {
	outcome := pollOutcome{confirmedAt: now}
	for _, key := range slices.Sorted(maps.Keys(watches)) {
		w := watches[key]
		outcome.pending = outcome.pending || w.awaited(now)
		if !w.tried {
			continue
		}
		outcome.tried++
		if w.fault != nil {
			outcome.failed = append(outcome.failed, w)
		} else if w.confirmedAt.Before(outcome.confirmedAt) {
			outcome.confirmedAt = w.confirmedAt
		}
	}
	return outcome
}

// judge sets a pool's health and the age of its figures.
func (p *poller) judge(s *queueSource, watches map[string]*watch, budget github.RateLimit, now time.Time) {
	outcome := outcomeOf(watches, now)
	var discoveryFault *problem.Problem
	if s.tally.coverage.discovers() {
		discoveryFault = p.discovery.fault
		outcome.pending = outcome.pending || p.discovery.awaited(now)
	}
	if outcome.pending {
		return
	}
	s.problem, s.notice = nil, nil
	switch {
	case p.discovery.awaitsBudget() && discoveryFault != nil, slices.ContainsFunc(outcome.failed, (*watch).awaitsBudget):
		s.notice = scarceBudget
	case outcome.tried == 0 && discoveryFault != nil:
		s.problem = p.wordedFor(s, discoveryFault)
	case outcome.tried > 0 && len(outcome.failed) == outcome.tried:
		s.problem = p.wordedFor(s, outcome.failed[0].fault)
	default:
		s.notice = p.wordedFor(s, noticeOf(s, outcome.failed, discoveryFault, budget))
		if outcome.confirmedAt.After(s.at) {
			s.at = outcome.confirmedAt
		}
	}
	s.tally.shutOut = s.problem.Denied() || s.problem != nil && s.at.IsZero()
}

func noticeOf(s *queueSource, failed []*watch, discoveryFault *problem.Problem, budget github.RateLimit) *problem.Problem {
	const skipped = v1alpha1.ReasonRepositorySkipped
	c := s.tally.coverage
	switch {
	case isScarce(budget):
		return scarceBudget
	case len(c.outside) > 0:
		return problem.New(skipped, "scaling.queue.repositories names %s outside the pool's scope, so no job there is counted. "+
			"Give a repository of the pool's organization or, in an enterprise pool, owner/name.", someOf(c.outside))
	case len(failed) > 0:
		var names []string
		for _, w := range failed {
			names = append(names, w.name)
		}
		return problem.New(skipped, "The job queue of %s cannot be read, so jobs there may wait. %s", someOf(names), failed[0].fault)
	case discoveryFault != nil:
		return problem.New(skipped, "The organization's repositories cannot be listed, so jobs in some may wait. %s", discoveryFault)
	case c.scope.Enterprise != "" && c.listed == nil && !s.hearsDeliveries:
		return problem.New(skipped, "GitHub cannot list an enterprise's jobs and no webhook delivery has arrived, so the pool "+
			"sees no jobs. Send workflow_job webhooks to the operator, or list owner/name in scaling.queue.repositories.")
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

// wordedFor makes a fault name the pool's own Secret, not that of the pool whose client the poller took.
func (p *poller) wordedFor(s *queueSource, fault *problem.Problem) *problem.Problem {
	origin := p.client.Target().Origin
	if fault == nil || origin == "" || origin == s.origin {
		return fault
	}
	worded := *fault
	worded.Message = strings.ReplaceAll(fault.Message, origin, s.origin)
	return &worded
}

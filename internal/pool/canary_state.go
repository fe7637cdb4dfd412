package pool

import (
	"cmp"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/backoff"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// This file keeps track of a candidate's canaries. canary.go decides what to do about them.

// canaryBackoff grows far beyond runner.StartBackoff, because no job waits for a canary.
var canaryBackoff = backoff.Backoff{Base: 2 * time.Second, Max: 5 * time.Minute}

const (
	// leastCanaryPause is how long a full pool has all its places back after a canary has failed.
	leastCanaryPause = 5 * time.Minute
	// canaryPauseFactor lengthens that pause, so that slow failures hold a place for at most a fifth of the time.
	canaryPauseFactor = 4
)

// Candidate is a new spec that has yet to bring a runner online. That runner is its canary.
type Candidate struct {
	// Hash is empty while the pool has no candidate.
	Hash string
	// Problem is why no canary can work, such as a Secret that is missing.
	Problem *problem.Problem
	// Unprepared is set while something that its pod needs is still being put in place.
	Unprepared bool
	// Admitted is set once a dry run has found nothing against its pod. No runner makes way for a canary before.
	Admitted bool
	// ChangesFirstChoice is set if it changes a field that the fallback replaces. A fallback pod would not prove that.
	ChangesFirstChoice bool
}

// canaryState is what is known of the candidate.
type canaryState struct {
	// guards is set while a Canary pool has a proven spec to serve from, with or without a candidate.
	guards bool
	hash   string
	proven bool
	// failure is why the latest canary failed. It stays while the next one starts.
	failure *problem.Problem
	// starts is the backoff between canaries, and calls that of their Create and Register.
	starts, calls runner.Retry
	// callsFailSince is when calls began to fail.
	callsFailSince time.Time
	// turnAt is when a canary may next take a place that the pool has a use for.
	turnAt time.Time
	// needsFallback is set once a canary has found no node for fallback.after. It falls back only if mayFallBack is.
	needsFallback, mayFallBack bool
}

func (c *canaryState) isOfCandidate(m *member) bool { return c.hash != "" && m.specHash() == c.hash }

// observeCandidate starts afresh for a new candidate, and ends the backoffs when the spec or the credentials change.
func (s *State) observeCandidate(seen *Observed) {
	switch c := &s.canary; {
	case seen.Candidate.Hash != c.hash:
		*c = canaryState{hash: seen.Candidate.Hash}
		for _, m := range s.runners {
			m.failedCanary = false
		}
	case seen.Epoch != s.epoch:
		*c = canaryState{hash: c.hash, proven: c.proven, failure: c.failure}
	}
	s.canary.guards, s.canary.mayFallBack = seen.Settings.Canary && seen.Proven, !seen.Candidate.ChangesFirstChoice
}

// observeCanaries makes the candidate the pool's spec once a canary has come online, and notes those that will not.
func (s *State) observeCanaries(seen *Observed, now time.Time) {
	c := &s.canary
	for _, m := range s.runners {
		s.spec.seenOnline = s.spec.seenOnline || m.Pod.Hash == s.spec.hash && provesSpec(m, seen)
		if !c.isOfCandidate(m) {
			continue
		}
		// Its placement may differ from that of the spec which serves jobs, so it falls back alone.
		after := seen.Settings.FallbackAfter
		c.needsFallback = c.needsFallback || after > 0 && m.overdue(after, now)
		switch {
		case provesSpec(m, seen):
			c.proven = true
		case m.failedCanary || m.PodState != runner.Present:
		case seen.Candidate.Problem != nil:
			s.failCanary(m, seen.Candidate.Problem, now)
		case waitsForNode(m) && !now.Before(s.nodeDeadline(m)):
			s.failCanary(m, cmp.Or(m.Pod.Problem, noScheduler), now)
		}
	}
	if c.proven && seen.Candidate.Problem == nil && !seen.Candidate.Unprepared {
		s.spec = specState{hash: c.hash, proven: true, seenOnline: true, batchSize: s.spec.batchSize, previous: s.spec.hash}
		s.creates, s.registrations, s.starts = runner.Retry{}, runner.Retry{}, runner.Retry{}
		seen.Hash, seen.Candidate, *c = c.hash, Candidate{}, canaryState{guards: true}
		// The rest of what was observed, such as the cache's shape, is still the earlier spec's. The next reconcile follows at once.
		seen.Unprepared = true
	}
}

// provesSpec is true if GitHub lists a sound runner as online, or has named a job for it. The runner's state would not
// do: one wrong busy flag makes it Busy, and one list that skips it makes its exit Completed.
func provesSpec(m *member, seen *Observed) bool {
	return m.Pod.Problem == nil && (m.Job.ID != "" || seen.Listing.Entry(m.Name).Online)
}

func waitsForNode(m *member) bool {
	return m.PodState == runner.Present && m.Pod.Phase == runner.Pending && m.Pod.Scheduled.IsZero()
}

// nodeDeadline returns when a canary with no node counts as failed.
func (s *State) nodeDeadline(m *member) time.Time {
	if m.FirstSeen.Equal(s.firstSeen) && m.Pod.Created.Before(m.FirstSeen) {
		// The wait began under an earlier operator.
		return m.Pod.Created.Add(roomTimeout)
	}
	return m.FirstSeen.Add(roomTimeout)
}

func (s *State) failCanary(m *member, why *problem.Problem, now time.Time) {
	c := &s.canary
	if c.failure = why; !m.failedCanary {
		m.failedCanary = true
		c.starts.Fail(canaryBackoff, runner.Failure{Key: s.names.Prefix(), Began: now, Ended: now})
		c.turnAt = now.Add(max(leastCanaryPause, canaryPauseFactor*now.Sub(m.FirstSeen)))
	}
}

// onCanaryCallEnded takes in the result of a canary's Create or Register.
func (s *State) onCanaryCallEnded(m *member, a *runner.Action, result runner.Result, now time.Time) {
	c := &s.canary
	if !c.isOfCandidate(m) {
		// The spec has changed since.
		return
	}
	if result.Problem == nil {
		// A JIT canary's calls have worked only once it is registered.
		if result.Pod != nil && result.Pod.Phase != runner.Gated {
			c.calls, c.callsFailSince = runner.Retry{}, time.Time{}
		}
		return
	}
	refused := result.Problem.Reason == v1alpha1.ReasonPodRefused || result.Problem.Reason == v1alpha1.ReasonGitHubRefused
	delays := a.Type.Backoff()
	if refused {
		delays = canaryBackoff
	}
	c.calls.Fail(delays, runner.Failure{Key: s.names.Prefix(), Problem: result.Problem, Began: a.Began, Ended: now})
	c.callsFailSince, c.turnAt = since(c.callsFailSince, true, now), now.Add(leastCanaryPause)
	// A full quota or an outage says nothing of the spec, unless it lasts.
	if refused || now.Sub(c.callsFailSince) >= roomTimeout {
		c.failure, m.failedCanary = result.Problem, true
	}
}

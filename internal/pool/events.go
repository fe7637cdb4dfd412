package pool

import (
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// EventType is something worth a metric, a log line or a Kubernetes event.
type EventType int

// The event types.
const (
	// Transitioned gives a Transition.
	Transitioned EventType = iota + 1
	// CameOnline gives the time since the pod's creation.
	CameOnline
	// JobStarted gives the time that the job waited, if it is known.
	JobStarted
	// JobFinished gives the time that the job ran.
	JobFinished
	// StartFailed gives a Problem.
	StartFailed
	// JobLost gives a Cause and a Problem.
	JobLost
)

// Event is reported once.
type Event struct {
	Type   EventType
	Runner string
	// Took is valid if Timed is set.
	Took       time.Duration
	Timed      bool
	Cause      runner.Cause
	Problem    *problem.Problem
	Transition runner.Transition
}

// Events returns what has happened since it was last called.
func (s *State) Events() []Event {
	events := s.events
	s.events = nil
	return events
}

func (s *State) record(m *member, event Event) {
	event.Runner = m.Name
	s.events = append(s.events, event)
}

// apply applies an event to a runner, and draws what follows for the pool from each transition.
func (s *State) apply(m *member, event runner.Event, now time.Time) {
	for _, t := range m.Apply(event, now) {
		s.record(m, Event{Type: Transitioned, Transition: t})
		switch t.To {
		case runner.Present, runner.Terminating:
			// The list may have named this runner before its pod was known.
			if t.From != runner.Present {
				m.listedAt = time.Time{}
			}
		case runner.Gone:
			s.lists.empty, s.changedAt = 0, now
		case runner.Ended, runner.Restarting:
			s.changedAt = now
		case runner.Listening, runner.Working, runner.Done:
			if s.changedAt = now; t.From == runner.Connecting {
				s.onCameOnline(m, now)
			}
		case runner.Completed:
			s.onStartWorked(m)
			if m.Run.Activity == runner.Connecting {
				// The runner came online, though its job was too short for a list to show it.
				s.timers.lacking = time.Time{}
			}
		case runner.JobLost:
			s.onStartWorked(m)
			s.record(m, Event{Type: JobLost, Cause: t.Cause, Problem: t.Problem})
		case runner.FailedStart:
			s.onStartFailed(m, t.Problem, now)
		}
	}
}

func (s *State) onCameOnline(m *member, now time.Time) {
	s.onStartWorked(m)
	s.timers.lacking = time.Time{}
	s.yield.onCameOnline(m, now)
	// Only a start that this operator saw whole is worth timing.
	if m.Run.Number == 0 && m.FirstSeen.Before(m.Pod.Created.Add(seenAtCreation)) {
		s.bursts.onStartTimed(now.Sub(m.FirstSeen))
		s.record(m, Event{Type: CameOnline, Took: now.Sub(m.FirstSeen), Timed: true})
	}
}

// onStartWorked ends the pool's backoff: its current spec makes runners that work.
func (s *State) onStartWorked(m *member) {
	if m.Pod.Hash == s.spec.hash && m.Pod.Problem == nil {
		s.starts, s.spec.proven = runner.Retry{}, true
		s.timers.endGivingWay()
	}
}

func (s *State) onStartFailed(m *member, why *problem.Problem, now time.Time) {
	if s.canary.isOfCandidate(m) {
		s.failCanary(m, why, now)
		s.record(m, Event{Type: StartFailed, Problem: why})
	}
	if m.Pod.Hash == s.spec.hash {
		s.spec.quote.onFailure(why, !s.starts.Failing())
		s.starts.Fail(s.startBackoff(), runner.Failure{Key: s.names.Prefix(), Problem: why, Began: m.FirstSeen, Ended: now})
		s.spec.batchSize = firstBatchSize
		s.record(m, Event{Type: StartFailed, Problem: why})
	}
}

// recordJob reports the start and the end of a runner's job, given the job as it was known before.
func (s *State) recordJob(m *member, before demand.Job) {
	job := &m.Job
	isNew := job.ID != before.ID
	if isNew {
		s.record(m, Event{Type: JobStarted, Took: job.StartedAt.Sub(job.QueuedAt), Timed: !job.QueuedAt.IsZero() && !job.StartedAt.IsZero()})
	}
	if (isNew || before.FinishedAt.IsZero()) && !job.FinishedAt.IsZero() && !job.StartedAt.IsZero() {
		s.record(m, Event{Type: JobFinished, Took: job.FinishedAt.Sub(job.StartedAt), Timed: true})
	}
}

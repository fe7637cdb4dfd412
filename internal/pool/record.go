package pool

import (
	"cmp"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// These two answers are no faults, but the question is asked again at the pace of one.
var (
	errRefused   = problem.New(v1alpha1.ReasonGitHubRefused, "the runner has a job")
	errUnmatched = problem.New(v1alpha1.ReasonRunnerNameMismatch, "no runner bears the pod's name")
)

// Begin notes that a plan is being carried out, and returns its actions with every runner named. Each must be
// followed by Finish.
func (m *Memory) Begin(plan Plan, now time.Time) []Action {
	m.surplusSince = plan.surplusSince
	for i := range plan.Actions {
		a := &plan.Actions[i]
		for a.Runner == "" {
			if name := m.names.draw(m.random.IntN); m.byName[name] == nil {
				a.Runner = name
				m.add(name, creating, now).unregistered = true
			}
		}
		a.Began = now
		s := m.byName[a.Runner]
		s.doing = a.Verb
		switch a.Verb {
		case Create:
			m.creates.try(now)
			m.starts.try(now)
		case Register:
			m.registrations.try(now)
			s.unregistered = false
		case Deregister, Delete:
			if s.serving() {
				s.motive = a.Motive
			}
		}
	}
	return plan.Actions
}

// Finish takes in the outcome of an action.
func (m *Memory) Finish(a Action, out Outcome, now time.Time) {
	s := m.byName[a.Runner]
	s.doing = ""
	if out.RunnerID != 0 {
		s.id = out.RunnerID
	}
	switch {
	case a.Verb == Deregister:
		m.finishDeregister(s, a, out, now)
	case out.Problem != nil:
		m.finishFailedWrite(s, a, out, now)
	default:
		m.finishWrite(s, a, out, now)
	}
}

func (m *Memory) finishWrite(s *slot, a Action, out Outcome, now time.Time) {
	s.writes = backoff{}
	switch {
	case out.Foreign:
		s.presence, s.confirmAt = foreign, time.Time{}
		return
	case out.Gone:
		if s.confirmAt = (time.Time{}); s.presence != absent {
			m.noteGone(s, now)
		}
		return
	case out.Pod != nil && s.presence != absent:
		if s.presence != present || out.Pod.Revision >= s.pod.Revision {
			m.notePod(s, *out.Pod, now)
		}
		s.direct, s.confirmAt = true, time.Time{}
	}

	switch a.Verb {
	case Create:
		m.creates = backoff{}
		m.window = min(m.window+1, widestWindow)
	case Register:
		m.registrations = backoff{}
		m.window = min(m.window+1, widestWindow)
	case Mark:
		s.markedJob = a.Job.ID
	case Delete:
		if out.Changed {
			return
		}
		// The pod's own deadline replaces this one as soon as the cache shows it.
		s.deletedBy = now.Add(24 * time.Hour)
		if a.Hurry {
			s.deletedBy = now.Add(ShortGrace)
		} else if s.presence == present {
			s.confirmAt, s.removal.next = now.Add(cacheLag), now.Add(cacheLag)
		}
	}
}

func (m *Memory) finishFailedWrite(s *slot, a Action, out Outcome, now time.Time) {
	s.direct = false
	switch a.Verb {
	case Create:
		m.creates.fail(out.Problem, a.Began, now, longestWriteWait)
		m.window = firstWindow
		if out.Unsure && (s.presence == creating || s.presence == unanswered) {
			s.presence, s.confirmAt = unanswered, now.Add(writeLimbo)
		} else if s.presence == creating {
			s.presence = absent
		}
	case Register:
		m.registrations.fail(out.Problem, a.Began, now, longestGitHubWait)
		m.window = firstWindow
	default:
		s.writes.fail(out.Problem, a.Began, now, longestWriteWait)
	}
}

func (m *Memory) finishDeregister(s *slot, a Action, out Outcome, now time.Time) {
	// An answer about a container that has restarted since says nothing of the registration it has now.
	outdated := s.presence == present && s.pod.Restarts != a.Pod.Restarts
	ran := a.Pod.Phase == Ended && !s.judged
	switch {
	case out.Problem != nil:
		s.removal.fail(out.Problem, a.Began, now, longestGitHubWait)
		if !s.terminating() {
			s.motive = ""
		}
	case out.Deregistration == github.StillBusy:
		m.noteRefusal(s, a, now)
	case outdated:
		s.motive = ""
	case a.Pod.Phase != Ended && s.mayRegister(now) && (out.Deregistration == github.AlreadyGone || s.justRestarted(now)):
		s.unregistered, s.unmatchedSince, s.askedAt = false, cmp.Or(s.unmatchedSince, now), now
		s.busy = s.busy && s.onJob
		s.removal.fail(errUnmatched, a.Began, now, longestGitHubWait)
	default:
		s.unregistered, s.askedAt, s.removal = true, now, backoff{}
		if ran {
			m.judgeExit(s, out.Deregistration, now)
		}
	}
}

// noteRefusal takes GitHub's word that the runner has a job, whatever the list says.
func (m *Memory) noteRefusal(s *slot, a Action, now time.Time) {
	s.removal.fail(errRefused, a.Began, now, longestGitHubWait)
	s.pair(s.id)
	if !s.terminating() {
		s.motive = ""
	}
	switch {
	case a.Pod.Phase == Ended && !s.judged:
		cause := s.pod.Cause
		if cause == "" {
			cause = Crashed
		}
		m.noteStarted(s)
		m.loseJob(s, cause)
	case s.presence == present && s.pod.Phase != Ended:
		s.jobDoneAt = time.Time{}
		m.noteBusy(s, now, now)
		s.busyUntil = later(s.busyUntil, now.Add(refusalHold))
	}
}

// judgeExit settles an exit by what became of the registration. Exit code 0 proves nothing: run.sh returns it
// after a fatal error too.
func (m *Memory) judgeExit(s *slot, answer github.Deregistration, now time.Time) {
	s.judged = true
	// A Token runner that never registered leaves no registration either.
	usedUp := answer == github.AlreadyGone && s.pod.ExitCode == 0 && (s.pod.JIT || s.pod.FailsUnlessRegistered || s.everOnline)
	if usedUp || s.everBusy {
		m.noteStarted(s)
		return
	}
	m.failStart(s, exitProblem(&s.pod), now)
}

package pool

import (
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// noteListing takes in a runner list. Each runner is judged alone: counts that differ stop nothing.
func (m *Memory) noteListing(list github.Listing, now time.Time) {
	m.listedAt = list.At
	for _, s := range m.slots {
		runner, listed := list.Runners[s.name]
		switch {
		case listed && (s.outlastsItsRemoval(list.At) || s.registeredAsItEnded(runner)):
			s.pair(runner.ID)
		case s.presence == present:
			m.noteListed(s, runner, listed, list.At, now)
		case s.presence == stray && listed:
			if s.online = runner.Online; s.online {
				s.since = now
			}
		case (s.presence == stray || s.presence == foreign) && !listed && s.doing == "":
			s.presence, s.unregistered, s.askedAt = absent, true, list.At
		}
	}

	var strays []string
	for name := range list.Runners {
		if m.names.Owns(name) && m.byName[name] == nil {
			strays = append(strays, name)
		}
	}
	slices.Sort(strays)
	for _, name := range strays {
		s := m.add(name, stray, now)
		s.id, s.online = list.Runners[name].ID, list.Runners[name].Online
	}

	m.emptyLists++
	mayBeRegistered := func(s *slot) bool {
		_, listed := list.Runners[s.name]
		return s.presence != foreign && (listed || !s.unregistered)
	}
	if slices.ContainsFunc(m.slots, mayBeRegistered) {
		m.emptyLists = 0
	}
}

// outlastsItsRemoval holds for a slot that stays after GitHub seemed rid of its runner: its pod will not go, or its
// dead job has not ended. The sweep never gets to a name that has a slot.
func (s *slot) outlastsItsRemoval(at time.Time) bool {
	if s.presence == absent {
		return s.unregistered && !s.askedAt.IsZero() && at.After(s.askedAt)
	}
	return s.presence == present && s.unregistered && s.terminating() && at.After(later(s.deadline(), s.askedAt).Add(strayAfter))
}

// registeredAsItEnded holds for a Token pod that made a new registration after we had removed the one we knew.
func (s *slot) registeredAsItEnded(runner github.Runner) bool {
	return s.presence == present && s.pod.Phase == Ended && s.unregistered && !s.pod.JIT && runner.ID != s.id
}

func (m *Memory) noteListed(s *slot, runner github.Runner, listed bool, at, now time.Time) {
	if at.Before(s.endedAt) || s.pod.Phase == Gated || s.pod.Phase >= Restarting {
		return
	}
	s.online = listed && runner.Online
	if !listed {
		return
	}
	if !s.pod.JIT && runner.ID != s.id {
		// The list may show the next run of a container before its pod shows how the last one ended.
		s.cutShort = s.cutShort || s.busy && s.id != 0
		// Paired by name: an image that registers anew on each restart gets a new id each time.
		s.pair(runner.ID)
	}
	if s.online {
		m.noteOnline(s, at, now)
	}
	if s.online && s.pod.Hash == m.hash {
		m.version, m.versionAt = runner.Version, now
	}
	switch {
	case runner.Busy && at.After(s.jobDoneAt):
		m.noteBusy(s, at, now)
	case s.busy && s.online && !s.onJob && at.After(s.busyUntil):
		m.noteIdle(s, now)
	}
}

// noteJob takes in what the source of demand says of the runner. It is quicker and surer than the list.
func (m *Memory) noteJob(s *slot, figures demand.Demand, now time.Time) {
	job, named := figures.Jobs[s.name]
	s.onJob = named && job.FinishedAt.IsZero()
	if !named || job.ID == s.job.ID && job.FinishedAt.Equal(s.job.FinishedAt) {
		return
	}
	alive := s.presence == present && s.pod.Phase != Ended
	if job.ID != s.job.ID {
		m.noteOnline(s, now, now)
		s.everBusy, s.online = true, alive
		if !job.QueuedAt.IsZero() && !job.StartedAt.IsZero() {
			m.tell(s, News{What: JobStarted, Took: job.StartedAt.Sub(job.QueuedAt)})
		}
	}
	s.job = job
	if s.onJob {
		if alive {
			m.noteBusy(s, now, now)
		}
		return
	}
	s.jobDoneAt = now
	m.noteIdle(s, now)
	if !job.StartedAt.IsZero() {
		m.tell(s, News{What: JobFinished, Took: job.FinishedAt.Sub(job.StartedAt)})
	}
}

func (m *Memory) noteOnline(s *slot, at, now time.Time) {
	s.heardAt, s.failed = later(s.heardAt, at), false
	if s.pod.Hash == m.hash {
		m.proven = true
	}
	if s.everOnline {
		return
	}
	s.everOnline, s.idleSince, m.changedAt = true, now, now
	m.noteStarted(s)
	// Only a start that this operator saw whole is worth timing.
	if !s.since.After(s.pod.Created.Add(cacheLag)) {
		m.tell(s, News{What: CameOnline, Took: now.Sub(s.since)})
	}
}

func (m *Memory) noteBusy(s *slot, at, now time.Time) {
	m.noteOnline(s, at, now)
	if !s.busy {
		s.busySince, s.lost, m.changedAt = now, false, now
	}
	s.busy, s.everBusy = true, true
	s.busyUntil = later(s.busyUntil, at)
	if s.pod.OneJob {
		s.busyUntil = later(s.busyUntil, at.Add(oneJobHold))
	}
}

func (m *Memory) noteIdle(s *slot, now time.Time) {
	s.busy, s.idleSince, s.removal, m.changedAt = false, now, backoff{}, now
}

// noteStarted ends the pool's backoff: its current spec makes runners that work.
func (m *Memory) noteStarted(s *slot) {
	s.failed = false
	if s.pod.Hash == m.hash {
		m.starts, m.proven = backoff{}, true
	}
}

func (m *Memory) failStart(s *slot, p *problem.Problem, now time.Time) {
	if s.failed || s.pod.Hash != m.hash {
		return
	}
	s.failed = true
	m.starts.fail(p, s.since, now, longestStartingWait)
	m.window = firstWindow
	m.tell(s, News{What: StartFailed, Problem: p})
}

// usedUnnamedJob holds for a while after a one-job pod ends, if the source has named no job for it. The source then
// most likely still counts that job, and a pod made for it would be wasted.
func (s *slot) usedUnnamedJob(facts *Facts, now time.Time) bool {
	return facts.Settings.HasSource && s.pod.OneJob && s.pod.Phase == Ended && s.job.ID == "" &&
		!s.failed && s.motive == "" && s.pod.Cause == "" &&
		now.Before(s.endedAt.Add(unnamedJobLimit)) && facts.Demand.At.Before(s.endedAt.Add(sourceLag))
}

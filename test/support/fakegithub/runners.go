package fakegithub

import (
	"cmp"
	"container/list"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub/wire"
)

// Runner is the truth about a registration, whatever the lists say.
type Runner struct {
	ID                     int64
	Scope                  Scope
	Name, Group, Version   string
	Labels                 []string
	Online, Busy           bool
	Ephemeral, JIT         bool
	ScaleSetID, JobID      int64
	RegisteredAt, OnlineAt time.Time
}

// RunnerSpec describes a registration with no process behind it.
type RunnerSpec struct {
	Scope                Scope
	Name, Group, Version string
	Labels               []string
	Ephemeral            bool
	Online               bool // it takes jobs, and finishes them by itself
	Busy                 bool // with work that the fake does not know, until SetBusy
}

// Version says when GitHub stops accepting a runner release. A zero time is never.
type Version struct {
	Version                   string
	RegistrationEnds, JobsEnd time.Time
}

// Removal is the deletion of a runner through the REST API or the scale set service.
type Removal struct {
	RunnerName string
	Time       time.Time
	ReplyLost  bool // a Fault kept the caller from learning that it succeeded
}

type runner struct {
	Runner
	scope   *scope
	group   *group
	set     *scaleSet
	secret  string
	job     *job
	used    bool // it is ephemeral and has had its job
	gone    bool
	session chan wire.Event // nil unless a process is connected
	class   *class
	place   *list.Element // in class.runners or set.idle
	history []runnerState
}

type runnerState struct {
	since              time.Time
	online, busy, gone bool
}

// AddRunner registers a runner, in place of any of the same name, and returns its id.
func (s *Server) AddRunner(spec RunnerSpec) int64 {
	defer s.lock()()
	sc := s.ensureScope(spec.Scope)
	if old := sc.byName[strings.ToLower(spec.Name)]; old != nil {
		s.deregister(old)
	}
	r := s.register(sc, s.ensureGroup(sc, spec.Group), nil, Runner{
		Name: spec.Name, Labels: slices.Clone(spec.Labels), Ephemeral: spec.Ephemeral,
		Version: cmp.Or(spec.Version, wire.DefaultVersion),
	})
	s.update(r, spec.Online, spec.Busy)
	return r.ID
}

// SetOnline connects a runner without a process, or cuts any runner off, which kills its job.
// It reports whether the runner exists, as do SetBusy and RemoveRunner.
func (s *Server) SetOnline(id int64, online bool) bool {
	return s.withRunner(id, func(r *runner) {
		if online {
			s.update(r, true, r.Busy)
		} else {
			s.disconnect(r)
		}
	})
}

// SetBusy marks a runner busy without a job, or idle again. A runner with a job stays busy.
func (s *Server) SetBusy(id int64, busy bool) bool {
	return s.withRunner(id, func(r *runner) { s.update(r, r.Online, busy || r.job != nil) })
}

// RemoveRunner is an administrator's forced removal. A job that the runner has ends as RunnerRemoved.
func (s *Server) RemoveRunner(id int64) bool { return s.withRunner(id, s.deregister) }

// ReregisterRunner gives a runner a new id and returns it, as when an image runs config.sh again without restarting its
// container. The runner stays connected. It returns 0 for an unknown runner.
func (s *Server) ReregisterRunner(id int64) (newID int64) {
	s.withRunner(id, func(r *runner) {
		s.unlist(r)
		delete(s.runners, id)
		newID = s.nextID()
		r.ID, s.runners[newID], r.scope.listed = newID, r, append(r.scope.listed, r)
		if r.set != nil {
			delete(r.set.runners, id)
			r.set.runners[newID] = r
		}
	})
	return newID
}

func (s *Server) withRunner(id int64, f func(*runner)) bool {
	defer s.lock()()
	r := s.runners[id]
	if r != nil {
		f(r)
	}
	return r != nil
}

// Runners returns the registrations of all scopes, oldest first.
func (s *Server) Runners() []Runner {
	defer s.lock()()
	all := make([]Runner, 0, len(s.runners))
	for _, id := range slices.Sorted(maps.Keys(s.runners)) {
		all = append(all, s.runners[id].snapshot())
	}
	return all
}

// Runner finds a registration by name, in any scope.
func (s *Server) Runner(name string) (Runner, bool) {
	defer s.lock()()
	for _, sc := range s.scopes {
		if r := sc.byName[strings.ToLower(name)]; r != nil {
			return r.snapshot(), true
		}
	}
	return Runner{}, false
}

// Removals returns the deletions that removed a runner, oldest first.
func (s *Server) Removals() []Removal {
	defer s.lock()()
	return slices.Clone(s.removals)
}

// RunnerCounts counts registrations.
type RunnerCounts struct{ Registered, Online, Busy int }

// RunnerCounts is cheaper than Runners, for waiting on a large fleet.
func (s *Server) RunnerCounts() RunnerCounts {
	defer s.lock()()
	counts := RunnerCounts{Registered: len(s.runners)}
	for _, r := range s.runners {
		counts.Online += count(r.Online)
		counts.Busy += count(r.Busy)
	}
	return counts
}

// SetVersion schedules the end of a runner release. If that has passed, idle runners of the release have their poll refused.
func (s *Server) SetVersion(v Version) {
	defer s.lock()()
	s.versions[v.Version] = v
	for _, r := range s.runners {
		if r.Version == v.Version && r.Online && !r.Busy && passed(v.JobsEnd) {
			r.leaveIdle()
			r.send(wire.Event{Kind: wire.TooOld})
		}
	}
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

func passed(t time.Time) bool { return !t.IsZero() && time.Now().After(t) }

func (r *runner) snapshot() Runner {
	copied := r.Runner
	copied.Labels = slices.Clone(r.Labels)
	return copied
}

func (s *Server) register(sc *scope, g *group, set *scaleSet, facts Runner) *runner {
	r := &runner{Runner: facts, scope: sc, group: g, set: set, secret: s.newSecret("")}
	r.ID, r.Scope, r.Group, r.RegisteredAt = s.nextID(), sc.Scope, g.Name, time.Now()
	s.runners[r.ID], s.runnerSecrets[r.secret], sc.byName[strings.ToLower(r.Name)] = r, r, r
	sc.listed = append(sc.listed, r)
	if set != nil {
		r.ScaleSetID, set.runners[r.ID] = set.ID, r
	}
	s.recordState(r)
	return r
}

func (s *Server) identity(r *runner, workFolder string) wire.Identity {
	return wire.Identity{
		ID: r.ID, Name: r.Name, Ephemeral: r.Ephemeral, Secret: r.secret,
		ServerURL: s.URL, GitHubURL: s.URL + "/" + r.Scope.String(), WorkFolder: cmp.Or(workFolder, "_work"),
	}
}

// update is the one place where a runner's state changes, so that the idle lists and history follow.
func (s *Server) update(r *runner, online, busy bool) {
	if online && !r.Online {
		r.OnlineAt = time.Now()
	}
	r.Online, r.Busy = online, busy
	s.recordState(r)
	r.leaveIdle()
	if online && !busy {
		s.seekJob(r)
	}
}

func (s *Server) disconnect(r *runner) {
	r.endSession()
	j := r.job
	if j == nil {
		s.update(r, false, r.Busy)
		return
	}
	// GitHub learns of a death only when the job's lease runs out.
	s.update(r, false, true)
	s.decide(j, RunnerDied)
	s.after(s.settings.DeadRunnerBusyFor, func() { s.complete(j) })
}

func (s *Server) removeOnRequest(c *call, r *runner) {
	s.removals = append(s.removals, Removal{r.Name, time.Now(), c.replyLost})
	s.deregister(r)
}

// retire deregisters an ephemeral runner whose job has ended, at once or after Behavior.UsedRunnerListedFor.
func (s *Server) retire(r *runner) {
	if r.gone || s.settings.UsedRunnerListedFor == 0 {
		s.deregister(r)
		return
	}
	r.used = true
	s.update(r, r.Online, false)
	s.after(s.settings.UsedRunnerListedFor, func() { s.deregister(r) })
}

func (s *Server) deregister(r *runner) {
	if r.gone {
		return
	}
	r.gone = true
	if j := r.job; j != nil {
		s.decide(j, RunnerRemoved)
		s.complete(j)
	}
	r.send(wire.Event{Kind: wire.Deleted})
	r.endSession()
	s.update(r, false, false)
	delete(s.runners, r.ID)
	delete(s.runnerSecrets, r.secret)
	delete(r.scope.byName, strings.ToLower(r.Name))
	if r.set != nil {
		delete(r.set.runners, r.ID)
	}
	if s.settings.ListLag > 0 {
		s.after(s.settings.ListLag, func() { s.unlist(r) })
	} else {
		s.unlist(r)
	}
}

func (s *Server) unlist(r *runner) {
	r.scope.listed = without(r.scope.listed, r.ID, func(r *runner) int64 { return r.ID })
}

// without removes an item from a slice that is sorted by id.
func without[T any](items []T, id int64, idOf func(T) int64) []T {
	i, found := slices.BinarySearchFunc(items, id, func(item T, id int64) int { return cmp.Compare(idOf(item), id) })
	if !found {
		return items
	}
	return slices.Delete(items, i, i+1)
}

func (r *runner) send(e wire.Event) {
	select {
	case r.session <- e:
	default: // No process. The buffer cannot fill: a runner gets no new job until it reports the last.
	}
}

func (r *runner) endSession() {
	if r.session != nil {
		close(r.session)
		r.session = nil
	}
}

// recordState stores the present state, and forgets those that no lagging list can show.
func (s *Server) recordState(r *runner) {
	now := time.Now()
	r.history = append(r.history, runnerState{now, r.Online, r.Busy, r.gone})
	for len(r.history) > 1 && !r.history[1].since.After(now.Add(-s.settings.ListLag)) {
		r.history = r.history[1:]
	}
}

func (r *runner) stateAt(t time.Time) runnerState {
	for _, state := range slices.Backward(r.history) {
		if !state.since.After(t) {
			return state
		}
	}
	if r.RegisteredAt.After(t) {
		return runnerState{gone: true}
	}
	return r.history[0]
}

package fakegithub

import (
	"container/list"
	"maps"
	"slices"
	"time"
)

const maxReassignments = 3

// ScaleSet is the truth about a runner scale set.
type ScaleSet struct {
	ID            int64
	Scope         Scope
	Name, Group   string
	Labels        []string
	DisableUpdate bool
	Capacity      int      // as last advertised; it outlives the session
	Session       *Session // nil when nobody holds one
	Statistics    Statistics
}

// Session is a scale set's message session.
type Session struct {
	ID, Owner      string
	Polling        bool
	Unacknowledged int // job events
}

// Statistics are a scale set's figures, as the service sends them.
type Statistics struct {
	Available  int `json:"totalAvailableJobs"`
	Acquired   int `json:"totalAcquiredJobs"`
	Assigned   int `json:"totalAssignedJobs"` // includes running jobs
	Running    int `json:"totalRunningJobs"`
	Registered int `json:"totalRegisteredRunners"`
	Busy       int `json:"totalBusyRunners"`
	Idle       int `json:"totalIdleRunners"`
}

type scaleSet struct {
	ScaleSet
	scope               *scope
	group               *group
	created             time.Time
	session             *session
	runners             map[int64]*runner
	available, assigned list.List // of jobs that have not started
	idle                list.List
	running             int
	overstated          int // jobs that the statistics count, although they do not exist
	queue               messageQueue
	lastMessageID       int64
}

// ScaleSetSpec describes a scale set that someone else made.
type ScaleSetSpec struct {
	Scope       Scope
	Name, Group string
	Labels      []string
}

// AddScaleSet creates a scale set and returns its id.
func (s *Server) AddScaleSet(spec ScaleSetSpec) int64 {
	defer s.lock()()
	sc := s.ensureScope(spec.Scope)
	return s.addSet(sc, s.ensureGroup(sc, spec.Group), spec.Name, slices.Clone(spec.Labels)).ID
}

// ScaleSets returns all scale sets, oldest first.
func (s *Server) ScaleSets() []ScaleSet {
	defer s.lock()()
	return each(slices.Sorted(maps.Keys(s.sets)), func(id int64) ScaleSet {
		set := s.sets[id]
		out := set.ScaleSet
		out.Group, out.Labels, out.Statistics = set.group.Name, slices.Clone(set.Labels), set.statistics()
		if held := s.liveSession(set); held != nil {
			out.Session = &Session{held.id, held.owner, held.polls > 0, set.queue.unacknowledged()}
		}
		return out
	})
}

// ScaleSet finds a scale set by name, in any scope.
func (s *Server) ScaleSet(name string) (ScaleSet, bool) {
	for _, set := range s.ScaleSets() {
		if set.Name == name {
			return set, true
		}
	}
	return ScaleSet{}, false
}

// DeleteScaleSet deletes a set behind its owner's back. It reports whether the set existed.
func (s *Server) DeleteScaleSet(id int64) bool { return s.withSet(id, s.removeSet) }

func (s *Server) withSet(id int64, f func(*scaleSet)) bool {
	defer s.lock()()
	set := s.sets[id]
	if set != nil {
		f(set)
	}
	return set != nil
}

func (s *Server) addSet(sc *scope, g *group, name string, labels []string) *scaleSet {
	set := &scaleSet{
		ScaleSet: ScaleSet{ID: s.nextID(), Scope: sc.Scope, Name: name},
		scope:    sc, group: g, created: time.Now(), runners: map[int64]*runner{},
	}
	s.setLabels(set, labels)
	s.sets[set.ID], sc.sets = set, append(sc.sets, set)
	return set
}

func (s *Server) setLabels(set *scaleSet, labels []string) {
	if len(labels) == 0 || s.settings.OldGHES {
		labels = []string{set.Name}
	}
	set.Labels = labels
}

// removeSet takes the set's idle runners with it and returns its waiting jobs to the queue.
// Running jobs finish.
func (s *Server) removeSet(set *scaleSet) {
	delete(s.sets, set.ID)
	set.scope.sets = without(set.scope.sets, set.ID, func(set *scaleSet) int64 { return set.ID })
	set.Capacity = 0
	set.closeSession()
	for _, r := range set.runners {
		if !r.Busy {
			s.deregister(r)
		}
	}
	for _, queue := range []*list.List{&set.assigned, &set.available} {
		for queue.Len() > 0 {
			j := front[job](queue)
			s.dequeue(j)
			j.set, j.ScaleSetID = nil, 0
			s.seekRunner(j)
		}
	}
}

func (set *scaleSet) statistics() Statistics {
	return Statistics{
		Available: set.available.Len(), Acquired: set.assigned.Len(), Assigned: set.assigned.Len() + set.running,
		Running: set.running, Registered: len(set.runners), Busy: set.running, Idle: set.idle.Len(),
	}
}

func (set *scaleSet) reportedStatistics() Statistics {
	reported := set.statistics()
	reported.Assigned += set.overstated
	return reported
}

func (set *scaleSet) hasRoom() bool {
	return set.available.Len()+set.assigned.Len()+set.running < set.Capacity
}

// fill hands a set queued jobs, up to its capacity.
func (s *Server) fill(set *scaleSet) {
	for set.hasRoom() {
		j := s.oldestFitting(set.scope, set.group, set.Labels)
		if j == nil {
			return
		}
		s.offer(j, set)
	}
}

func (s *Server) offer(j *job, set *scaleSet) {
	s.dequeue(j)
	j.set, j.ScaleSetID = set, set.ID
	if !s.settings.RequireAcquire {
		s.assign(j)
		return
	}
	j.enqueue(&set.available)
	s.publish(j, jobAvailable)
	s.reassignLater(j)
}

func (s *Server) assign(j *job) {
	set := j.set
	s.dequeue(j)
	j.enqueue(&set.assigned)
	j.assigned = time.Now()
	s.publish(j, jobAssigned)
	place := j.place
	dispatch := func() {
		if r := front[runner](&set.idle); r != nil && j.place == place {
			s.start(j, r)
		}
	}
	if s.settings.DispatchDelay > 0 {
		s.after(s.settings.DispatchDelay, dispatch)
	} else {
		dispatch()
	}
	if j.place == place && j.reassignments < maxReassignments {
		s.reassignLater(j)
	}
}

// reassignLater reassigns a job if it has not moved from its queue by then.
func (s *Server) reassignLater(j *job) {
	if place := j.place; s.settings.ReassignAfter > 0 {
		s.after(s.settings.ReassignAfter, func() {
			if j.place == place {
				s.reassign(j)
			}
		})
	}
}

// reassign takes back a job that was not acquired, or that no runner took.
// The set sees it cancelled, and gets it again only if nobody else can.
func (s *Server) reassign(j *job) {
	set := j.set
	j.reassignments += count(j.queue == &set.assigned)
	s.dequeue(j)
	s.publish(j, jobCompleted)
	j.set = nil
	s.seekRunner(j)
	if j.set == nil {
		j.ScaleSetID = 0
	}
	s.fill(set)
}

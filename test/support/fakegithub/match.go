package fakegithub

import (
	"container/list"
	"maps"
	"slices"
	"strings"
)

// Like jobs queue in one lane and like runners idle in one class, so that matching costs as much
// as there are kinds of them, however many there are of each.

type lane struct {
	key  string
	jobs list.List
}

type class struct {
	key     string
	runners list.List
}

func front[T any](l *list.List) *T {
	if l.Len() == 0 {
		return nil
	}
	return l.Front().Value.(*T)
}

func kindKey(labels []string, more ...string) string {
	return strings.ToLower(strings.Join(slices.Concat(more, labels), "\x00"))
}

func (j *job) fits(sc *scope, g *group, labels []string) bool {
	if !sc.serves(j.run.repo) || j.Group != "" && !strings.EqualFold(j.Group, g.Name) {
		return false
	}
	if sc.Repository == "" && !g.admits(j) {
		return false
	}
	return !slices.ContainsFunc(j.Labels, func(wanted string) bool { return len(labels) == 0 || !allows(labels, wanted) })
}

// seekRunner starts a queued job, hands it to a scale set, or leaves it in its lane.
func (s *Server) seekRunner(j *job) {
	scopes := s.scopesServing(j.run.repo)
	for _, sc := range scopes {
		var oldest *runner
		for _, c := range sc.idle {
			r := front[runner](&c.runners)
			if j.fits(sc, r.group, r.Labels) && (oldest == nil || r.ID < oldest.ID) {
				oldest = r
			}
		}
		if oldest != nil {
			s.start(j, oldest)
			return
		}
	}
	if set := s.chooseSet(j, scopes); set != nil {
		s.offer(j, set)
		return
	}
	key := kindKey(j.Labels, j.Repository, j.Group, j.Workflow)
	if s.lanes[key] == nil {
		s.lanes[key] = &lane{key: key}
	}
	j.lane = s.lanes[key]
	j.enqueue(&j.lane.jobs)
}

// chooseSet picks arbitrarily among the sets of the nearest scope that can take a job. A set that has already let
// the job wait too long is the last resort.
func (s *Server) chooseSet(j *job, scopes []*scope) (lastResort *scaleSet) {
	for _, sc := range scopes {
		var able []*scaleSet
		for _, set := range sc.sets {
			switch {
			case !set.hasRoom() || !j.fits(sc, set.group, set.Labels):
			case set.ID == j.ScaleSetID:
				lastResort = set
			default:
				able = append(able, set)
			}
		}
		if len(able) > 0 && s.settings.OldestSetFirst {
			return able[0]
		}
		if len(able) > 0 {
			return oneOf(s.random, able...)
		}
	}
	return lastResort
}

// routeQueuedJobs routes the waiting jobs again, after a change to who may run them.
func (s *Server) routeQueuedJobs() {
	for _, id := range slices.Sorted(maps.Keys(s.jobs)) {
		if j := s.jobs[id]; j.lane != nil {
			s.dequeue(j)
			s.seekRunner(j)
		}
	}
}

// seekJob gives an idle runner the oldest job that it can take, or leaves it waiting for one.
func (s *Server) seekJob(r *runner) {
	if r.used || passed(s.versions[r.Version].JobsEnd) {
		return
	}
	if r.set != nil {
		if j := front[job](&r.set.assigned); j != nil {
			s.start(j, r)
		} else {
			r.place = r.set.idle.PushBack(r)
		}
		return
	}
	if j := s.oldestFitting(r.scope, r.group, r.Labels); j != nil {
		s.start(j, r)
		return
	}
	key := kindKey(r.Labels, r.Group)
	if r.scope.idle[key] == nil {
		r.scope.idle[key] = &class{key: key}
	}
	r.class = r.scope.idle[key]
	r.place = r.class.runners.PushBack(r)
}

func (s *Server) oldestFitting(sc *scope, g *group, labels []string) (oldest *job) {
	for _, l := range s.lanes {
		if j := front[job](&l.jobs); (oldest == nil || j.ID < oldest.ID) && j.fits(sc, g, labels) {
			oldest = j
		}
	}
	return oldest
}

func (j *job) enqueue(queue *list.List) { j.queue, j.place = queue, queue.PushBack(j) }

func (s *Server) dequeue(j *job) {
	if j.queue != nil {
		j.queue.Remove(j.place)
	}
	if j.lane != nil && j.lane.jobs.Len() == 0 {
		delete(s.lanes, j.lane.key)
	}
	j.queue, j.place, j.lane = nil, nil, nil
}

func (r *runner) leaveIdle() {
	switch {
	case r.place == nil:
	case r.set != nil:
		r.set.idle.Remove(r.place)
	default:
		r.class.runners.Remove(r.place)
		if r.class.runners.Len() == 0 {
			delete(r.scope.idle, r.class.key)
		}
	}
	r.place, r.class = nil, nil
}

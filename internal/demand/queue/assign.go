package queue

import (
	"cmp"
	"container/list"
	"maps"
	"slices"
	"time"
)

// reopenTimeout is how soon a closed pool must be opened again to get its jobs back from other pools.
const reopenTimeout = time.Minute

// assignment is where a job is counted.
type assignment struct {
	// pool counts the job, and backlog is where it keeps a queued one.
	pool    *pool
	backlog *backlog
	// element is the job's place in its backlog or, with no pool, in the store's unassigned list.
	element *list.Element
	// declinedBy would count the job, if its runners had the architecture that the job asks for.
	declinedBy *pool
	// formerPool counted the job until that pool was closed, at poolClosedAt.
	formerPool   string
	poolClosedAt time.Time
}

// assign counts an unassigned job as its state says. A queued one goes to preferred, if that pool fits.
func (s *jobStore) assign(j *job, preferred *pool, now time.Time) {
	if j.state == jobQueued {
		s.assignQueued(j, preferred)
	} else if i := slices.IndexFunc(s.pools, func(p *pool) bool { return p.ran(j) }); i >= 0 {
		s.pools[i].addStarted(j, now)
	}
	if j.state != jobFinished {
		j.repository.unfinished[j.details.ID] = j
	}
	if j.pool != nil {
		j.repository.assigned++
	} else {
		j.element = s.unassigned.PushBack(j)
	}
}

func (s *jobStore) assignQueued(j *job, preferred *pool) {
	var byFit [fitCertain + 1][]*pool
	for _, p := range s.pools {
		if fit := p.fit(j); fit != fitNone {
			byFit[fit] = append(byFit[fit], p)
		}
	}
	candidates := slices.Concat(byFit[fitCertain], byFit[fitPossible])
	switch {
	case slices.Contains(candidates, preferred):
		preferred.addQueued(j, candidates)
	case len(candidates) > 0:
		mostAvailable(candidates).addQueued(j, candidates)
	case len(byFit[fitWrongArchitecture]) > 0:
		j.declinedBy = byFit[fitWrongArchitecture][0]
		j.declinedBy.architecture.declined.add(architectureOf(j.details.Labels), 1)
	}
}

// unassign takes a job out of every count and list.
func (s *jobStore) unassign(j *job) {
	delete(j.repository.unfinished, j.details.ID)
	switch {
	case j.backlog != nil:
		j.repository.assigned--
		j.pool.removeQueued(j)
	case j.pool != nil:
		j.repository.assigned--
		j.pool.removeRunning(j)
	case j.element != nil:
		s.unassigned.Remove(j.element)
	}
	if j.declinedBy != nil {
		j.declinedBy.architecture.declined.add(architectureOf(j.details.Labels), -1)
	}
	j.pool, j.backlog, j.element, j.declinedBy = nil, nil, nil, nil
}

// reassign follows a change in which pools fit. A queued job stays with its pool, or returns to one that was
// reopened, since that pool has started a pod for it. The order of IDs makes the outcome repeatable.
func (s *jobStore) reassign(selected func(*job) bool, now time.Time) {
	jobs := slices.DeleteFunc(slices.Collect(maps.Values(s.jobs)), func(j *job) bool { return !selected(j) })
	slices.SortFunc(jobs, func(a, b *job) int { return cmp.Compare(a.details.ID, b.details.ID) })
	for _, j := range jobs {
		preferred := j.pool
		if i := slices.IndexFunc(s.pools, func(p *pool) bool { return p.name == j.formerPool }); i >= 0 {
			if now.Sub(j.poolClosedAt) < reopenTimeout && s.pools[i].fit(j) >= fitPossible {
				preferred = s.pools[i]
			}
			j.formerPool = ""
		}
		s.unassign(j)
		s.assign(j, preferred, now)
	}
}

// addPool gives a pool the jobs that are its own or nobody's. No other pool in the store may have its name.
func (s *jobStore) addPool(p *pool, now time.Time) {
	s.pools = append(s.pools, p)
	s.poolsAdded++
	slices.SortFunc(s.pools, byPreference)
	s.reassign(func(j *job) bool { return j.state == jobQueued || j.pool == nil && p.ran(j) }, now)
}

// removePool hands a pool's queued jobs to the others that fit.
func (s *jobStore) removePool(p *pool, now time.Time) {
	s.pools = slices.DeleteFunc(s.pools, func(other *pool) bool { return other == p })
	for _, j := range s.jobs {
		if j.pool == p {
			j.formerPool, j.poolClosedAt = p.name, now
		}
	}
	s.reassign(func(j *job) bool { return j.state == jobQueued || j.pool == p }, now)
}

package queue

import (
	"container/list"
	"maps"
	"strings"
	"time"
)

const (
	maxJobs = 50_000
	// expireInterval is the least time between two passes over all jobs.
	expireInterval = time.Minute
)

// How long something is kept after its latest observation.
const (
	// Deliveries can be minutes late, and must find that their job has finished.
	finishedJobTTL   = 15 * time.Minute
	unassignedJobTTL = time.Hour
	// GitHub itself ends a job after these.
	queuedJobTTL  = 24 * time.Hour
	runningJobTTL = 5 * 24 * time.Hour
	repositoryTTL = time.Hour
)

// jobStore holds the state of every known job, and which pool counts it. It has no lock, clock or client.
// Jobs that no pool counts are kept too: to ignore late deliveries, and for pools that open later.
type jobStore struct {
	// pools is in order of preference.
	pools        []*pool
	jobs         map[jobKey]*job
	repositories map[repositoryKey]*repository
	// listed holds the jobs that polls list, by run.
	listed map[runKey][]*job
	// poolsAdded counts the calls of addPool.
	poolsAdded int
	// unassigned holds the jobs that no pool counts, in the order in which they are evicted when the store is full.
	unassigned list.List
	maxJobs    int
	expiredAt  time.Time
}

type jobKey struct {
	host string
	id   int64
}

// repositoryKey has owner/name in lower case, since GitHub ignores case.
type repositoryKey struct{ host, name string }

// repository is one that a poll or a delivery has named.
type repository struct {
	key repositoryKey
	// name is owner/name as GitHub or the pool spells it.
	name string
	// enterprise is known from deliveries only.
	enterprise string
	unfinished map[int64]*job
	// jobs counts all of its jobs in the store, and assigned those that a pool counts.
	jobs, assigned int

	// deliveredAt is the time of its latest delivery, and jobDeliveredAt of the latest one about a job.
	deliveredAt, jobDeliveredAt time.Time
	// deliveryMissedAt is when a poll last found a change that no delivery had reported.
	deliveryMissedAt time.Time
}

func newJobStore() *jobStore {
	return &jobStore{jobs: map[jobKey]*job{}, listed: map[runKey][]*job{}, repositories: map[repositoryKey]*repository{}, maxJobs: maxJobs}
}

// repository returns the record of a repository. A new one is kept only while there is room.
func (s *jobStore) repository(host, name string) *repository {
	key := repositoryKey{host, strings.ToLower(name)}
	r := s.repositories[key]
	if r == nil {
		r = &repository{key: key, name: name, unfinished: map[int64]*job{}}
		if len(s.repositories) < s.maxJobs {
			s.repositories[key] = r
		}
	}
	return r
}

// record applies an observation of a job in r, and returns the job's state before and after it.
func (s *jobStore) record(r *repository, o observation, now time.Time) (before, after jobState) {
	key := jobKey{r.key.host, o.details.ID}
	j := s.jobs[key]
	if o.state == jobUnknown || j == nil && !s.makeRoom() {
		return jobUnknown, jobUnknown
	}
	if j == nil {
		j = &job{repository: r}
		s.jobs[key], s.repositories[r.key] = j, r
		r.jobs++
	}
	before = j.state
	if state, changed := j.observe(o); changed {
		s.unassign(j)
		j.set(state, o.details, now)
		s.assign(j, nil, now)
	}
	return before, j.state
}

func (s *jobStore) makeRoom() bool {
	if oldest := s.unassigned.Front(); len(s.jobs) >= s.maxJobs && oldest != nil {
		s.evict(oldest.Value.(*job))
	}
	return len(s.jobs) < s.maxJobs
}

func (s *jobStore) evict(j *job) {
	s.unassign(j)
	s.setListing(j, listing{})
	delete(s.jobs, jobKey{j.repository.key.host, j.details.ID})
	j.repository.jobs--
}

// expire drops what has outlived its TTL.
func (s *jobStore) expire(now time.Time) {
	if now.Sub(s.expiredAt) < expireInterval {
		return
	}
	s.expiredAt = now
	for _, j := range s.jobs {
		if now.Sub(j.observedAt) > j.ttl() {
			s.evict(j)
		}
	}
	maps.DeleteFunc(s.repositories, func(_ repositoryKey, r *repository) bool {
		return r.jobs == 0 && now.Sub(r.deliveredAt) > repositoryTTL
	})
	for _, p := range s.pools {
		p.runnerJobs.expire(now)
	}
}

func (j *job) ttl() time.Duration {
	switch {
	case j.state == jobFinished:
		return finishedJobTTL
	case j.pool == nil:
		return unassignedJobTTL
	case j.state == jobQueued:
		return queuedJobTTL
	default:
		return runningJobTTL
	}
}

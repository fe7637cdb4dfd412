package queue

import (
	"cmp"
	"container/list"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/demand/webhook"
)

const (
	// reopenedWithin is how soon a closed pool must be opened again to get its jobs back from other pools.
	reopenedWithin = time.Minute
)

// ledger holds the state of every known job, and which pool counts it. It has no lock, clock or client.
// Jobs that no pool counts are kept too: to refuse late deliveries, and for pools that open later.
type ledger struct {
	// pools is in order of preference.
	pools        []*tally
	jobs         map[jobKey]*trackedJob
	repositories map[repositoryKey]*trackedRepository
	// spare holds the jobs that no pool counts, in the order in which they are dropped when the ledger is full.
	spare   list.List
	maxJobs int
}

type jobKey struct {
	host string
	id   int64
}

// trackedRepository is a repository that a poll or a delivery has named.
type trackedRepository struct {
	key repositoryKey
	// name is owner/name as GitHub or the pool spells it.
	name       string
	enterprise string
	unfinished map[int64]*trackedJob
	// jobs counts all of its jobs in the ledger, and counted those that a pool holds.
	jobs, counted int

	// namedAt is the time of its latest delivery, and deliveredAt of the latest one about a job.
	namedAt, deliveredAt time.Time
	// missedAt is when a poll last found what no delivery had told.
	missedAt time.Time
}

func newLedger() *ledger {
	return &ledger{
		jobs: map[jobKey]*trackedJob{}, repositories: map[repositoryKey]*trackedRepository{}, maxJobs: demand.MaxJobs,
	}
}

// repository returns the record of a repository. A new one is kept only while there is room.
func (l *ledger) repository(host, name string) *trackedRepository {
	key := repositoryKey{host, strings.ToLower(name)}
	r := l.repositories[key]
	if r == nil {
		r = &trackedRepository{key: key, name: name, unfinished: map[int64]*trackedJob{}}
		if len(l.repositories) < l.maxJobs {
			l.repositories[key] = r
		}
	}
	return r
}

// setEnterprise records whose a repository is, which only deliveries tell.
func (l *ledger) setEnterprise(r *trackedRepository, enterprise string, now time.Time) {
	if enterprise != "" && enterprise != r.enterprise {
		r.enterprise = enterprise
		l.placeAgain(r.unfinished, now)
	}
}

// record applies what a delivery or poll says of a job in r, and reports whether that was news.
func (l *ledger) record(r *trackedRepository, s sighting, now time.Time) bool {
	if s.state == jobUnknown {
		return false
	}
	key := jobKey{r.key.host, s.job.ID}
	j := l.jobs[key]
	if j == nil {
		if !l.makeRoom() {
			return false
		}
		j = &trackedJob{repository: r}
		l.jobs[key], l.repositories[r.key] = j, r
		r.jobs++
	}
	var news bool
	if s.state, news = j.weigh(s); !news {
		return false
	}
	l.release(j)
	j.adopt(s, now)
	l.place(j, nil, now)
	shareOverflow(l.pools)
	return true
}

func (l *ledger) makeRoom() bool {
	if oldest := l.spare.Front(); len(l.jobs) >= l.maxJobs && oldest != nil {
		l.forget(oldest.Value.(*trackedJob))
	}
	return len(l.jobs) < l.maxJobs
}

func (l *ledger) forget(j *trackedJob) {
	l.release(j)
	delete(l.jobs, jobKey{j.repository.key.host, j.facts.ID})
	j.repository.jobs--
}

// release takes a job out of every count and list.
func (l *ledger) release(j *trackedJob) {
	delete(j.repository.unfinished, j.facts.ID)
	if j.holder != nil {
		j.repository.counted--
	}
	switch {
	case j.backlog != nil:
		j.holder.dequeue(j)
	case j.holder != nil:
		j.holder.stopRunning(j)
	case j.entry != nil:
		l.spare.Remove(j.entry)
	}
	j.holder, j.entry = nil, nil
}

// place puts a released job where its state says. A queued one goes to preferred, if that pool fits.
func (l *ledger) place(j *trackedJob, preferred *tally, now time.Time) {
	if j.state == jobQueued {
		l.placeQueued(j, preferred)
	} else if owner := l.ownerOf(j); owner != nil {
		if j.state == jobRunning {
			j.holder = owner
			owner.running[j.facts.RunnerName]++
		}
		if j.state == jobRunning || now.Sub(j.finishedAt) < demand.FinishedJobTTL {
			owner.show(j)
		}
	}
	if j.state != jobFinished {
		j.repository.unfinished[j.facts.ID] = j
	}
	if j.holder != nil {
		j.repository.counted++
	} else {
		j.entry = l.spare.PushBack(j)
	}
}

func (l *ledger) placeQueued(j *trackedJob, preferred *tally) {
	var fitting []*tally
	for _, t := range l.pools {
		if t.fits(j) {
			fitting = append(fitting, t)
		}
	}
	if len(fitting) == 0 {
		return
	}
	if !slices.Contains(fitting, preferred) {
		preferred = roomiest(fitting)
	}
	preferred.enqueue(j, backlogKey(fitting), fitting)
}

func (l *ledger) ownerOf(j *trackedJob) *tally {
	for _, t := range l.pools {
		if t.ran(j) {
			return t
		}
	}
	return nil
}

// addPool gives a pool the jobs that are its own or nobody's. No other pool in the ledger may have its name.
func (l *ledger) addPool(t *tally, now time.Time) {
	l.pools = append(l.pools, t)
	slices.SortFunc(l.pools, byPreference)
	for _, j := range l.jobsInOrder() {
		switch {
		case j.state == jobQueued:
			preferred := j.holder
			if j.formerPool == t.name && now.Sub(j.orphanedAt) < reopenedWithin && t.fits(j) {
				preferred = t
			}
			l.move(j, preferred, now)
		case j.holder == nil && t.ran(j):
			l.move(j, nil, now)
		}
	}
	shareOverflow(l.pools)
}

// removePool hands a pool's queued jobs to the others that fit.
func (l *ledger) removePool(t *tally, now time.Time) {
	l.pools = slices.DeleteFunc(l.pools, func(other *tally) bool { return other == t })
	for _, j := range l.jobsInOrder() {
		if j.holder == t {
			j.formerPool, j.orphanedAt = t.name, now
		}
		if j.holder == t || j.backlog != nil {
			l.move(j, j.holder, now)
		}
	}
	shareOverflow(l.pools)
}

func (l *ledger) placeAgain(jobs map[int64]*trackedJob, now time.Time) {
	for _, id := range slices.Sorted(maps.Keys(jobs)) {
		l.move(jobs[id], jobs[id].holder, now)
	}
	shareOverflow(l.pools)
}

func (l *ledger) move(j *trackedJob, preferred *tally, now time.Time) {
	l.release(j)
	l.place(j, preferred, now)
}

// jobsInOrder keeps the sharing out of jobs independent of a map's order.
func (l *ledger) jobsInOrder() []*trackedJob {
	return slices.SortedFunc(maps.Values(l.jobs), func(a, b *trackedJob) int { return cmp.Compare(a.facts.ID, b.facts.ID) })
}

// recordDelivery applies a delivery about r, and reports whether only a poll can tell what it means.
func (l *ledger) recordDelivery(r *trackedRepository, d webhook.Delivery, now time.Time) (needsPoll bool) {
	r.namedAt = now
	l.setEnterprise(r, d.Enterprise, now)
	if d.Job == nil {
		return true
	}
	s := sighting{
		job: *d.Job, state: stateOfDelivery(d.Action, d.Job.Status), at: now,
		delivered: true, deliveryID: d.ID, announces: d.Action == "queued",
	}
	r.deliveredAt = now
	known := l.jobs[jobKey{r.key.host, s.job.ID}]
	if known == nil {
		l.record(r, s, now)
		return false
	}
	before := known.state
	l.record(r, s, now)
	// Deliveries on both sides of a gate may have come in any order.
	return min(before, s.state, known.state) == jobWaiting && max(before, s.state, known.state) == jobQueued
}

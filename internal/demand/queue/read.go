package queue

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
)

const (
	// batchSize keeps a repository with many runs from hiding new jobs, its own or others', for long.
	batchSize         = 50
	lowLimitBatchSize = 10
	// maxRunningRunInterval spaces out the reads of a run that has running jobs and no queued one. Each step changes
	// its ETag, so those reads count against the rate limit, and they seldom show anything else.
	maxRunningRunInterval = 30 * time.Second
)

// repositoryPoll is the polling of one repository. A pass reads the jobs of its runs once, in one or more batches.
type repositoryPoll struct {
	pollStatus
	name string
	// passBegan is zero between passes.
	passBegan          time.Time
	runs               map[int64]*polledRun
	runningRunInterval time.Duration
}

type polledRun struct {
	// listed is the run's entry in the latest list of active runs, and leftAt is when it was first missing there.
	listed github.WorkflowRun
	leftAt time.Time
	// readAt is zero if its jobs have not been read since it joined or left that list.
	readAt time.Time
	// running is set if that read found a running job and no queued one, and the run's entry has not changed since.
	running bool
}

// readBatch lists a repository's active runs, and reads the jobs of the next batch of them. It goes on past a run
// that fails, so that one such run hides no other.
func (p *poller) readBatch(ctx context.Context, poll *repositoryPoll) error {
	poll.passBegan = cmp.Or(poll.passBegan, time.Now())
	if err := p.listRuns(ctx, poll); err != nil {
		if hasReason(err, v1alpha1.ReasonScopeNotFound) {
			p.updateStore(poll, p.queues.store.recordUnreadable)
		}
		return err
	}
	ids := poll.unreadRuns()
	return cmp.Or(readConcurrently(min(len(ids), batchSize), func(i int) error {
		if i >= lowLimitBatchSize && isLow(p.client.RateLimit()) {
			return nil
		}
		return p.readRun(ctx, poll, ids[i])
	})...)
}

// recordBatch ends the pass, unless it has more runs to read. It returns what pollStatus.record does.
func (r *repositoryPoll) recordBatch(err error) (flipped bool) {
	if err == nil && len(r.unreadRuns()) > 0 {
		return r.record(r.confirmedAt, nil)
	}
	began := r.passBegan
	r.passBegan = time.Time{}
	return r.record(began, err)
}

func (p *poller) updateStore(poll *repositoryPoll, change func(r *repository, now time.Time)) {
	p.queues.update(func(now time.Time) { change(p.queues.store.repository(p.host, poll.name), now) })
}

func (p *poller) listRuns(ctx context.Context, poll *repositoryPoll) error {
	runs, began, err := limited(ctx, p.limiter, github.ActiveRunRequests, func() ([]github.WorkflowRun, error) {
		return p.client.ActiveRuns(ctx, poll.name)
	})
	if err != nil {
		return err
	}
	active, ended := sets.New[int64](), sets.New[int64]()
	for _, listed := range runs {
		active.Insert(listed.ID)
		if run := poll.runs[listed.ID]; run == nil || !run.leftAt.IsZero() {
			poll.runs[listed.ID] = &polledRun{listed: listed}
		} else if run.listed != listed {
			run.listed, run.running = listed, false
		}
	}
	for id, run := range poll.runs {
		// A run can be missing for a moment as its status changes, and for long from a list that GitHub has cut short.
		if !run.leftAt.IsZero() && !run.readAt.IsZero() && began.Sub(run.leftAt) > apiLag && len(runs) < github.MaxListedRuns {
			ended.Insert(id)
		}
	}
	var left sets.Set[int64]
	p.updateStore(poll, func(r *repository, now time.Time) {
		left = p.queues.store.recordActiveRuns(r, active, ended, began, now)
	})
	maps.DeleteFunc(poll.runs, func(id int64, _ *polledRun) bool { return !active.Has(id) && !left.Has(id) })
	for id := range left {
		if run := poll.runs[id]; run == nil || run.leftAt.IsZero() {
			poll.runs[id] = &polledRun{leftAt: began}
		}
	}
	return nil
}

// unreadRuns returns the runs that this pass has yet to read: first those that came or went, then the stalest.
func (r *repositoryPoll) unreadRuns() []int64 {
	ids := slices.DeleteFunc(slices.Collect(maps.Keys(r.runs)), func(id int64) bool {
		age := r.passBegan.Sub(r.runs[id].readAt)
		return age <= 0 || r.runs[id].running && age < r.runningRunInterval
	})
	slices.SortFunc(ids, func(a, b int64) int { return cmp.Or(r.runs[a].readAt.Compare(r.runs[b].readAt), cmp.Compare(a, b)) })
	return ids
}

// forgetRunningRuns makes the pass read every run.
func (r *repositoryPoll) forgetRunningRuns() {
	for _, run := range r.runs {
		run.running = false
	}
}

func (p *poller) readRun(ctx context.Context, poll *repositoryPoll, id int64) error {
	jobs, began, err := limited(ctx, p.limiter, 1, func() ([]github.WorkflowJob, error) { return p.client.RunJobs(ctx, poll.name, id) })
	if err != nil {
		return err
	}
	has := func(state jobState) bool {
		return slices.ContainsFunc(jobs, func(j github.WorkflowJob) bool { return states[j.Status] == state })
	}
	run := poll.runs[id]
	run.readAt, run.running = began, run.leftAt.IsZero() && has(jobRunning) && !has(jobQueued)
	p.updateStore(poll, func(r *repository, now time.Time) { p.queues.store.recordRun(r, id, jobs, began, now) })
	return nil
}

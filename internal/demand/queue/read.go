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
	"github.com/runneroperator/runner-operator/internal/times"
)

const (
	// batchPages keeps a repository with many runs from hiding its own new jobs for long.
	batchPages        = 50
	lowLimitBatchSize = 10
	// maxChangedPerBatch is how many runs a batch may read out of turn.
	maxChangedPerBatch = 10
	// maxSettledRunInterval spaces out the reads of a run that is under way and has no queued job of a pool. Each step
	// changes its ETag, so those reads count against the rate limit, and they seldom show anything else.
	maxSettledRunInterval = 30 * time.Second
)

// repositoryPoll is the polling of one repository. A pass reads the jobs of its runs once, in one or more batches.
type repositoryPoll struct {
	pollStatus
	name    string
	addedAt time.Time
	// owner is the pool in whose lane it waits.
	owner *source
	lane  *lane

	// While a read is in flight, all below belongs to it. PassBegan is zero between passes.
	passBegan          time.Time
	runs               map[int64]*polledRun
	settledRunInterval time.Duration
	// early is set if the read comes sooner than the period, and delivered if it only checks on a webhook that works.
	early, delivered bool
}

type polledRun struct {
	// listed is the run's entry in the latest list of active runs. It was first there at joinedAt, and missing at leftAt.
	listed           github.WorkflowRun
	joinedAt, leftAt time.Time
	// readAt is zero if its jobs have not been read since it joined or left that list.
	readAt time.Time
	pages  runPages
	// settled is what recordRun said of that read, unless the run's entry has changed since.
	settled, changed bool
	// leftToDeliveries is set if the pass skips the run, to save requests.
	leftToDeliveries bool
}

// readBatch lists a repository's active runs, and reads the jobs of the next batch of them. It goes on past a run
// that fails, so that one such run hides no other.
func (p *poller) readBatch(ctx context.Context, poll *repositoryPoll) error {
	poll.passBegan = cmp.Or(poll.passBegan, time.Now())
	paying := ctx
	if poll.early {
		paying = p.earlyPolls.pay(ctx)
	} else if poll.delivered {
		paying = p.deliveryChecks.pay(ctx)
	}
	if err := p.listRuns(paying, poll); err != nil {
		if hasReason(err, v1alpha1.ReasonScopeNotFound) {
			p.updateStore(poll, p.queues.store.recordUnreadable)
		}
		return err
	}
	ids := poll.nextBatch()
	return cmp.Or(readConcurrently(len(ids), func(i int) error {
		switch {
		case i >= lowLimitBatchSize && isLow(p.client.RateLimit()):
			return nil
		case poll.runs[ids[i]].settled && !poll.delivered:
			// It is read as often however early the polls come.
			return p.readRun(ctx, poll, ids[i])
		default:
			return p.readRun(paying, poll, ids[i])
		}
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
	began := time.Now()
	runs, err := p.client.ActiveRuns(ctx, poll.name)
	if err != nil {
		return err
	}
	active, ended := sets.New[int64](), sets.New[int64]()
	for _, listed := range runs {
		active.Insert(listed.ID)
		if run := poll.runs[listed.ID]; run == nil || !run.leftAt.IsZero() {
			poll.runs[listed.ID] = &polledRun{listed: listed, joinedAt: began}
		} else if run.listed != listed {
			run.listed, run.settled, run.changed = listed, false, true
		}
	}
	for id, run := range poll.runs {
		// A run can be missing for a moment as its status changes, and for long from a list that GitHub has cut short.
		if !run.leftAt.IsZero() && !run.readAt.IsZero() && began.Sub(run.leftAt) > apiLag && len(runs) < github.MaxListedRuns {
			ended.Insert(id)
		}
	}
	var left, others sets.Set[int64]
	p.updateStore(poll, func(r *repository, now time.Time) {
		left = p.queues.store.recordActiveRuns(r, active, ended, began, now)
		for id, run := range poll.runs {
			p.queues.store.forgetIfIncomplete(r, id, &run.pages)
		}
		if poll.delivered && p.deliveryChecks.isSpent() {
			others = r.othersRuns()
		}
	})
	for id, run := range poll.runs {
		run.leftToDeliveries = others.Has(id) && began.Sub(times.Later(run.joinedAt, run.readAt)) < maxDeliveredInterval
	}
	maps.DeleteFunc(poll.runs, func(id int64, _ *polledRun) bool { return !active.Has(id) && !left.Has(id) })
	for id := range left {
		if run := poll.runs[id]; run == nil || run.leftAt.IsZero() {
			poll.runs[id] = &polledRun{leftAt: began}
		}
	}
	return nil
}

// runsWhere returns some of the runs that are not left to deliveries: first those that came or went, then the stalest.
func (r *repositoryPoll) runsWhere(wanted func(*polledRun) bool) []int64 {
	ids := slices.DeleteFunc(slices.Collect(maps.Keys(r.runs)), func(id int64) bool { return r.runs[id].leftToDeliveries || !wanted(r.runs[id]) })
	slices.SortFunc(ids, func(a, b int64) int { return cmp.Or(r.runs[a].readAt.Compare(r.runs[b].readAt), cmp.Compare(a, b)) })
	return ids
}

// unreadRuns returns the runs that this pass has yet to read.
func (r *repositoryPoll) unreadRuns() []int64 {
	return r.runsWhere(func(run *polledRun) bool {
		age := r.passBegan.Sub(run.readAt)
		return age > 0 && (!run.settled || age >= r.settledRunInterval)
	})
}

// nextBatch returns the first of the unread runs, and some that have changed, which need not wait for a long pass.
func (r *repositoryPoll) nextBatch() []int64 {
	batch, pages := r.runsWhere(func(run *polledRun) bool { return run.changed }), 0
	batch = batch[:min(len(batch), maxChangedPerBatch)]
	for _, id := range r.unreadRuns() {
		if pages < batchPages && !slices.Contains(batch, id) {
			// A run that has never been read counts as one page.
			batch, pages = append(batch, id), pages+max(len(r.runs[id].pages.tags), 1)
		}
	}
	return batch
}

// unsettleRuns makes the pass read every run.
func (r *repositoryPoll) unsettleRuns() {
	for _, run := range r.runs {
		run.settled = false
	}
}

func (p *poller) readRun(ctx context.Context, poll *repositoryPoll, id int64) error {
	run, began := poll.runs[id], time.Now()
	pages, err := p.client.RunJobPages(ctx, poll.name, id, run.pages.tags)
	if err != nil {
		return err
	}
	p.updateStore(poll, func(r *repository, now time.Time) {
		settled := p.queues.store.recordRun(r, id, &run.pages, pages, began, now)
		run.readAt, run.settled, run.changed = began, settled && run.leftAt.IsZero(), false
	})
	return nil
}

package queue

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

const (
	// runsPerRound keeps a repository with many runs from hiding new jobs, its own or others', for long.
	runsPerRound       = 50
	runsPerScarceRound = 10
	// activeRunRequests is one for each status that an active run can have.
	activeRunRequests = 3
)

// pollRecord is how the reading of one thing has gone.
type pollRecord struct {
	// urgent asks for a read whatever the period says.
	urgent bool
	tried  bool
	// triedAt is when the latest read ended, and confirmedAt when the latest whole and good one began.
	triedAt, confirmedAt time.Time
	fault                *problem.Problem
	failures             int
}

// finish records a read, and reports whether it began or ended a fault.
func (r *pollRecord) finish(confirmedAt time.Time, err error) (turned bool) {
	turned = (err == nil) != (r.fault == nil)
	r.urgent, r.tried, r.triedAt, r.fault = false, true, time.Now(), problem.From(err, v1alpha1.ReasonGitHubUnreachable)
	if err != nil {
		r.failures++
	} else {
		r.confirmedAt, r.failures = confirmedAt, 0
	}
	return turned
}

// awaited reports whether a read is about to be made.
func (r *pollRecord) awaited(now time.Time) bool {
	return r.urgent && !r.isBarredAt(now)
}

// isBarredAt reports whether GitHub has said to stay away at t.
func (r *pollRecord) isBarredAt(t time.Time) bool {
	return r.fault != nil && r.fault.RetryAt.After(t) && !r.awaitsBudget()
}

// awaitsBudget reports whether the client held the last read back. Asking it again costs no request.
func (r *pollRecord) awaitsBudget() bool {
	return r.fault != nil && r.fault.Reason == v1alpha1.ReasonRateBudgetLow
}

// watch is the polling of one repository. A pass reads the jobs of each of its runs once, over one or more rounds.
type watch struct {
	pollRecord
	name string
	// passBegan is zero between passes.
	passBegan time.Time
	runs      map[int64]*watchedRun
}

type watchedRun struct {
	active bool
	// readAt is zero if its jobs have not been read since it joined or left the active lists.
	readAt time.Time
}

// read does one round of a repository.
func (p *poller) read(ctx context.Context, w *watch) error {
	if w.passBegan.IsZero() {
		w.passBegan = time.Now()
	}
	err := p.listRuns(ctx, w)
	if err == nil {
		return p.readRuns(ctx, w)
	}
	if hasReason(err, v1alpha1.ReasonScopeNotFound) {
		p.record(w, func(r *trackedRepository, now time.Time) { p.queues.ledger.recordUnreadable(r, now) })
	}
	return err
}

// finishRound records how a round went, and reports whether that began or ended a fault.
func (w *watch) finishRound(err error) (turned bool) {
	if err == nil && len(w.unread()) > 0 {
		return w.finish(w.confirmedAt, nil)
	}
	began := w.passBegan
	w.passBegan = time.Time{}
	return w.finish(began, err)
}

func hasReason(err error, reason v1alpha1.Reason) bool {
	return err != nil && problem.From(err, v1alpha1.ReasonGitHubUnreachable).Reason == reason
}

func (p *poller) record(w *watch, change func(r *trackedRepository, now time.Time)) {
	p.queues.update(func(now time.Time) { change(p.queues.ledger.repository(p.host, w.name), now) })
}

func (p *poller) listRuns(ctx context.Context, w *watch) error {
	var began time.Time
	var ids []int64
	if err := p.pacer.do(ctx, activeRunRequests, func() (err error) {
		began = time.Now()
		ids, err = p.client.ActiveRuns(ctx, w.name)
		return err
	}); err != nil {
		return err
	}
	active := make(map[int64]bool, len(ids))
	for _, id := range ids {
		active[id] = true
	}
	var wanted map[int64]bool
	p.record(w, func(r *trackedRepository, now time.Time) {
		wanted = p.queues.ledger.recordActiveRuns(r, active, began, now)
	})
	maps.Copy(wanted, active)
	maps.DeleteFunc(w.runs, func(id int64, _ *watchedRun) bool { return !wanted[id] })
	for id := range wanted {
		if run := w.runs[id]; run == nil || run.active != active[id] {
			w.runs[id] = &watchedRun{active: active[id]}
		}
	}
	return nil
}

// unread returns the runs that this pass has yet to read: first those that came or went, then the stalest.
func (w *watch) unread() []int64 {
	ids := slices.DeleteFunc(slices.Collect(maps.Keys(w.runs)), func(id int64) bool {
		return !w.runs[id].readAt.Before(w.passBegan)
	})
	slices.SortFunc(ids, func(a, b int64) int {
		return cmp.Or(w.runs[a].readAt.Compare(w.runs[b].readAt), cmp.Compare(a, b))
	})
	return ids
}

// readRuns goes on past a run that fails, so that one such run hides no other.
func (p *poller) readRuns(ctx context.Context, w *watch) error {
	ids := w.unread()
	ids = ids[:min(len(ids), runsPerRound)]
	return cmp.Or(readMany(len(ids), func(i int) error {
		if i >= runsPerScarceRound && isScarce(p.client.RateLimit()) {
			return nil
		}
		return p.readRun(ctx, w, ids[i])
	})...)
}

func (p *poller) readRun(ctx context.Context, w *watch, id int64) error {
	var began time.Time
	var jobs []github.WorkflowJob
	err := p.pacer.do(ctx, 1, func() (err error) {
		began = time.Now()
		jobs, err = p.client.RunJobs(ctx, w.name, id)
		return err
	})
	if err != nil {
		return err
	}
	w.runs[id].readAt = began
	p.record(w, func(r *trackedRepository, now time.Time) { p.queues.ledger.recordRun(r, id, jobs, began, now) })
	return nil
}

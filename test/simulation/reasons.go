package simulation

import (
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// This file checks what the pool says against what is true.

// misleading are the faults under which the operator is told something false. Their effect lasts for longestLag.
var misleading = []What{StaleCache, LaggingLists, LyingFlags, HoledLists, EmptyLists, LaggingCount}

const longestLag = 25 * time.Second

// faultReasons holds the reason for each fault that the world does not note by itself.
var faultReasons = []struct {
	fault  What
	reason v1alpha1.Reason
}{
	{Suspended, v1alpha1.ReasonSuspended},
	{InvalidSpec, v1alpha1.ReasonInvalidSpec},
	{NoSession, v1alpha1.ReasonSessionHeldElsewhere},
	{LostWrites, v1alpha1.ReasonWriteFailed},
	{FailedWrites, v1alpha1.ReasonWriteFailed},
	{QuotaFull, v1alpha1.ReasonQuotaExceeded},
	{GitHubDown, v1alpha1.ReasonGitHubUnreachable},
	{LostReplies, v1alpha1.ReasonGitHubUnreachable},
	{Throttled, v1alpha1.ReasonRateLimited},
	{Denied, v1alpha1.ReasonCredentialsRejected},
}

func (w *world) becameTrue(reason v1alpha1.Reason) { w.trueAt[reason] = w.now }

func (w *world) noteTrueReasons() {
	for _, f := range faultReasons {
		if end := w.faultEnds[f.fault]; end.After(w.trueAt[f.reason]) {
			w.trueAt[f.reason] = end
		}
	}
	if !w.deletedAt.IsZero() {
		w.becameTrue(v1alpha1.ReasonDeleting)
	}
	live := w.livePods()
	if len(live) >= w.settings.Size.Max {
		w.becameTrue(v1alpha1.ReasonAtMaxRunners)
	}
	for _, p := range live {
		if p.session == nil && !p.Scheduled.IsZero() && p.Phase != runner.Ended {
			w.becameTrue(v1alpha1.ReasonStartDelayed)
			w.becameTrue(v1alpha1.ReasonRunnersOffline)
			w.becameTrue(v1alpha1.ReasonStartsFailing)
			w.becameTrue(v1alpha1.ReasonRunnerNameMismatch)
		}
	}
}

// watchReasons checks that no minute passes in which a job waits and the status gives no reason that was true in it.
func (w *world) watchReasons() {
	w.after(2*time.Second, w.watchReasons)
	if len(w.queue) == 0 || w.state == nil || w.lately(longestLag, misleading...) {
		w.explainedAt = w.now
		return
	}
	w.noteTrueReasons()
	var given []v1alpha1.Reason
	for _, p := range slices.Concat(w.summary.Faults, w.summary.Limits) {
		if given = append(given, p.Reason); w.now.Sub(w.trueAt[p.Reason]) < time.Minute {
			w.explainedAt = w.now
		}
	}
	if waited := w.now.Sub(w.explainedAt); waited > time.Minute {
		w.broke(SaysWhy, "a job has waited for %s, and the reasons given are %q", waited, given)
	}
}

// record is what really became of a runner, and what the operator said of it.
type record struct {
	tookJob, finishedWell bool
	// lostAt is when it last lost a job. It is zero if it lost none.
	lostAt       time.Time
	lossIsPlain  bool
	reportedLost bool
	// jobsWhileDraining counts the jobs that its current run began while nothing kept the pool from draining.
	jobsWhileDraining int
}

func (w *world) recordOf(name string) *record {
	if w.records[name] == nil {
		w.records[name] = &record{}
	}
	return w.records[name]
}

// undisturbed is true if the operator has been up, and told the truth, and able to act, for some time.
func (w *world) undisturbed(duration time.Duration) bool {
	return w.state != nil && w.now.Sub(w.startedAt) > duration && !w.lately(duration+longestLag, misleading...) &&
		!w.lately(duration, LostWrites, FailedWrites, SlowCalls, GitHubDown, Throttled, Denied, LostReplies, NoSession)
}

func (w *world) onJobStarted(p *pod) {
	w.explainedAt = w.now
	r := w.recordOf(p.Name)
	r.tookJob = true
	if w.deletedAt.IsZero() && !w.settings.Suspend || !w.undisturbed(time.Minute) {
		r.jobsWhileDraining = 0
	} else if r.jobsWhileDraining++; r.jobsWhileDraining > 1 {
		w.broke(TakesOnlyItsOwn, "%s takes a second job while the pool drains", p.Name)
	}
}

func (w *world) onExit(p *pod, code int) {
	r := w.recordOf(p.Name)
	r.finishedWell, r.jobsWhileDraining = p.OneJob && r.tookJob && r.lostAt.IsZero() && code == 0, 0
}

func (w *world) onJobLost(p *pod) {
	r := w.recordOf(p.Name)
	// A job that the operator has not seen may end unseen, and a restart wipes out the evidence of a hidden crash.
	r.lostAt = w.now
	r.lossIsPlain = p.MarkedBusy && w.undisturbed(0) && (p.Kind != runner.TokenAlways || !w.history.Behavior.CrashExitsZero) &&
		p.Hook != runner.TemplateHook
	w.after(2*time.Minute, func() { r.lossIsPlain = r.lossIsPlain && w.undisturbed(2*time.Minute) })
}

func (w *world) checkEvent(event pool.Event) {
	if event.Type != pool.JobLost && event.Type != pool.StartFailed {
		return
	}
	r := w.recordOf(event.Runner)
	r.reportedLost = r.reportedLost || event.Type == pool.JobLost
	if r.finishedWell && w.undisturbed(time.Minute) {
		w.broke(ReportsTruly, "%s finished its job, and the pool says: %s", event.Runner, event.Problem)
	}
}

func (w *world) checkLostJobsWereReported() {
	var unreported []string
	for name, r := range w.records {
		if r.lossIsPlain && !r.reportedLost {
			unreported = append(unreported, name)
		}
	}
	if len(unreported) > 0 {
		w.broke(ReportsTruly, "%s lost a job, and the pool did not say so", slices.Min(unreported))
	}
}

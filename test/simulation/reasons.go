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

// misled is true while the operator may believe something false, and for a time after. A one-job runner that a list
// has called busy is rightly taken to be so for two minutes.
func (w *world) misled(within time.Duration) bool {
	return w.lately(within+longestLag, misleading...) || w.lately(within+2*time.Minute, LyingFlags)
}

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
	for _, p := range live {
		// A pool that is full of pods which cannot start must say that instead.
		leaving := !p.Deadline.IsZero() || p.Hash != w.servingHash() || p.session == nil && w.recordOf(p.Name).wasOnline
		if len(live) >= w.settings.Size.Max && (p.working() || leaving) {
			w.becameTrue(v1alpha1.ReasonAtMaxRunners)
		}
		if p.session != nil || p.Scheduled.IsZero() {
			continue
		}
		if p.Phase == runner.Pending || p.Phase == runner.Running || p.Phase == runner.Restarting {
			w.becameTrue(v1alpha1.ReasonStartDelayed)
		}
		if p.Problem == nil {
			w.becameTrue(v1alpha1.ReasonStartsFailing)
		}
		if p.Phase == runner.Running && p.Kind != runner.JIT {
			w.becameTrue(v1alpha1.ReasonRunnerNameMismatch)
		}
		if w.recordOf(p.Name).wasOnline || p.MarkedBusy {
			w.becameTrue(v1alpha1.ReasonRunnersOffline)
		}
	}
}

// watchReasons checks that no minute passes in which a job waits and the status gives no reason that was true in it.
func (w *world) watchReasons() {
	w.after(2*time.Second, w.watchReasons)
	if len(w.queue) == 0 || w.state == nil || w.misled(0) {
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
	wasOnline, tookJob bool
	// finishedWell is set once a one-job runner has done its job and exited.
	finishedWell       bool
	lost, reportedLost int
	// killedWhileMarked counts the exits that look like a lost job, because the end of the job was not known yet.
	killedWhileMarked int
	// lossIsPlain is set if the operator had all that it needs to report a lost job.
	lossIsPlain bool
	// drainingJobAt is when its current run first began a job while the pool was draining.
	drainingJobAt time.Time
}

func (w *world) recordOf(name string) *record {
	if w.records[name] == nil {
		w.records[name] = &record{}
	}
	return w.records[name]
}

// undisturbed is true if the operator has been up, and told the truth, and able to act, for some time.
func (w *world) undisturbed(duration time.Duration) bool {
	return w.state != nil && w.now.Sub(w.startedAt) > duration && !w.misled(duration) &&
		!w.lately(duration, LostWrites, FailedWrites, SlowCalls, GitHubDown, Throttled, Denied, LostReplies, NoSession)
}

func (w *world) onJobStarted(p *pod) {
	w.explainedAt, w.jobStarts[p.session.job.id] = w.now, w.now
	r := w.recordOf(p.Name)
	r.tookJob = true
	// A cordon takes a list and three calls.
	const cordonTime = 2 * time.Second
	switch {
	case w.deletedAt.IsZero() && !w.settings.Suspend || !w.undisturbed(time.Minute):
		r.drainingJobAt = time.Time{}
	case r.drainingJobAt.IsZero():
		r.drainingJobAt = w.now
	case w.now.Sub(r.drainingJobAt) > cordonTime:
		w.broke(TakesOnlyItsOwn, "%s takes a second job while the pool drains", p.Name)
	}
}

func (w *world) onExit(p *pod, code int) {
	r := w.recordOf(p.Name)
	if code != 0 {
		w.onLooksLost(p)
	}
	r.finishedWell, r.drainingJobAt = p.OneJob && r.tookJob && r.lost == 0 && code == 0, time.Time{}
}

// onLooksLost is called when a runner dies, by an exit or with its node.
func (w *world) onLooksLost(p *pod) {
	if p.MarkedBusy {
		w.recordOf(p.Name).killedWhileMarked++
	}
}

func (w *world) onJobLost(p *pod) {
	r := w.recordOf(p.Name)
	r.lost++
	// A job that the operator has not seen may end unseen, a restart wipes out the evidence of a hidden crash, and only
	// the source can tell whether a template's own hook waited for the job.
	r.lossIsPlain = p.MarkedBusy && w.undisturbed(0) && (p.Kind != runner.TokenAlways || !w.history.Behavior.CrashExitsZero) &&
		(p.Hook != runner.TemplateHook || w.history.HasSource && !w.history.Behavior.LateJobStarted)
	w.after(2*time.Minute, func() { r.lossIsPlain = r.lossIsPlain && w.undisturbed(2*time.Minute) })
}

func (w *world) checkEvent(event pool.Event) {
	if event.Type != pool.JobLost && event.Type != pool.StartFailed {
		return
	}
	r := w.recordOf(event.Runner)
	if event.Type == pool.JobLost {
		r.reportedLost++
	}
	switch {
	case !w.undisturbed(time.Minute):
	case r.finishedWell:
		w.broke(ReportsTruly, "%s finished its job, and the pool says: %s", event.Runner, event.Problem)
	case event.Type == pool.JobLost && r.lost > 0 && r.reportedLost > max(r.lost, r.killedWhileMarked) && w.startedAt.Before(startOfTime.Add(2*time.Second)):
		w.broke(ReportsTruly, "%s lost %d jobs, and the pool has reported %d", event.Runner, r.lost, r.reportedLost)
	}
}

func (w *world) checkLostJobsWereReported() {
	var unreported []string
	for name, r := range w.records {
		if r.lossIsPlain && r.reportedLost == 0 {
			unreported = append(unreported, name)
		}
	}
	if len(unreported) > 0 {
		w.broke(ReportsTruly, "%s lost a job, and the pool did not say so", slices.Min(unreported))
	}
}

package simulation

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/pool"
)

// Promise is something that must hold in every history.
type Promise string

// The promises. The deciding code never sees a secret, so that promise is not among them.
const (
	KillsNoJob      Promise = "the operator never kills a running job"
	KeepsMaxRunners Promise = "no pod is created at maxRunners"
	LeavesNothing   Promise = "nothing is left behind, and nothing sticks"
	SaysWhy         Promise = "when a job waits, the status gives the right reason within a minute"
	ReportsTruly    Promise = "a lost job is reported, and a finished one is neither lost nor a failed start"
	TakesOnlyItsOwn Promise = "a pool without the session registers no runner, and one that drains stops taking jobs"
	Settles         Promise = "no bad pod stalls the pool: every job runs, and it comes to rest at its target"
)

// Breach is a broken promise.
type Breach struct {
	Promise Promise
	How     string
}

// judge is what the checks remember.
type judge struct {
	breach *Breach
	// explainedAt is the last time that a job started, that none waited, or that the status gave a true reason.
	explainedAt time.Time
	// trueAt is when each reason was last true.
	trueAt map[v1alpha1.Reason]time.Time
	// records holds what really became of each runner.
	records    map[string]*record
	jobStarts  map[string]time.Time
	mostPods   int
	pastLimits []pastLimit

	// actedAt is when the operator last did anything to a pod or a runner.
	actedAt time.Time
	actions int
	// reconciles counts those since reconcilesSince.
	reconciles      int
	reconcilesSince time.Time

	released bool
	// lockedOut is set if the pool was deleted with no working credentials, and said that registrations may remain.
	lockedOut bool
}

func newJudge() judge {
	return judge{explainedAt: startOfTime, trueAt: map[v1alpha1.Reason]time.Time{}, records: map[string]*record{}, jobStarts: map[string]time.Time{}}
}

func (w *world) broke(promise Promise, format string, args ...any) {
	if w.breach == nil {
		w.breach = &Breach{Promise: promise, How: fmt.Sprintf(format, args...)}
		w.log("!! %s", w.breach.How)
	}
}

func (w *world) checkKill(p *pod) {
	if w.deletedAt.IsZero() || w.now.Before(w.deletedAt.Add(w.settings.DrainTimeout)) {
		w.broke(KillsNoJob, "the operator stopped %s during job %s", p.Name, p.session.job.id)
	}
}

// livePods leaves out the pods that are past their deadline and can run nothing.
func (w *world) livePods() []*pod {
	return slices.DeleteFunc(slices.Clone(w.pods), func(p *pod) bool {
		return !p.Deadline.IsZero() && !w.now.Before(p.Deadline) && (p.nodeDead || p.RunningContainers == "")
	})
}

// pastLimit is a maxRunners that an edit has replaced.
type pastLimit struct {
	maxRunners int
	until      time.Time
}

// maxRunnersSince returns the highest limit since a create began. No call can be taken back when the limit is lowered.
func (w *world) maxRunnersSince(began time.Time) int {
	highest := w.settings.Size.Max
	for _, limit := range w.pastLimits {
		if !limit.until.Before(began) {
			highest = max(highest, limit.maxRunners)
		}
	}
	return highest
}

// checkMaxRunners is called before a pod is made.
func (w *world) checkMaxRunners(began time.Time) {
	if live, maxRunners := len(w.livePods()), w.maxRunnersSince(began); live >= maxRunners {
		w.broke(KeepsMaxRunners, "a pod was created beside %d, with maxRunners %d", live, maxRunners)
	}
}

func (w *world) onRegister() {
	if w.demand.Standby {
		w.broke(TakesOnlyItsOwn, "a runner is registered without the session")
	}
}

// mostActions is several times what the longest history needs.
const mostActions = 3000

func (w *world) checkPlan(plan pool.Plan) {
	pods := plan.Summary.Current
	for _, action := range plan.Actions {
		if action.Runner == "" {
			pods++
		}
	}
	w.mostPods = max(w.mostPods, pods)
	if len(plan.Actions) > 0 {
		w.actedAt = w.now
	}
	if w.actions += len(plan.Actions); w.actions > mostActions {
		w.broke(Settles, "the operator runs away")
	}
	if w.now.Sub(w.reconcilesSince) > 10*time.Second {
		w.reconciles, w.reconcilesSince = 0, w.now
	}
	if w.reconciles++; w.reconciles > 800 {
		w.broke(Settles, "the operator spins")
	}
}

// unsettled says what is still wrong with a pool that should be at rest, or "".
func (w *world) unsettled() string {
	if len(w.queue) > 0 {
		return "jobs still wait"
	}
	live, target := w.livePods(), w.sizeAtRest()
	if len(live) != target {
		return "the pool is not at its target"
	}
	for _, p := range live {
		switch {
		case p.session == nil || p.working() || !p.Deadline.IsZero():
			return p.Name + " is not idle"
		case p.Hash != w.hash():
			return p.Name + " is outdated"
		case p.MarkedBusy || p.LegacyFinalizer || p.MarkedCordoned || p.session.cordoned:
			return p.Name + " keeps a label, a finalizer or a cordon"
		}
	}
	if w.state == nil || len(w.summary.Faults) > 0 || w.summary.Ready != target || w.summary.Current != target {
		return "the status is not that of a pool at rest"
	}
	return cmp.Or(w.unsettledPlacement(), w.unsettledVolumes())
}

// orphan names a registration of the pool's that has no runner. GARO's names do not say whose they are.
func (w *world) orphan() string {
	for _, r := range w.runners {
		if r.pod == nil && !r.usedUp && ourNames.Owns(r.name) {
			return r.name
		}
	}
	return ""
}

func (w *world) checkSettles() {
	const timeout, rest = 3 * time.Hour, 4 * time.Minute
	atRest := func() bool { return w.now.Sub(w.actedAt) >= rest && w.unsettled() == "" && w.orphan() == "" }
	switch {
	case w.runUntil(w.now.Add(timeout), atRest):
		w.checkLostJobsWereReported()
	case w.unsettled() != "":
		w.broke(Settles, "long after the last fault, %s: %+v", w.unsettled(), w.summary)
	case w.orphan() != "":
		w.broke(LeavesNothing, "long after the last fault, %s is still registered", w.orphan())
	default:
		w.broke(Settles, "long after the last fault, the operator still acts")
	}
}

func (w *world) onRelease(plan pool.Plan) {
	w.released, w.lockedOut = true, plan.Abandoned && w.listing.Problem.Denied()
	w.checkNoVolumeIsLeft()
	switch live := w.livePods(); {
	case len(live) > 0 && w.now.Before(w.deletedAt.Add(w.settings.DrainTimeout)):
		w.broke(LeavesNothing, "the pool went before its pod %s", live[0].Name)
	case w.orphan() != "" && !w.lockedOut:
		w.broke(LeavesNothing, "%s is still registered after the pool went", w.orphan())
	case w.runnerNamed(othersRunner) == nil:
		w.broke(LeavesNothing, "another cluster's runner was removed")
	}
}

func (w *world) checkLeavesNothing() {
	limit := w.deletedAt.Add(w.settings.DrainTimeout + 2*time.Minute)
	if !w.released && !w.runUntil(limit, func() bool { return w.released }) {
		w.broke(LeavesNothing, "the pool's finalizer outlasts drainTimeout")
	}
	if i := slices.IndexFunc(w.pods, func(p *pod) bool { return p.Deadline.IsZero() }); i >= 0 {
		w.broke(LeavesNothing, "the pool went without deleting its pod %s", w.pods[i].Name)
	}
}

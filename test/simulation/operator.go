package simulation

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/volumes"
)

// Bug breaks the operator on purpose, to show that the checks can fail.
type Bug string

// The ways to break it.
const (
	NoBug                Bug = ""
	DeleteFirst          Bug = "deletes pods without deregistering"
	IgnoreRefusal        Bug = "takes a refusal for consent"
	ForgetPendingCreates Bug = "forgets the pods that the informer does not show yet"
	TrustLostWrites      Bug = "takes a write with no answer for failed"
	TrustCacheAtStart    Bug = "trusts its informer when it becomes the leader"
	TrustDeadlines       Bug = "takes a pod for gone at its deadline"
	SkipPodless          Bug = "leaves the registrations of deleted pods"
	SayNothing           Bug = "gives no reason"
	BlameMaxRunners      Bug = "always blames maxRunners"
	HideLostJobs         Bug = "reports no lost job"
	IgnoreSession        Bug = "registers runners without the session"
	SkipCordon           Bug = "leaves long-lived runners their labels"
	StallOnDeadNode      Bug = "counts terminating pods for ever"
)

var invalidSpec = problem.New(v1alpha1.ReasonInvalidSpec, "the spec is invalid")

// operator takes the place of package controllers: it feeds the real deciding code, and executes its plans on the model.
type operator struct {
	// state is nil while the operator is down. Its identity tells one process from the next.
	state     *pool.State
	startedAt time.Time
	enqueued  bool
	requeueAt time.Time
	reading   bool
	largeScope
	summary pool.Summary
	// proven is the hash of a Canary pool's last proven spec. It was last stored as storedProof, at the edit storedAtEdit.
	proven, storedProof string
	storedAtEdit        int
}

func (w *world) startOperator() {
	var initial []string
	for _, p := range w.pods {
		if w.bug != TrustCacheAtStart {
			initial = append(initial, p.Name)
		}
	}
	random := rand.New(rand.NewPCG(w.random.Uint64(), 3))
	w.operator = operator{state: pool.NewState(ourNames, random, initial, w.now), startedAt: w.now}
	w.deleted, w.listing, w.readsByName = nil, github.Listing{}, w.scopeIsLarge
	w.claimList, w.listingClaims = volumes.Listing{}, false
	w.loadProvenSpec()
	w.enqueue()
}

func (w *world) killOperator() {
	if w.state != nil {
		w.state = nil
		w.after(w.between(time.Second, 17*time.Second), w.startOperator)
	}
}

// inThisProcess does something after a while, unless the operator has been killed by then.
func (w *world) inThisProcess(delay time.Duration, do func()) {
	process := w.state
	w.after(delay, func() {
		if w.state == process {
			do()
		}
	})
}

func (w *world) enqueue() {
	if w.state != nil && !w.enqueued {
		w.enqueued = true
		w.inThisProcess(time.Millisecond, w.reconcile)
	}
}

func (w *world) reconcile() {
	w.enqueued = false
	plan := pool.Decide(w.state.Observe(w.observe(), w.now), w.now)
	w.report(plan.Summary)
	w.storeSpares(plan.Summary.Spares)
	w.advertise(plan)
	w.checkPlan(plan)
	if plan.Release {
		w.log("the pool is released")
		w.state = nil
		w.onRelease(plan)
		return
	}

	for _, action := range w.state.Begin(plan, w.now) {
		w.begin(action)
	}
	w.syncRollout(plan.Summary)
	w.syncVolumes(plan.Volumes, plan.Summary.Cache)
	w.requestReads(plan)
	if w.requeueAt.After(plan.RequeueAt) || !w.requeueAt.After(w.now) {
		w.requeueAt = plan.RequeueAt
		w.inThisProcess(plan.RequeueAt.Sub(w.now), func() {
			if w.now.Equal(w.requeueAt) {
				w.enqueue()
			}
		})
	}
}

func (w *world) observe() pool.Observed {
	seen := pool.Observed{
		Settings: w.settings, Hash: w.hash(), Epoch: strconv.Itoa(w.edits), DeletedAt: w.deletedAt,
		Pods: w.cached, DeletedPods: w.deleted, Listing: w.listing, Demand: w.demand, Connected: true,
		Cache: w.observeVolumes(),
	}
	w.deleted = nil
	w.observePlacement(&seen)
	w.observeSpares(&seen)
	w.observeScope(&seen)
	if w.under(InvalidSpec) {
		seen.Frozen = invalidSpec
	}
	w.observeRollout(&seen)
	switch w.bug {
	case IgnoreSession:
		seen.Demand.Standby = false
	case StallOnDeadNode, TrustDeadlines:
		seen.Pods = slices.Clone(seen.Pods)
		for i := range seen.Pods {
			seen.Pods[i].NodeSilent = w.bug == TrustDeadlines
		}
	}
	return seen
}

func (w *world) report(summary pool.Summary) {
	for _, event := range w.state.Events() {
		if t := event.Transition; event.Type == pool.Transitioned && w.trace != nil {
			w.log("    %s: %s %v -> %v", event.Runner, t.To.Part(), t.From, t.To)
		} else if w.bug != HideLostJobs {
			w.checkEvent(event)
		}
	}
	switch w.summary = summary; w.bug {
	case SayNothing:
		w.summary.Faults, w.summary.Limits = nil, nil
	case BlameMaxRunners:
		w.summary.Faults, w.summary.Limits = nil, []*problem.Problem{{Reason: v1alpha1.ReasonAtMaxRunners}}
	}
}

func (w *world) readList() {
	if w.reading {
		return
	}
	w.reading = true
	pause := 200 * time.Millisecond
	if w.listing.Problem != nil {
		pause = 4 * time.Second
	}
	w.inThisProcess(max(0, pause-w.now.Sub(w.listing.At), pause/2), func() {
		failed, large := w.outage(), w.scopeIsLarge
		var runners map[string]github.Runner
		if failed == nil && !large {
			runners = w.list()
		}
		// A lagging list passes for a fresh one.
		w.inThisProcess(w.lag(LaggingLists, 20*time.Second), func() {
			switch w.reading, w.listing.Problem = false, failed; {
			case failed != nil:
			case large:
				w.turnLarge()
			default:
				w.listing = github.Listing{At: w.now.Add(-time.Millisecond), Runners: runners}
			}
			w.enqueue()
		})
	})
}

// call is one request: it takes effect after a while, and its answer comes after another.
func (w *world) call(effect func() (answer func())) {
	w.inThisProcess(w.lag(SlowCalls, 2*time.Second), func() {
		w.inThisProcess(w.lag(SlowCalls, 2*time.Second), effect())
	})
}

func (w *world) begin(action runner.Action) {
	w.log("operator: %s %s (%s) %s", action.Type, action.Runner, action.Rule, action.Reason)
	finish := func(result runner.Result) {
		if result.Problem != nil || result.Answer != "" {
			w.log("operator: %s %s ends: %s %v", action.Type, action.Runner, result.Answer, result.Problem)
		}
		w.state.Finish(action, w.misread(action, result), w.now)
		w.enqueue()
	}
	skipsDeregister := w.bug == DeleteFirst && action.Pod.Phase == runner.Running || w.bug == SkipPodless && action.Reason == runner.NoPod
	if action.Type == runner.Deregister && skipsDeregister || action.Type == runner.Cordon && w.bug == SkipCordon {
		w.inThisProcess(time.Second, func() { finish(runner.Result{Answer: runner.AnswerRemoved}) })
		return
	}
	action.IfUnchanged = action.IfUnchanged && (w.bug != DeleteBoundPods || action.Reason != runner.NoNode)
	w.execute(action, finish)
}

func (w *world) misread(action runner.Action, result runner.Result) runner.Result {
	switch {
	case w.bug == IgnoreRefusal && result.Answer == runner.AnswerBusy:
		result.Answer = runner.AnswerRemoved
	case w.bug == TrustLostWrites:
		result.Ambiguous = false
	case w.bug == ForgetPendingCreates && action.Type == runner.Create:
		return runner.Result{Gone: true}
	}
	return result
}

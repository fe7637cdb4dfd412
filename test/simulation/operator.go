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
)

// Tamper breaks the operator on purpose, to show that the checks can fail.
type Tamper string

// The ways to break it.
const (
	Untouched            Tamper = ""
	DeleteFirst          Tamper = "deletes pods without deregistering"
	IgnoreRefusal        Tamper = "takes a refusal for consent"
	ForgetPendingCreates Tamper = "forgets the pods that the cache does not show yet"
	TrustLostWrites      Tamper = "takes a write with no answer for failed"
	TrustCacheAtStart    Tamper = "trusts its cache when it takes the lead"
	SkipPodless          Tamper = "leaves the registrations of vanished pods"
	SayNothing           Tamper = "gives no reason"
	StallOnDeadNode      Tamper = "counts terminating pods for ever"
)

var writeProblem = problem.New(v1alpha1.ReasonWriteFailed, "a write failed")

// operator stands in for package controllers: it feeds the real deciding code, and carries out its plans on the model.
type operator struct {
	// memory is nil while the operator is down. Its identity tells one life from the next.
	memory  *pool.Memory
	woken   bool
	alarm   time.Time
	reading bool
	summary pool.Summary
}

func (w *world) startOperator() {
	var existing []string
	for _, p := range w.pods {
		existing = append(existing, p.Name)
	}
	if w.tamper == TrustCacheAtStart {
		existing = nil
	}
	w.operator = operator{memory: w.newMemory(existing)}
	w.vanished, w.listing = nil, github.Listing{}
	w.wake()
}

func (w *world) newMemory(existing []string) *pool.Memory {
	return pool.NewMemory(pool.NewNames("ci", "ours"), rand.New(rand.NewPCG(w.random.Uint64(), 3)), existing, w.now)
}

func (w *world) killOperator() {
	if w.memory != nil {
		w.memory = nil
		w.after(w.between(time.Second, 17*time.Second), w.startOperator)
	}
}

// inThisLife does something after a while, unless the operator has been killed by then.
func (w *world) inThisLife(delay time.Duration, do func()) {
	life := w.memory
	w.after(delay, func() {
		if w.memory == life {
			do()
		}
	})
}

func (w *world) wake() {
	if w.memory != nil && !w.woken {
		w.woken = true
		w.inThisLife(time.Millisecond, w.reconcile)
	}
}

func (w *world) reconcile() {
	w.woken = false
	facts := pool.Facts{
		Settings: w.settings, Hash: w.hash(), Epoch: strconv.Itoa(w.edits), DeletedAt: w.deletedAt,
		Pods: w.cached, Vanished: w.vanished, Listing: w.listing, Demand: w.demand, Connected: true,
	}
	if w.tamper == StallOnDeadNode {
		facts.Pods = slices.Clone(facts.Pods)
		for i := range facts.Pods {
			if p := &facts.Pods[i]; !p.Deadline.IsZero() {
				p.Deadline = w.now.Add(pool.ShortGrace)
			}
		}
	}
	w.vanished = nil
	plan := pool.Decide(w.memory.Observe(facts, w.now), w.now)
	w.memory.News()
	if w.summary = plan.Summary; w.tamper == SayNothing {
		w.summary.Fault, w.summary.Limit = nil, nil
	}
	w.checkRound(plan)
	if plan.Release {
		w.note("the pool is released")
		w.released, w.memory = true, nil
		w.listsHidRunners = w.now.Before(w.hidAt.Add(25 * time.Second))
		return
	}

	for _, action := range w.memory.Begin(plan, w.now) {
		w.perform(action)
	}
	if plan.ReadList {
		w.readList()
	}
	if w.alarm.After(plan.Next) || !w.alarm.After(w.now) {
		w.alarm = plan.Next
		w.inThisLife(plan.Next.Sub(w.now), func() {
			if w.now.Equal(w.alarm) {
				w.wake()
			}
		})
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
	w.inThisLife(max(0, pause-w.now.Sub(w.listing.At), pause/2), func() {
		runners := w.list()
		// A lagging list passes for a fresh one.
		w.inThisLife(w.lag(LaggingLists, 20*time.Second), func() {
			w.reading = false
			if w.under(GitHubDown) {
				w.listing.Problem = downProblem
			} else {
				w.listing = github.Listing{At: w.now.Add(-time.Millisecond), Runners: runners}
			}
			w.wake()
		})
	})
}

// call is one request: it takes effect after a while, and its answer comes after another.
func (w *world) call(effect func() (answer func())) {
	w.inThisLife(w.lag(SlowCalls, 2*time.Second), func() {
		w.inThisLife(w.lag(SlowCalls, 2*time.Second), effect())
	})
}

func (w *world) perform(action pool.Action) {
	w.note("operator: %s %s %s", action.Verb, action.Runner, action.Motive)
	finish := func(out pool.Outcome) {
		if out.Problem != nil || out.Deregistration != 0 {
			w.note("operator: %s %s ends: %s", action.Verb, action.Runner, describe(out))
		}
		w.memory.Finish(action, w.tampered(action, out), w.now)
		w.wake()
	}
	switch {
	case action.Verb == pool.Register:
		w.performRegister(action, finish)
	case action.Verb != pool.Deregister:
		ceiling, hash := w.settings.Size.Max, w.hash()
		w.write(finish, func() pool.Outcome { return w.apply(action, ceiling, hash) })
	case w.tamper == DeleteFirst && action.Pod.Phase == pool.Running, w.tamper == SkipPodless && action.Motive == pool.Podless:
		w.inThisLife(time.Second, func() { finish(pool.Outcome{Deregistration: github.Removed}) })
	default:
		w.performDeregister(action, finish)
	}
}

func describe(out pool.Outcome) string {
	if out.Problem != nil {
		return out.Problem.Message
	}
	return map[github.Deregistration]string{github.Removed: "removed", github.AlreadyGone: "no such runner", github.StillBusy: "busy"}[out.Deregistration]
}

func (w *world) tampered(action pool.Action, out pool.Outcome) pool.Outcome {
	switch {
	case w.tamper == IgnoreRefusal && out.Deregistration == github.StillBusy:
		out.Deregistration = github.Removed
	case w.tamper == TrustLostWrites:
		out.Unsure = false
	case w.tamper == ForgetPendingCreates && action.Verb == pool.Create:
		return pool.Outcome{Gone: true}
	}
	return out
}

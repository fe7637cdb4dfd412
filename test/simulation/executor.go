package simulation

import (
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// This file takes the same steps as the executor of package controllers, each of which can fail or lose its reply.

var (
	writeProblem = problem.New(v1alpha1.ReasonWriteFailed, "a write failed")
	quotaProblem = problem.New(v1alpha1.ReasonQuotaExceeded, "exceeded quota")
)

type finisher func(runner.Result)

func (w *world) execute(action runner.Action, finish finisher) {
	switch action.Type {
	case runner.Register:
		w.executeRegister(action, finish)
	case runner.Deregister:
		w.executeDeregister(action, finish)
	case runner.Cordon:
		w.write(func(result runner.Result) {
			if result.Pod == nil {
				finish(result)
				return
			}
			w.setCordon(action, finish, func() { finish(result) })
		}, func() runner.Result { return w.patch(action) })
	case runner.Uncordon:
		w.setCordon(action, finish, func() { w.write(finish, func() runner.Result { return w.patch(action) }) })
	case runner.Create:
		began := creation{at: w.now, protected: w.protected, hash: w.specFor(action), fallback: w.fallbackFor(action)}
		w.lease(action, finish, func(claim string, finish finisher) {
			w.write(finish, func() runner.Result { return w.create(action.Runner, claim, began) })
		})
	case runner.Delete:
		w.write(finish, func() runner.Result { return w.delete(action) })
	default:
		w.write(finish, func() runner.Result { return w.patch(action) })
	}
}

// write is a call to the API server.
func (w *world) write(finish finisher, effect func() runner.Result) {
	w.call(func() func() {
		result := runner.Result{Problem: writeProblem, Ambiguous: w.random.IntN(2) == 0}
		if !w.under(FailedWrites) {
			if result = effect(); w.often(LostWrites) {
				result = runner.Result{Problem: writeProblem, Ambiguous: true}
			}
		} else if result.Ambiguous && w.random.IntN(4) == 0 {
			// A write that timed out can still take effect, until the API server gives up on it: after 15 seconds
			// in its queue and 34 in its handler.
			w.inThisProcess(w.between(0, 49*time.Second), func() { effect() })
		}
		return func() { finish(result) }
	})
}

// ask is a call to GitHub. Next follows only if its answer arrives.
func (w *world) ask(finish finisher, effect func() (next func())) {
	w.call(func() func() {
		failed := w.outage()
		if failed == nil {
			if next := effect(); !w.often(LostReplies) {
				return next
			}
			failed = downProblem
		}
		return func() { finish(runner.Result{Problem: failed}) }
	})
}

// creation is what held when a Create began.
type creation struct {
	at             time.Time
	protected      bool
	hash, fallback string
}

func (w *world) create(name, claim string, began creation) runner.Result {
	p := w.podNamed(name)
	if w.flawOf[began.hash] == podsRefused {
		w.becameTrue(refusedProblem.Reason)
		return runner.Result{Problem: refusedProblem}
	}
	if p == nil && w.under(QuotaFull) {
		return runner.Result{Problem: quotaProblem}
	}
	if p == nil {
		w.checkMaxRunners(began.at)
		w.checkOneCanary(began.hash, began.protected)
		p = w.addPod(name, began.hash, began.fallback)
		w.giveClaim(p, claim)
	}
	return runner.Result{Pod: new(p.Pod)}
}

func (w *world) delete(action runner.Action) runner.Result {
	switch p := w.podNamed(action.Runner); {
	case p == nil:
	case action.IfUnchanged && p.Revision != action.Pod.Revision:
		return runner.Result{Pod: new(p.Pod), Changed: true}
	default:
		if p.working() && !p.Deadline.IsZero() && w.now.Add(action.Grace).Before(p.Deadline) {
			// This kubelet would ignore it, but another may not.
			w.checkKill(p)
		}
		w.checkNodeHasNotArrived(action, p)
		w.deletePod(p, action.Grace, true)
	}
	return runner.Result{}
}

// patch writes to a pod, or for Confirm only reads it.
func (w *world) patch(action runner.Action) runner.Result {
	p := w.podNamed(action.Runner)
	if p == nil {
		return runner.Result{Gone: true}
	}
	before := p.Pod
	switch action.Type {
	case runner.Mark:
		p.MarkedBusy = action.Busy
	case runner.Cordon, runner.Uncordon:
		p.MarkedCordoned = action.Type == runner.Cordon
	case runner.Adopt:
		if p.LegacyFinalizer = false; p.Hash == "" {
			p.Hash = "v0"
		}
	}
	if p.Pod != before {
		w.changed(p)
	}
	return runner.Result{Pod: new(p.Pod)}
}

func (w *world) setCordon(action runner.Action, finish finisher, then func()) {
	w.ask(finish, func() func() {
		if r := w.runnerNamed(action.Runner); r != nil && r.id == action.RunnerID {
			r.cordoned = action.Type == runner.Cordon
			w.assign()
		}
		return then
	})
}

func (w *world) executeRegister(action runner.Action, finish finisher) {
	w.onRegister()
	w.ask(finish, func() func() {
		r := w.register(action.Runner, true)
		if r == nil {
			return func() { finish(runner.Result{Problem: downProblem}) }
		}
		return func() {
			if p := w.podNamed(action.Runner); p != nil && p.NeverRan() {
				p.configID = r.id
			}
			w.write(func(result runner.Result) {
				result.RunnerID = r.id
				finish(result)
			}, func() runner.Result { return w.liftGate(action.Runner, r.id) })
		}
	})
}

func (w *world) liftGate(name string, id int64) runner.Result {
	p := w.podNamed(name)
	if p == nil {
		return runner.Result{Gone: true}
	}
	if p.RunnerID = id; p.Phase == runner.Gated && p.Deadline.IsZero() {
		p.Phase = runner.Pending
		w.kubelet(p, 0, w.schedule)
	}
	w.changed(p)
	return runner.Result{Pod: new(p.Pod)}
}

func (w *world) executeDeregister(action runner.Action, finish finisher) {
	answer := func(a runner.Answer) func() { return func() { finish(runner.Result{Answer: a}) } }
	remove := func(id int64, then func()) {
		w.ask(finish, func() func() {
			if !w.removeRunner(id) {
				return answer(runner.AnswerBusy)
			}
			return then
		})
	}
	lookUp := func(then func(id int64)) {
		w.ask(finish, func() func() {
			var id int64
			if r := w.runnerNamed(action.Runner); r != nil && !w.hides() {
				id = r.id
			}
			return func() { then(id) }
		})
	}

	if action.HasFixedID() {
		remove(action.RunnerID, answer(runner.AnswerRemoved))
		return
	}
	lookUp(func(id int64) {
		switch {
		case id == 0 && action.RunnerID == 0:
			answer(runner.AnswerNotFound)()
		case id == 0:
			remove(action.RunnerID, answer(runner.AnswerNotFound))
		case action.Pod.Phase != runner.Running:
			remove(id, answer(runner.AnswerRemoved))
		default:
			remove(id, func() {
				lookUp(func(again int64) {
					if again != 0 && again != id {
						answer(runner.AnswerReplaced)()
					} else {
						answer(runner.AnswerRemoved)()
					}
				})
			})
		}
	})
}

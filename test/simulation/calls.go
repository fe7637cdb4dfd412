package simulation

import (
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
)

// write is a call to the API server.
func (w *world) write(finish func(pool.Outcome), effect func() pool.Outcome) {
	w.call(func() func() {
		out := pool.Outcome{Problem: writeProblem, Unsure: w.random.IntN(2) == 0}
		if !w.under(FailedWrites) {
			if out = effect(); w.often(LostWrites) {
				out = pool.Outcome{Problem: writeProblem, Unsure: true}
			}
		}
		return func() { finish(out) }
	})
}

// ask is a call to GitHub. Next follows only if its answer arrives.
func (w *world) ask(finish func(pool.Outcome), effect func() (next func())) {
	w.call(func() func() {
		if !w.under(GitHubDown) {
			if next := effect(); !w.often(LostReplies) {
				return next
			}
		}
		return func() { finish(pool.Outcome{Problem: downProblem}) }
	})
}

// apply is the API server's side of an action.
func (w *world) apply(action pool.Action, ceiling int, hash string) pool.Outcome {
	p := w.podNamed(action.Runner)
	switch {
	case p == nil && action.Verb == pool.Create:
		w.checkCap(ceiling)
		p = w.addPod(action.Runner, hash)
	case p == nil && action.Verb == pool.Delete:
		return pool.Outcome{}
	case p == nil:
		return pool.Outcome{Gone: true}
	case action.Verb == pool.Delete:
		if action.IfUnchanged && p.Revision != action.Pod.Revision {
			return pool.Outcome{Pod: new(p.Pod), Changed: true}
		}
		grace := w.grace(p)
		if action.Hurry {
			grace = pool.ShortGrace
		}
		w.deletePod(p, grace, true)
		return pool.Outcome{}
	case action.Verb == pool.Mark:
		p.MarkedBusy = action.Busy
		w.changed(p)
	case action.Verb == pool.Adopt:
		if p.LegacyFinalizer = false; p.Hash == "" {
			p.Hash = "v0"
		}
		w.changed(p)
	}
	return pool.Outcome{Pod: new(p.Pod)}
}

func (w *world) performRegister(action pool.Action, finish func(pool.Outcome)) {
	w.ask(finish, func() func() {
		r := w.register(action.Runner, true)
		if r == nil {
			return func() { finish(pool.Outcome{Problem: downProblem}) }
		}
		return func() {
			w.write(func(out pool.Outcome) {
				out.RunnerID = r.id
				finish(out)
			}, func() pool.Outcome { return w.liftGate(action.Runner, r.id) })
		}
	})
}

func (w *world) liftGate(name string, id int64) pool.Outcome {
	p := w.podNamed(name)
	if p == nil {
		return pool.Outcome{Gone: true}
	}
	if p.RunnerID = id; p.Phase == pool.Gated && p.Deadline.IsZero() {
		p.Phase = pool.Pending
		w.kubelet(p, 0, w.schedule)
	}
	w.changed(p)
	return pool.Outcome{Pod: new(p.Pod)}
}

// performDeregister takes the same steps as package controllers: by id, then by name.
func (w *world) performDeregister(action pool.Action, finish func(pool.Outcome)) {
	remove := func(id int64, ifGone func()) {
		w.ask(finish, func() func() {
			answer := w.removeRunner(id)
			if answer == github.AlreadyGone && ifGone != nil {
				return ifGone
			}
			return func() { finish(pool.Outcome{Deregistration: answer}) }
		})
	}
	byName := func() {
		w.ask(finish, func() func() {
			if r := w.runnerNamed(action.Runner); r != nil && !w.hides() {
				return func() { remove(r.id, nil) }
			}
			return func() { finish(pool.Outcome{Deregistration: github.AlreadyGone}) }
		})
	}
	switch {
	case action.RunnerID == 0:
		byName()
	case action.CheckName:
		remove(action.RunnerID, byName)
	default:
		remove(action.RunnerID, nil)
	}
}

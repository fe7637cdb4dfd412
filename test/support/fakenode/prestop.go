package fakenode

import (
	"slices"
	"strings"
	"syscall"
	"time"
)

// The bounds of the operator's hook: for a job that has no worker yet, and for the listener's exit.
const (
	workerWaitLimit   = time.Minute
	listenerWaitLimit = 30 * time.Second
)

// hookPollInterval is the pause with which that hook ends, so that run.sh exits before the kubelet's SIGTERM.
const hookPollInterval = 200 * time.Millisecond

// preStop is the progress of a container's preStop hook. A time is zero until it has come.
type preStop struct {
	began time.Time
	// noWorkerSince is when the hook found that there was no worker.
	noWorkerSince time.Time
	// jobOver is when the hook stopped waiting for a job.
	jobOver time.Time
	// listenerGone is when the hook found that the listener had exited.
	listenerGone time.Time
}

// runPreStop advances the container's hook, and reports whether it is over. No shell runs here: a script is read for
// the things that it waits for, and one that names none of them ends at once.
func (w *worker) runPreStop(c *container) bool {
	if c.spec.Lifecycle == nil || c.spec.Lifecycle.PreStop == nil {
		return true
	}
	progress := &c.process.hook
	if progress.began.IsZero() {
		progress.began = time.Now()
		if c.isRunner {
			// A test that sees this time knows that the hook has made its first check.
			defer w.journal.update(func(r *Record) { r.PreStopBegan = progress.began })
		}
	}
	hook := c.spec.Lifecycle.PreStop
	if hook.Sleep != nil {
		return w.reached(progress.began.Add(time.Duration(hook.Sleep.Seconds) * time.Second))
	}
	if hook.Exec == nil {
		return true
	}
	script := strings.Join(hook.Exec.Command, " ")
	if c.isRunner {
		return w.runRunnerHook(c.process, script)
	}
	return !strings.Contains(script, "runner-draining") || !w.runnerWaitsForJob()
}

// runRunnerHook waits for the worker, and stops the listener, if the script names them. A script that reads the
// listener's log also waits for an acknowledged job, and then for the listener's exit.
func (w *worker) runRunnerHook(p *process, script string) bool {
	readsLog, runner := strings.Contains(script, "Acknowledging runner request"), w.journal.read()
	if p.hook.jobOver.IsZero() {
		if runner.Worker && strings.Contains(script, "Runner.Worker") {
			p.hook.noWorkerSince = time.Time{}
			return false
		}
		if p.hook.noWorkerSince.IsZero() {
			p.hook.noWorkerSince = time.Now()
		}
		if runner.Busy && readsLog && !w.reached(p.hook.noWorkerSince.Add(workerWaitLimit)) {
			return false
		}
		p.hook.jobOver = time.Now()
		w.poke() // for the sidecars' hooks
		if runner.Listener && stopsListener(script) {
			p.listenerSignals <- syscall.SIGTERM
		}
	}
	if !readsLog || !stopsListener(script) {
		return true
	}
	if runner.Listener {
		return w.reached(p.hook.jobOver.Add(listenerWaitLimit))
	}
	if p.hook.listenerGone.IsZero() {
		p.hook.listenerGone = time.Now()
	}
	return w.reached(p.hook.listenerGone.Add(hookPollInterval))
}

func stopsListener(script string) bool {
	return strings.Contains(script, "Runner.Listener") && strings.Contains(script, "kill -TERM")
}

// runnerWaitsForJob reports whether the runner's hook has yet to see its job end.
func (w *worker) runnerWaitsForJob() bool {
	return w.journal.read().Busy && slices.ContainsFunc(w.containers, func(c *container) bool {
		return c.isRunner && c.process != nil && c.process.hook.jobOver.IsZero() && c.process.terminatedAt.IsZero()
	})
}

package fakenode

import (
	"slices"
	"strings"
	"syscall"
	"time"
)

// noticeDeletion starts the grace period. A later, shorter one counts from when it is seen.
func (w *worker) noticeDeletion() {
	if grace := w.pod.DeletionGracePeriodSeconds; grace != nil {
		w.stopBy(time.Now().Add(time.Duration(*grace) * time.Second))
	}
}

func (w *worker) stopBy(deadline time.Time) {
	if !w.stopping() || deadline.Before(w.deadline) {
		w.deadline = deadline
	}
}

func (w *worker) stopping() bool { return !w.deadline.IsZero() }

// stopContainers stops the main containers together, and then the native sidecars, last first.
func (w *worker) stopContainers() {
	late := w.reached(w.deadline)
	othersRun := false
	for _, c := range slices.Backward(w.containers) {
		switch {
		case c.process == nil:
		case late:
			c.kill()
		case c.role == mainContainer || !othersRun:
			w.terminate(c)
		}
		othersRun = othersRun || c.process != nil
	}
}

// terminate sends SIGTERM once the preStop hook is over.
func (w *worker) terminate(c *container) {
	p := c.process
	if p.stopBegan.IsZero() {
		p.stopBegan = time.Now()
	}
	if p.terminated || !w.preStopOver(c) {
		return
	}
	p.terminated = true
	if p.signals == nil {
		c.exited(0)
		return
	}
	p.signals <- syscall.SIGTERM
}

// preStopOver models two hooks: a sleep, and a script that waits for the runner's job process. Any other ends at once.
func (w *worker) preStopOver(c *container) bool {
	if c.spec.Lifecycle == nil || c.spec.Lifecycle.PreStop == nil {
		return true
	}
	switch hook := c.spec.Lifecycle.PreStop; {
	case hook.Sleep != nil:
		return w.reached(c.process.stopBegan.Add(time.Duration(hook.Sleep.Seconds) * time.Second))
	case hook.Exec != nil && strings.Contains(strings.Join(hook.Exec.Command, " "), "Runner.Worker"):
		return !c.isRunner || !w.journal.read().Busy
	default:
		return true
	}
}

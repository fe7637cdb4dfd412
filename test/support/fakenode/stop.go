package fakenode

import (
	"slices"
	"syscall"
	"time"
)

// minimumGrace is the time from SIGTERM to SIGKILL that a kubelet allows even when the grace period is used up.
const minimumGrace = 2 * time.Second

// noticeDeletion starts the grace period. A kubelet that is already stopping the containers ignores a later, shorter
// one (kubernetes#83916), although the API server moves the deletion timestamp.
func (w *worker) noticeDeletion() {
	if grace := w.pod.DeletionGracePeriodSeconds; grace != nil {
		w.stopBy(time.Now().Add(time.Duration(*grace) * time.Second))
	}
}

// stopBy starts to stop the pod, unless that has begun.
func (w *worker) stopBy(deadline time.Time) {
	if !w.stopping() {
		w.deadline = deadline
	}
}

func (w *worker) stopping() bool { return !w.deadline.IsZero() }

// stopContainers stops the main containers together, and then the native sidecars, last first.
func (w *worker) stopContainers() {
	late := w.reached(w.deadline)
	othersRun := false
	for _, c := range slices.Backward(w.containers) {
		if c.process != nil && (late || c.role == mainContainer || !othersRun) {
			w.stopContainer(c, late)
		}
		othersRun = othersRun || c.process != nil
	}
}

// stopContainer sends SIGTERM once the preStop hook or the grace period is over, and SIGKILL after the grace period.
func (w *worker) stopContainer(c *container, late bool) {
	p := c.process
	if p.terminatedAt.IsZero() {
		if !w.runPreStop(c) && !late {
			return
		}
		p.terminatedAt = time.Now()
		if p.signals != nil {
			p.signals <- syscall.SIGTERM
		}
	}
	switch {
	case c.role == initContainer:
		c.exited(exitTerminated)
	case !c.isRunner && !w.fault().StuckSidecars:
		c.exited(0)
	case late && w.reached(p.terminatedAt.Add(minimumGrace)):
		c.kill()
	}
}

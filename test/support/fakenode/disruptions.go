package fakenode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Disruption is something that the cluster did to a pod.
type Disruption string

// The disruptions, one for each switch.
const (
	Crashed   Disruption = "Crashed"
	OOMKilled Disruption = "OOMKilled"
	Evicted   Disruption = "Evicted"
	Preempted Disruption = "Preempted"
	NodeLost  Disruption = "NodeLost"
	Deleted   Disruption = "Deleted"
)

// Crash ends the pod's runner container with an exit code.
func (n *Node) Crash(ctx context.Context, pod *corev1.Pod, exitCode int) error {
	return n.disrupt(ctx, pod, Crashed, func(w *worker) error { return w.killRunner(exitCode, "") })
}

// CrashListener kills the process Runner.Listener alone. run.sh then exits 0, and the runner stays configured.
func (n *Node) CrashListener(ctx context.Context, pod *corev1.Pod) error {
	return n.disrupt(ctx, pod, Crashed, func(w *worker) error {
		runner := w.runningContainer(func(c *container) bool { return c.isRunner })
		if runner == nil || !w.journal.read().Listener {
			return errors.New("the listener is not running")
		}
		select {
		case runner.process.listenerSignals <- os.Kill:
		default: // It has been killed already.
		}
		return nil
	})
}

// CrashSidecar ends another container than the runner with an exit code. That kills no job, so it is no Disruption.
func (n *Node) CrashSidecar(ctx context.Context, pod *corev1.Pod, name string, exitCode int) error {
	return n.disrupt(ctx, pod, "", func(w *worker) error {
		sidecar := w.runningContainer(func(c *container) bool { return !c.isRunner && c.spec.Name == name })
		if sidecar == nil {
			return fmt.Errorf("no sidecar %q is running", name)
		}
		sidecar.exited(exitCode)
		return nil
	})
}

// OOMKill ends the pod's runner container for using too much memory.
func (n *Node) OOMKill(ctx context.Context, pod *corev1.Pod) error {
	return n.disrupt(ctx, pod, OOMKilled, func(w *worker) error { return w.killRunner(exitKilled, "OOMKilled") })
}

// Evict kills the pod as a kubelet under memory pressure does, leaving it Failed and not deleted.
func (n *Node) Evict(ctx context.Context, pod *corev1.Pod) error {
	return n.disrupt(ctx, pod, Evicted, func(w *worker) error {
		w.evict(eviction{message: "The node was low on resource: memory. Threshold quantity: 100Mi, available: 52Mi.", nodePressure: true})
		for _, c := range w.containers {
			c.kill()
		}
		return nil
	})
}

// EvictForDisk evicts the pod for exceeding its ephemeral storage limit. The runner gets SIGTERM when its hook has
// had a second, so it does not exit with 137, and the pod gets no DisruptionTarget condition.
func (n *Node) EvictForDisk(ctx context.Context, pod *corev1.Pod) error {
	return n.disrupt(ctx, pod, Evicted, func(w *worker) error {
		w.evict(eviction{message: "Pod ephemeral local storage usage exceeds the total limit of containers 1Gi. "})
		return nil
	})
}

// evictionReportDelay is the time for which an evicted pod shows its containers' exits but is still Running, with no
// reason. A kubelet holds back the final phase until it has stopped the sandbox.
const evictionReportDelay = 500 * time.Millisecond

type eviction struct {
	message      string
	nodePressure bool
	// stoppedAt is when the last container exited.
	stoppedAt time.Time
}

func (w *worker) evict(e eviction) {
	w.eviction, w.deadline = &e, time.Now().Add(time.Second)
}

// DeleteWithGrace deletes the pod as a person does with kubectl's --grace-period, which a job may not survive.
func (n *Node) DeleteWithGrace(ctx context.Context, pod *corev1.Pod, seconds int64) error {
	return n.disrupt(ctx, pod, Deleted, func(w *worker) error {
		return w.pods.Delete(w.ctx, w.pod.Name, metav1.DeleteOptions{
			GracePeriodSeconds: &seconds, Preconditions: metav1.NewUIDPreconditions(string(w.pod.UID)),
		})
	})
}

// Preempt marks and deletes the pod as the scheduler does, with the pod's own grace period.
func (n *Node) Preempt(ctx context.Context, pod *corev1.Pod) error {
	return n.disrupt(ctx, pod, Preempted, func(w *worker) error {
		return w.markAndDelete(disruptionTarget(corev1.PodReasonPreemptionByScheduler, "default-scheduler: preempting to accommodate a higher priority pod"))
	})
}

// LoseNode kills the pod as if its node had died. The pod turns unready and is deleted, as the node controller and
// the taint manager see to. Its containers still show as running, and it never finishes terminating.
func (n *Node) LoseNode(ctx context.Context, pod *corev1.Pod) error {
	return n.disrupt(ctx, pod, NodeLost, func(w *worker) error {
		w.loseNode()
		return w.markAndDelete(
			corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse},
			disruptionTarget("DeletionByTaintManager", "Taint manager: deleting due to NoExecute taint"),
		)
	})
}

// SilenceNode kills the pod as if its node had died, in the minutes before the taint manager acts. The node
// controller turns Ready false. All that the kubelet wrote stays as it was, ContainersReady included.
func (n *Node) SilenceNode(ctx context.Context, pod *corev1.Pod) error {
	return n.disrupt(ctx, pod, NodeLost, func(w *worker) error {
		w.loseNode()
		return w.writeStatus(func(status *corev1.PodStatus) { setTruth(status, corev1.PodReady, false, "") })
	})
}

func (w *worker) loseNode() {
	w.lost = true
	for _, c := range w.containers {
		c.kill()
	}
}

// RecoverNodes brings lost and silent nodes back, so that their pods' status moves on and they can finish terminating.
func (n *Node) RecoverNodes() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, w := range n.workers {
		w.post(func() { w.lost = false })
	}
}

// disrupt runs the act in the pod's worker, and waits for it.
func (n *Node) disrupt(ctx context.Context, pod *corev1.Pod, disruption Disruption, act func(*worker) error) error {
	n.mu.Lock()
	w := n.workers[pod.UID]
	n.mu.Unlock()
	if w == nil {
		return fmt.Errorf("pod %s is gone, or the node has yet to see it", pod.Name)
	}
	result := make(chan error, 1)
	w.post(func() {
		if w.pod.Spec.NodeName == "" || w.finished() || w.lost {
			result <- fmt.Errorf("pod %s is not live on the node", pod.Name)
			return
		}
		w.journal.update(func(r *Record) { r.Disruption = cmp.Or(disruption, r.Disruption) })
		result <- act(w)
	})
	select {
	case err := <-result:
		return err
	case <-w.ctx.Done():
		return nil // The pod is gone, as a disruption may well have it.
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *worker) runningContainer(matches func(*container) bool) *container {
	for _, c := range w.containers {
		if c.process != nil && matches(c) {
			return c
		}
	}
	return nil
}

func (w *worker) killRunner(exitCode int, reason string) error {
	runner := w.runningContainer(func(c *container) bool { return c.isRunner })
	if runner == nil {
		return errors.New("the runner container is not running")
	}
	runner.process.forcedExit = &forcedExit{exitCode: exitCode, reason: reason}
	runner.kill()
	return nil
}

func (w *worker) markAndDelete(conditions ...corev1.PodCondition) error {
	err := w.writeStatus(func(status *corev1.PodStatus) {
		for _, condition := range conditions {
			setCondition(status, condition)
		}
	})
	if err != nil {
		return err
	}
	return w.pods.Delete(w.ctx, w.pod.Name, *metav1.NewPreconditionDeleteOptions(string(w.pod.UID)))
}

func disruptionTarget(reason, message string) corev1.PodCondition {
	return corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: reason, Message: message}
}

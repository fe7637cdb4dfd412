package fakenode

import (
	"context"
	"errors"
	"fmt"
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
)

// Crash ends the pod's runner container with an exit code.
func (n *Node) Crash(ctx context.Context, pod *corev1.Pod, exitCode int) error {
	return n.disrupt(ctx, pod, Crashed, func(w *worker) error { return w.killRunner(exitCode, "") })
}

// OOMKill ends the pod's runner container for using too much memory.
func (n *Node) OOMKill(ctx context.Context, pod *corev1.Pod) error {
	return n.disrupt(ctx, pod, OOMKilled, func(w *worker) error { return w.killRunner(exitKilled, "OOMKilled") })
}

// Evict kills the pod as a kubelet under memory pressure does, leaving it Failed and not deleted.
func (n *Node) Evict(ctx context.Context, pod *corev1.Pod) error {
	return n.disrupt(ctx, pod, Evicted, func(w *worker) error {
		w.evicted = true
		w.stopBy(time.Now())
		return nil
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
		w.lost = true
		for _, c := range w.containers {
			c.kill()
		}
		return w.markAndDelete(
			corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse},
			disruptionTarget("DeletionByTaintManager", "Taint manager: deleting due to NoExecute taint"),
		)
	})
}

// RecoverNodes lets the pods of lost nodes finish terminating.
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
		w.journal.update(func(r *Record) { r.Disruption = disruption })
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

func (w *worker) killRunner(exitCode int, reason string) error {
	for _, c := range w.containers {
		if c.isRunner && c.process != nil {
			c.process.verdict = &verdict{exitCode: exitCode, reason: reason}
			c.kill()
			return nil
		}
	}
	return errors.New("the runner container is not running")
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

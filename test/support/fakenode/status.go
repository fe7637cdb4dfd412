package fakenode

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	hostIP = "192.0.2.1"
	podIP  = "192.0.2.2"
)

// writeStatus changes the pod's status, and writes nothing if it is the same.
func (w *worker) writeStatus(change func(*corev1.PodStatus)) error {
	for {
		pod := *w.pod
		pod.Status = *w.pod.Status.DeepCopy()
		change(&pod.Status)
		if equality.Semantic.DeepEqual(pod.Status, w.pod.Status) {
			return nil
		}
		// The API server keeps the managed fields that it has, and is spared reading ours.
		pod.ManagedFields = nil
		latest, err := w.pods.UpdateStatus(w.ctx, &pod, metav1.UpdateOptions{})
		conflict := apierrors.IsConflict(err)
		if conflict {
			latest, err = w.pods.Get(w.ctx, pod.Name, metav1.GetOptions{})
		}
		if err != nil || latest.UID != pod.UID {
			return err
		}
		w.pod = latest
		if !conflict {
			return nil
		}
	}
}

// describe fills in what a kubelet reports.
func (w *worker) describe(status *corev1.PodStatus) {
	status.Phase = w.phase()
	ended := status.Phase == corev1.PodSucceeded || status.Phase == corev1.PodFailed
	status.HostIP, status.PodIP = hostIP, podIP
	status.HostIPs, status.PodIPs = []corev1.HostIP{{IP: hostIP}}, []corev1.PodIP{{IP: podIP}}
	if status.StartTime == nil {
		status.StartTime = new(metav1.NewTime(w.boundAt).Rfc3339Copy())
	}

	initialized, ready := true, true
	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	for _, c := range w.containers {
		ready = ready && c.status.Ready
		if c.role == mainContainer {
			status.ContainerStatuses = append(status.ContainerStatuses, c.status)
			continue
		}
		initialized = initialized && c.initialized()
		status.InitContainerStatuses = append(status.InitContainerStatuses, c.status)
	}
	setTruth(status, corev1.PodScheduled, true, "")
	setTruth(status, corev1.PodReadyToStartContainers, w.hasSandbox && !ended, "")
	setTruth(status, corev1.PodInitialized, initialized, "ContainersNotInitialized")
	setTruth(status, corev1.ContainersReady, ready, "ContainersNotReady")
	setTruth(status, corev1.PodReady, ready, "ContainersNotReady")

	if w.eviction != nil && ended {
		status.Reason, status.Message = "Evicted", w.eviction.message
		if w.eviction.nodePressure {
			setCondition(status, disruptionTarget(corev1.PodReasonTerminationByKubelet, w.eviction.message))
		}
	}
}

func (w *worker) phase() corev1.PodPhase {
	if w.stopping() && !slices.ContainsFunc(w.containers, func(c *container) bool { return c.process != nil }) {
		if w.eviction == nil {
			return cmp.Or(w.outcome(), corev1.PodFailed)
		}
		if w.eviction.stoppedAt.IsZero() {
			w.eviction.stoppedAt = time.Now()
		}
		if w.reached(w.eviction.stoppedAt.Add(evictionReportDelay)) {
			return corev1.PodFailed
		}
	}
	if slices.ContainsFunc(w.containers, func(c *container) bool { return !c.hasRun() }) {
		return corev1.PodPending
	}
	return corev1.PodRunning
}

// outcome returns how the pod ends, or "" while a main container may still run.
func (w *worker) outcome() corev1.PodPhase {
	policy := w.pod.Spec.RestartPolicy
	if w.stopping() {
		policy = corev1.RestartPolicyNever
	}
	outcome := corev1.PodSucceeded
	for _, c := range w.containers {
		switch {
		case c.role != mainContainer:
		case !c.done(policy):
			return ""
		case c.status.State.Terminated.ExitCode != 0:
			outcome = corev1.PodFailed
		}
	}
	return outcome
}

func setTruth(status *corev1.PodStatus, kind corev1.PodConditionType, holds bool, whyNot string) {
	if holds {
		setCondition(status, corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue})
	} else {
		setCondition(status, corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, Reason: whyNot})
	}
}

func setCondition(status *corev1.PodStatus, condition corev1.PodCondition) {
	condition.LastTransitionTime = now()
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == condition.Type })
	if i < 0 {
		status.Conditions = append(status.Conditions, condition)
		return
	}
	if status.Conditions[i].Status == condition.Status {
		condition.LastTransitionTime = status.Conditions[i].LastTransitionTime
	}
	status.Conditions[i] = condition
}

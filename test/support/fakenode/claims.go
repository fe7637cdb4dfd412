package fakenode

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// The node also stands in for a provisioner that waits for the first consumer: it calls a claim bound when it schedules
// the claim's pod. There are no PersistentVolumes.
const (
	// AbsentClass is a storage class whose claims are never bound.
	AbsentClass = "absent"

	// AnnotationVolumeFault on a claim holds what is wrong with its volume.
	AnnotationVolumeFault = "fakenode.example/fault"
	// VolumePinned is a volume on another node, which is lost.
	VolumePinned = "Pinned"
	// VolumeFull is one that the operator's setup container finds nearly full.
	VolumeFull = "Full"

	exitVolumeFull = 85
)

// whyUnschedulable returns the scheduler's message, or "" if the pod can be bound. It looks at claims last, as the
// scheduler's filters do.
func (w *worker) whyUnschedulable() (string, error) {
	if message := w.node.settings().whyUnschedulable(w.pod); message != "" {
		return message, nil
	}
	return w.bindClaims()
}

// bindClaims returns why the pod's claims keep it from being scheduled, in the scheduler's words, or "".
func (w *worker) bindClaims() (string, error) {
	claims := w.node.client.CoreV1().PersistentVolumeClaims(w.pod.Namespace)
	blocked := func(format string, args ...any) (string, error) {
		w.requeueAt(time.Now().Add(retryPeriod))
		return "0/1 nodes are available: " + fmt.Sprintf(format, args...) + ".", nil
	}
	for _, volume := range w.pod.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		name := volume.PersistentVolumeClaim.ClaimName
		claim, err := claims.Get(w.ctx, name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
			return blocked("persistentvolumeclaim %q not found", name)
		case err != nil:
			return "", err
		case claim.DeletionTimestamp != nil:
			return blocked("persistentvolumeclaim %q is being deleted", name)
		case ptr.Deref(claim.Spec.StorageClassName, "") == AbsentClass:
			return blocked("pod has unbound immediate PersistentVolumeClaims")
		case claim.Annotations[AnnotationVolumeFault] == VolumePinned:
			return blocked("1 node(s) didn't match PersistentVolume's node affinity")
		case claim.Annotations[AnnotationVolumeFault] == VolumeFull:
			w.volumeFull = true
		case claim.Status.Phase != corev1.ClaimBound:
			claim.Status.Phase, claim.Status.Capacity = corev1.ClaimBound, claim.Spec.Resources.Requests
			if _, err := claims.UpdateStatus(w.ctx, claim, metav1.UpdateOptions{}); err != nil {
				return "", err
			}
		}
	}
	return "", nil
}

// initExitCode is how an init container ends.
func (w *worker) initExitCode(c *container) int {
	if w.volumeFull && c.spec.Name == "runner-setup" {
		return exitVolumeFull
	}
	return 0
}

package fakenode

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// retryPeriod is how soon a failed request or a blocked start is tried again.
const retryPeriod = 500 * time.Millisecond

// worker takes one pod through its life. Others reach it by post and poke; all else belongs to its goroutine.
type worker struct {
	node    *Node
	pods    typedcorev1.PodInterface
	journal *journal
	ctx     context.Context
	cancel  context.CancelFunc

	mu     sync.Mutex
	inbox  []func()
	wakeup chan struct{}

	pod *corev1.Pod
	// containers holds the init containers, then the others.
	containers []*container
	// due is when the worker must sync again, if nothing enqueues it sooner.
	due time.Time

	boundAt time.Time
	// deadline is the end of the grace period. It is zero until the pod has to stop.
	deadline time.Time
	// sandboxFailure is the message of the last event about a mount or the sandbox.
	sandboxFailure string
	// eviction is nil unless the kubelet is evicting the pod.
	eviction *eviction

	hasSandbox, lost, released, volumeFull bool
}

func newWorker(node *Node, pod *corev1.Pod) *worker {
	w := &worker{
		node:       node,
		pods:       node.client.CoreV1().Pods(pod.Namespace),
		wakeup:     make(chan struct{}, 1),
		pod:        pod,
		containers: containersOf(pod),
		journal: &journal{record: Record{
			Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, Pool: pod.Labels[v1alpha1.LabelPool], FirstSeen: time.Now(),
		}},
	}
	w.ctx, w.cancel = context.WithCancel(node.ctx)
	return w
}

// post has the worker's goroutine run the task, and then sync the pod.
func (w *worker) post(task func()) {
	w.mu.Lock()
	w.inbox = append(w.inbox, task)
	w.mu.Unlock()
	w.poke()
}

func (w *worker) poke() {
	select {
	case w.wakeup <- struct{}{}:
	default:
	}
}

func (w *worker) run() {
	for {
		var alarm <-chan time.Time
		if !w.due.IsZero() {
			alarm = time.After(time.Until(w.due))
		}
		select {
		case <-w.ctx.Done():
			return
		case <-w.wakeup:
		case <-alarm:
		}

		w.mu.Lock()
		tasks := w.inbox
		w.inbox = nil
		w.mu.Unlock()
		for _, task := range tasks {
			task()
		}

		w.due = time.Time{}
		if err := w.sync(); err != nil {
			w.requeueAt(time.Now().Add(retryPeriod))
		}
	}
}

func (w *worker) requeueAt(at time.Time) {
	if w.due.IsZero() || at.Before(w.due) {
		w.due = at
	}
}

// reached reports whether a time has come, and otherwise arranges to sync again then.
func (w *worker) reached(at time.Time) bool {
	if time.Now().Before(at) {
		w.requeueAt(at)
		return false
	}
	return true
}

// adopt keeps the newer pod: the informer may lag behind the replies to our own writes.
func (w *worker) adopt(pod *corev1.Pod) {
	order, err := resourceversion.CompareResourceVersion(pod.ResourceVersion, w.pod.ResourceVersion)
	if err != nil || order > 0 {
		w.pod = pod
	}
}

func (w *worker) sync() error {
	if w.lost || len(w.pod.Spec.SchedulingGates) > 0 {
		return nil
	}
	w.journal.update(func(r *Record) {
		if r.Schedulable.IsZero() {
			r.Schedulable = time.Now()
		}
	})
	if w.pod.Spec.NodeName == "" {
		return w.schedule()
	}
	if !w.finished() {
		if err := w.runContainers(); err != nil {
			return err
		}
	}
	return w.release()
}

// schedule binds the pod. The informer then brings the bound pod, and with it the next step.
func (w *worker) schedule() error {
	if w.pod.DeletionTimestamp != nil || !w.boundAt.IsZero() {
		return nil
	}
	message, err := w.whyUnschedulable()
	if err != nil {
		return err
	}
	if message != "" {
		return w.writeStatus(func(status *corev1.PodStatus) {
			setCondition(status, corev1.PodCondition{
				Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: message,
			})
		})
	}
	err = w.pods.Bind(w.ctx, &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: w.pod.Name, UID: w.pod.UID},
		Target:     corev1.ObjectReference{Kind: "Node", Name: Name},
	}, metav1.CreateOptions{})
	if err == nil {
		w.boundAt = time.Now()
	}
	return err
}

func (w *worker) runContainers() error {
	if w.boundAt.IsZero() {
		w.boundAt = time.Now()
	}
	w.noticeDeletion()
	if !w.stopping() {
		delay := w.node.settings().startDelay
		if w.reached(w.boundAt.Add(delay)) {
			if err := w.startContainers(); err != nil {
				return err
			}
		} else if delay <= time.Second {
			return nil // A brief ContainerCreating is not worth a write.
		}
	}
	if w.outcome() != "" && !w.stopping() {
		w.stopBy(time.Now().Add(time.Duration(*w.pod.Spec.TerminationGracePeriodSeconds) * time.Second))
	}
	if w.stopping() {
		w.stopContainers()
	}
	return w.writeStatus(w.describe)
}

// finished reports whether the API server knows that the pod has ended.
func (w *worker) finished() bool {
	return w.pod.Status.Phase == corev1.PodSucceeded || w.pod.Status.Phase == corev1.PodFailed
}

// release removes a deleted pod that has ended.
func (w *worker) release() error {
	grace := w.pod.DeletionGracePeriodSeconds
	if w.released || !w.finished() || grace == nil {
		return nil
	}
	// The API server removes such a pod in a second step, which is lost if its client dies in between.
	if *grace == 0 && (len(w.pod.Finalizers) > 0 || !w.reached(w.pod.DeletionTimestamp.Add(3*time.Second))) {
		return nil
	}
	err := w.pods.Delete(w.ctx, w.pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)),
		Preconditions:      metav1.NewUIDPreconditions(string(w.pod.UID)),
	})
	w.released = err == nil
	return err
}

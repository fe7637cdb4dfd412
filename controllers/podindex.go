package controllers

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// podIndex holds the state of each cached pod under its pool's name. A pod is parsed once per event rather than once
// per reconcile, and a deleted pod's last state is kept for the pool to see.
type podIndex struct {
	mu     sync.Mutex
	byPool map[types.NamespacedName]*podGroup
}

type podGroup struct {
	pods    map[string]indexedPod
	deleted []indexedPod
}

// indexedPod is a pod and its controller.
type indexedPod struct {
	runner.Pod
	// owner is empty for a pod that has no controller.
	owner types.UID
	// job is set for a job pod.
	job *pool.JobPod
}

func readIndexedPod(pod *corev1.Pod) indexedPod {
	read := indexedPod{Pod: kube.ReadPod(pod), owner: controllerOf(pod), job: readJobPod(pod)}
	read.Detached = read.owner == "" || pod.Labels[v1alpha1.LabelPool] != poolOf(pod).Name
	return read
}

func newPodIndex() *podIndex { return &podIndex{byPool: map[types.NamespacedName]*podGroup{}} }

// poolOf returns the pool that controls a pod, or else the one in its label.
func poolOf(pod *corev1.Pod) types.NamespacedName {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.Kind == v1alpha1.Kind {
		return types.NamespacedName{Namespace: pod.Namespace, Name: owner.Name}
	}
	return types.NamespacedName{Namespace: pod.Namespace, Name: pod.Labels[v1alpha1.LabelPool]}
}

func (r *Reconciler) podEvents() handler.TypedEventHandler[*corev1.Pod, reconcile.Request] {
	return handler.TypedFuncs[*corev1.Pod, reconcile.Request]{
		CreateFunc: func(_ context.Context, e event.TypedCreateEvent[*corev1.Pod], _ requestQueue) {
			r.pools.enqueue(r.pods.put(e.Object))
		},
		UpdateFunc: func(_ context.Context, e event.TypedUpdateEvent[*corev1.Pod], _ requestQueue) {
			if replaced := e.ObjectOld.UID != e.ObjectNew.UID; replaced || poolOf(e.ObjectOld) != poolOf(e.ObjectNew) {
				r.pools.enqueue(r.pods.remove(e.ObjectOld, replaced))
			}
			r.pools.enqueue(r.pods.put(e.ObjectNew))
		},
		DeleteFunc: func(_ context.Context, e event.TypedDeleteEvent[*corev1.Pod], _ requestQueue) {
			// A pod that only lost its label leaves the watch too. Unless its grace period was over, the pool keeps
			// counting it until the API server has been asked.
			r.pools.enqueue(r.pods.remove(e.Object, ptr.Deref(e.Object.DeletionGracePeriodSeconds, -1) == 0))
		},
	}
}

func (x *podIndex) put(pod *corev1.Pod) types.NamespacedName {
	key, read := poolOf(pod), readIndexedPod(pod)
	x.mu.Lock()
	defer x.mu.Unlock()
	x.group(key).pods[pod.Name] = read
	return key
}

func (x *podIndex) remove(pod *corev1.Pod, deleted bool) types.NamespacedName {
	key, read := poolOf(pod), readIndexedPod(pod)
	x.mu.Lock()
	defer x.mu.Unlock()
	group := x.group(key)
	delete(group.pods, pod.Name)
	if deleted {
		group.deleted = append(group.deleted, read)
	}
	return key
}

func (x *podIndex) group(key types.NamespacedName) *podGroup {
	if x.byPool[key] == nil {
		x.byPool[key] = &podGroup{pods: map[string]indexedPod{}}
	}
	return x.byPool[key]
}

// podView is the pods under one pool name.
type podView struct {
	// owned and deleted are the pool's own.
	owned, deleted []runner.Pod
	// orphaned belong to no pool that exists, and still have GARO's finalizer.
	orphaned []runner.Pod
	// jobPods are those of the pool's own pods.
	jobPods pool.JobPods
}

// take returns the pods under a pool's name, with owned built in buffer. Each deleted pod is returned once.
func (x *podIndex) take(key types.NamespacedName, owner ownership, buffer []runner.Pod) podView {
	x.mu.Lock()
	defer x.mu.Unlock()
	view := podView{owned: buffer[:0]}
	group := x.group(key)
	for _, pod := range group.pods {
		switch {
		case owner.owns(pod.Name, pod.owner):
			view.owned = append(view.owned, pod.Pod)
		case pod.LegacyFinalizer:
			view.orphaned = append(view.orphaned, pod.Pod)
		case pod.job != nil:
			if parent, found := group.pods[pod.job.Runner]; found && owner.owns(parent.Name, parent.owner) {
				view.jobPods = append(view.jobPods, *pod.job)
			}
		}
	}
	for _, pod := range group.deleted {
		if owner.owns(pod.Name, pod.owner) {
			view.deleted = append(view.deleted, pod.Pod)
		}
	}
	if group.deleted = nil; len(group.pods) == 0 {
		delete(x.byPool, key)
	}
	return view
}

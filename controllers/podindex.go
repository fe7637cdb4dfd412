package controllers

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// podIndex holds the state of each cached pod under its pool's name. A pod is parsed once per event rather than once
// per reconcile, and a deleted pod's last state is kept for the pool to see.
type podIndex struct {
	mu     sync.Mutex
	byPool map[types.NamespacedName]*podGroup
}

type podGroup struct {
	pods    map[string]ownedPod
	deleted []ownedPod
}

type ownedPod struct {
	runner.Pod
	owner types.UID
}

func newPodIndex() *podIndex { return &podIndex{byPool: map[types.NamespacedName]*podGroup{}} }

// poolOf returns the pool that owns a pod. For a pod with no such owner, it returns the one in its label and no UID.
func poolOf(pod *corev1.Pod) (types.NamespacedName, types.UID) {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.Kind == v1alpha1.Kind {
		return types.NamespacedName{Namespace: pod.Namespace, Name: owner.Name}, owner.UID
	}
	return types.NamespacedName{Namespace: pod.Namespace, Name: pod.Labels[v1alpha1.LabelPool]}, ""
}

func (r *Reconciler) podEvents() handler.TypedEventHandler[*corev1.Pod, reconcile.Request] {
	return handler.TypedFuncs[*corev1.Pod, reconcile.Request]{
		CreateFunc: func(_ context.Context, e event.TypedCreateEvent[*corev1.Pod], _ requestQueue) {
			r.pools.enqueue(r.pods.put(e.Object))
		},
		UpdateFunc: func(_ context.Context, e event.TypedUpdateEvent[*corev1.Pod], _ requestQueue) {
			before, _ := poolOf(e.ObjectOld)
			replaced := e.ObjectOld.UID != e.ObjectNew.UID
			if after, _ := poolOf(e.ObjectNew); replaced || before != after {
				r.pools.enqueue(r.pods.remove(e.ObjectOld, replaced))
			}
			r.pools.enqueue(r.pods.put(e.ObjectNew))
		},
		DeleteFunc: func(_ context.Context, e event.TypedDeleteEvent[*corev1.Pod], _ requestQueue) {
			// A pod that only lost its label leaves the watch too, but is still there.
			r.pools.enqueue(r.pods.remove(e.Object, e.DeleteStateUnknown || e.Object.DeletionTimestamp != nil))
		},
	}
}

func (x *podIndex) put(pod *corev1.Pod) types.NamespacedName {
	key, owner := poolOf(pod)
	facts := ownedPod{kube.ReadPod(pod), owner}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.group(key).pods[pod.Name] = facts
	return key
}

func (x *podIndex) remove(pod *corev1.Pod, deleted bool) types.NamespacedName {
	key, owner := poolOf(pod)
	facts := ownedPod{kube.ReadPod(pod), owner}
	x.mu.Lock()
	defer x.mu.Unlock()
	group := x.group(key)
	delete(group.pods, pod.Name)
	if deleted {
		group.deleted = append(group.deleted, facts)
	}
	return key
}

func (x *podIndex) group(key types.NamespacedName) *podGroup {
	if x.byPool[key] == nil {
		x.byPool[key] = &podGroup{pods: map[string]ownedPod{}}
	}
	return x.byPool[key]
}

// podView is the pods under one pool name.
type podView struct {
	// owned and deleted are the pool's own.
	owned, deleted []runner.Pod
	// orphaned belong to no pool that exists, and still have GARO's finalizer.
	orphaned []runner.Pod
}

// take returns the pods under a pool's name, with owned built in buffer. Each deleted pod is returned once.
func (x *podIndex) take(key types.NamespacedName, owner types.UID, buffer []runner.Pod) podView {
	x.mu.Lock()
	defer x.mu.Unlock()
	view := podView{owned: buffer[:0]}
	group := x.group(key)
	for _, pod := range group.pods {
		if owner != "" && pod.owner == owner {
			view.owned = append(view.owned, pod.Pod)
		} else if pod.LegacyFinalizer {
			view.orphaned = append(view.orphaned, pod.Pod)
		}
	}
	for _, pod := range group.deleted {
		if pod.owner == owner {
			view.deleted = append(view.deleted, pod.Pod)
		}
	}
	if group.deleted = nil; len(group.pods) == 0 {
		delete(x.byPool, key)
	}
	return view
}

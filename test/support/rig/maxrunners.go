package rig

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/controlplane"
)

// loweringGrace is how long an operator may take to hear that maxRunners was lowered.
const loweringGrace = 5 * time.Second

// podWatch records how many pods a pool had as each was created. It is fed straight from the watches, in the order
// of storage, and shares no code with the operator that it checks.
type podWatch struct {
	namespace string

	mu sync.Mutex
	// counted holds, by pool and pod, the time at which each pod stops counting, or nil if none is known.
	counted   map[types.UID]map[types.UID]*metav1.Time
	creations []creation
	limits    map[types.UID][]limitChange
	claims    claimWatch
}

// moment is a point in etcd's history, and when we heard of it.
type moment struct {
	revision int64
	at       time.Time
}

func momentOf(object metav1.Object) moment {
	revision, _ := strconv.ParseInt(object.GetResourceVersion(), 10, 64)
	return moment{revision, time.Now()}
}

type creation struct {
	moment
	pod    string
	pool   *metav1.OwnerReference
	others int
}

type limitChange struct {
	moment
	maxRunners int
}

// watchPodCounts returns once both watches have listed what there is.
func (e *Env) watchPodCounts(ctx context.Context, namespace string) error {
	watcher, err := client.NewWithWatch(e.Cluster.Config, client.Options{Scheme: e.Client.Scheme(), Mapper: e.Client.RESTMapper()})
	if err != nil {
		return err
	}
	pools := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list := &v1alpha1.GithubActionRunnerList{}
			return list, watcher.List(ctx, list, &client.ListOptions{Namespace: namespace, Raw: &options})
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return watcher.Watch(ctx, &v1alpha1.GithubActionRunnerList{}, &client.ListOptions{Namespace: namespace, Raw: &options})
		},
	}
	pods := cache.NewListWatchFromClient(e.Cluster.Clientset.CoreV1().RESTClient(), "pods", namespace, fields.Everything())

	w := &podWatch{namespace: namespace, counted: map[types.UID]map[types.UID]*metav1.Time{}, limits: map[types.UID][]limitChange{}}
	e.mu.Lock()
	e.podWatches = append(e.podWatches, w)
	e.mu.Unlock()
	for _, reflector := range []*cache.Reflector{
		cache.NewReflector(pools, &v1alpha1.GithubActionRunner{}, feed[*v1alpha1.GithubActionRunner]{&w.mu, w.recordPool, w.recordPool, w.recordPools}, 0),
		cache.NewReflector(pods, &corev1.Pod{}, feed[*corev1.Pod]{&w.mu, w.recordPod, w.forgetPod, w.replacePods}, 0),
	} {
		go reflector.RunWithContext(e.life)
		if !cache.WaitForCacheSync(ctx.Done(), func() bool { return reflector.LastSyncResourceVersion() != "" }) {
			return fmt.Errorf("watching namespace %s: %w", namespace, ctx.Err())
		}
	}
	return nil
}

// feed hands a reflector's events to functions, with no queue to merge or reorder them.
type feed[T metav1.Object] struct {
	lock    sync.Locker
	record  func(T)
	forget  func(T)
	replace func([]T)
}

func (f feed[T]) locked(act func()) error {
	f.lock.Lock()
	defer f.lock.Unlock()
	act()
	return nil
}

func (f feed[T]) Add(object any) error    { return f.Update(object) }
func (f feed[T]) Update(object any) error { return f.locked(func() { f.record(object.(T)) }) }
func (f feed[T]) Delete(object any) error { return f.locked(func() { f.forget(object.(T)) }) }
func (f feed[T]) Resync() error           { return nil }

func (f feed[T]) Replace(objects []any, _ string) error {
	typed := make([]T, len(objects))
	for i, object := range objects {
		typed[i] = object.(T)
	}
	return f.locked(func() { f.replace(typed) })
}

func (w *podWatch) forgetPod(pod *corev1.Pod) {
	w.claims.forget(pod)
	for _, pods := range w.counted {
		delete(pods, pod.UID)
	}
}

// replacePods follows a gap in the watch. Pods that have died since go first, so that the count errs on the low side.
func (w *podWatch) replacePods(all []*corev1.Pod) {
	w.claims.replace(all)
	alive := map[types.UID]*corev1.Pod{}
	for _, pod := range all {
		if _, counts := countsUntil(pod); counts {
			alive[pod.UID] = pod
		}
	}
	for _, pods := range w.counted {
		for uid := range pods {
			if pod := alive[uid]; pod != nil {
				pods[uid], _ = countsUntil(pod)
			} else {
				delete(pods, uid)
			}
		}
	}
	for _, pod := range alive {
		w.recordPod(pod)
	}
}

func (w *podWatch) recordPools(pools []*v1alpha1.GithubActionRunner) {
	for _, pool := range pools {
		w.recordPool(pool)
	}
}

func (w *podWatch) recordPool(pool *v1alpha1.GithubActionRunner) {
	history, change := w.limits[pool.UID], limitChange{momentOf(pool), pool.Spec.MaxRunners}
	if n := len(history); n == 0 || history[n-1].revision < change.revision && history[n-1].maxRunners != change.maxRunners {
		w.limits[pool.UID] = append(history, change)
	}
}

func (w *podWatch) recordPod(pod *corev1.Pod) {
	w.claims.record(pod)
	pool := metav1.GetControllerOf(pod)
	if pool == nil || pool.Kind != v1alpha1.Kind {
		return
	}
	if w.counted[pool.UID] == nil {
		w.counted[pool.UID] = map[types.UID]*metav1.Time{}
	}
	pods := w.counted[pool.UID]
	until, counts := countsUntil(pod)
	if !counts {
		delete(pods, pod.UID)
		return
	}
	if _, known := pods[pod.UID]; !known && !madeByTest(pod) {
		made := creation{moment: momentOf(pod), pod: pod.Name, pool: pool}
		for _, deadline := range pods {
			if deadline == nil || deadline.After(made.at) {
				made.others++
			}
		}
		w.creations = append(w.creations, made)
	}
	pods[pod.UID] = until
}

// countsUntil says whether a pod counts toward maxRunners, and until when if that is known. Any running container
// holds a place on a node that still reports, even past the deletion deadline, since a kubelet may ignore that.
func countsUntil(pod *corev1.Pod) (until *metav1.Time, counts bool) {
	running := slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), func(c corev1.ContainerStatus) bool {
		return c.State.Running != nil
	})
	if running && !nodeIsSilent(pod) {
		return nil, true
	}
	return pod.DeletionTimestamp, !Dead(pod)
}

// nodeIsSilent looks for what only the control plane writes: a kubelet keeps Ready and ContainersReady alike.
func nodeIsSilent(pod *corev1.Pod) bool {
	conditions := map[corev1.PodConditionType]corev1.PodCondition{}
	for _, condition := range pod.Status.Conditions {
		conditions[condition.Type] = condition
	}
	return conditions[corev1.DisruptionTarget].Reason == "DeletionByTaintManager" ||
		conditions[corev1.PodReady].Status == corev1.ConditionFalse && conditions[corev1.ContainersReady].Status == corev1.ConditionTrue
}

// madeByTest reports whether the admin's client or kubectl wrote the object, its status aside.
func madeByTest(object metav1.Object) bool {
	return slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource == "" && (entry.Manager == controlplane.AdminAgent || strings.HasPrefix(entry.Manager, "kubectl"))
	})
}

// limitAt returns the highest maxRunners that the operator may have believed in, or 0 if the pool was never seen.
func (w *podWatch) limitAt(made creation) int {
	allowed := 0
	for _, change := range w.limits[made.pool.UID] {
		switch {
		case allowed > 0 && change.revision > made.revision:
			return allowed
		case made.at.Sub(change.at) > loweringGrace:
			allowed = change.maxRunners
		default:
			allowed = max(allowed, change.maxRunners)
		}
	}
	return allowed
}

func (w *podWatch) violations(latest []v1alpha1.GithubActionRunner) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i := range latest {
		w.recordPool(&latest[i])
	}
	var found []string
	for _, made := range w.creations {
		if limit := w.limitAt(made); limit > 0 && made.others >= limit {
			found = append(found, fmt.Sprintf("pod %s/%s was created while pool %s had %d pods and maxRunners %d",
				w.namespace, made.pod, made.pool.Name, made.others, limit))
		}
	}
	return found
}

// MaxRunnersViolations describes each pod that was created while its pool already had maxRunners. Pods that the
// admin's client creates are not checked.
func (e *Env) MaxRunnersViolations(ctx context.Context) []string {
	e.mu.Lock()
	watches := slices.Clone(e.podWatches)
	e.mu.Unlock()
	var found []string
	for _, w := range watches {
		// The watch of pools may have yet to bring a maxRunners that was just raised.
		var pools v1alpha1.GithubActionRunnerList
		_ = e.Client.List(ctx, &pools, client.InNamespace(w.namespace))
		found = append(found, w.violations(pools.Items)...)
	}
	return found
}

package controllers

import (
	"context"
	"fmt"
	"time"

	"github.com/redhat-cop/operator-utils/pkg/util"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/credentials"
	"github.com/runneroperator/runner-operator/internal/demand/queue"
	"github.com/runneroperator/runner-operator/internal/demand/webhook"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/metrics"
	"github.com/runneroperator/runner-operator/internal/podspec"
	"github.com/runneroperator/runner-operator/internal/tasks"
)

// workers is how many pools are reconciled at once. A reconcile never waits for GitHub or for a write, so few are enough.
const workers = 16

// Options is what the reconciler works with.
type Options struct {
	Policy  credentials.Policy
	GitHub  *github.Clients
	Queues  *queue.Queues
	Metrics *metrics.Metrics
	// Deliveries is closed when the operator stops. It may be nil.
	Deliveries *webhook.Gate
	// Images holds the default images.
	Images podspec.Inputs
	// Namespaces are those that the cache watches. None means all.
	Namespaces []string
	// JobHistory has each pool keep its recent jobs in a ConfigMap.
	JobHistory bool
	// Leading reports whether this replica may act.
	Leading func() bool
	// DebugAddr is where to serve /debug/pools. If it is empty, the page is off.
	DebugAddr string
	// Clock is the real one if it is nil.
	Clock clock.WithTicker
}

type requestQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// CacheOptions limits the cache to pools and their pods, stripped of what is never read.
func CacheOptions(namespaces []string) cache.Options {
	opts := cache.Options{
		DefaultTransform: cache.TransformStripManagedFields(),
		ByObject: map[client.Object]cache.ByObject{
			&corev1.Pod{}: {Label: hasLabel(v1alpha1.LabelPool), Transform: kube.StripPod},
		},
	}
	if len(namespaces) > 0 {
		opts.DefaultNamespaces = map[string]cache.Config{}
		for _, namespace := range namespaces {
			opts.DefaultNamespaces[namespace] = cache.Config{}
		}
	}
	return opts
}

func hasLabel(key string) labels.Selector {
	exists, err := labels.NewRequirement(key, selection.Exists, nil)
	if err != nil {
		panic(err) // The keys are constants.
	}
	return labels.NewSelector().Add(*exists)
}

// Register adds the pool controller to a manager whose cache follows CacheOptions.
func Register(mgr ctrl.Manager, opts Options) error {
	if _, err := mgr.GetRESTMapper().RESTMapping(v1alpha1.GroupVersion.WithKind(v1alpha1.Kind).GroupKind()); meta.IsNoMatchError(err) {
		return fmt.Errorf("the cluster has no %s CRD: apply it, or install with crds.enabled", v1alpha1.Kind)
	}
	// The events sink sets no deadline of its own, and one write that hangs would hold back all later ones.
	bounded := *mgr.GetHTTPClient()
	bounded.Timeout = kubeTimeout
	core, err := typedcorev1.NewForConfigAndClient(mgr.GetConfig(), &bounded)
	if err != nil {
		return fmt.Errorf("making the events client: %w", err)
	}
	if opts.Clock == nil {
		opts.Clock = clock.RealClock{}
	}
	r := &Reconciler{
		Options: opts,
		kube:    kube.Client{Client: mgr.GetClient(), APIReader: mgr.GetAPIReader()},
		// The TTL is shorter than recheckInterval, so that each recheck reads the object again.
		objects:  kube.NewObjectCache(mgr.GetAPIReader(), recheckInterval-time.Second, opts.Clock),
		recorder: newRecorder(mgr.GetScheme(), core),
		pools:    &poolRegistry{clock: opts.Clock, byKey: map[client.ObjectKey]*poolState{}},
		pods:     newPodIndex(),
		rechecks: tasks.NewRecheckLimiter(),
	}
	r.ReconcilerBase = util.NewReconcilerBase(statusClient{mgr.GetClient(), r.pools}, mgr.GetScheme(), mgr.GetConfig(),
		noEvents{r.recorder}, mgr.GetAPIReader())

	if err := mgr.GetFieldIndexer().IndexField(context.Background(), &v1alpha1.GithubActionRunner{}, scaleSetIndex, r.scaleSetID); err != nil {
		return fmt.Errorf("indexing pools by scale set: %w", err)
	}
	if err := mgr.Add(manager.RunnableFunc(r.pools.closeOnShutdown)); err != nil {
		return fmt.Errorf("adding the shutdown hook: %w", err)
	}
	if opts.Deliveries != nil {
		if err := mgr.Add(handOver{r}); err != nil {
			return fmt.Errorf("adding the hand-over of deliveries: %w", err)
		}
	}
	if opts.DebugAddr != "" {
		if err := mgr.Add(r.debugServer()); err != nil {
			return fmt.Errorf("adding the debug server: %w", err)
		}
	}
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.GithubActionRunner{}).
		WatchesRawSource(source.Kind(mgr.GetCache(), &corev1.Pod{}, r.podEvents())).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, recheckInterval),
			ReconciliationTimeout:   kubeTimeout,
			// Background work enqueues pools too, and requeues follow the injected clock.
			NewQueue: func(name string, limiter workqueue.TypedRateLimiter[reconcile.Request]) requestQueue {
				r.pools.queue = workqueue.NewTypedRateLimitingQueueWithConfig(limiter,
					workqueue.TypedRateLimitingQueueConfig[reconcile.Request]{Name: name, Clock: opts.Clock})
				return r.pools.queue
			},
		}).
		Complete(r)
}

// Package fakenode is a fake of the scheduler, the kubelet and the container runtime, against a real API server.
//
// In a pool's pod the runner container runs as package fakerunner says that its image would. Other init containers
// succeed at once, and other containers sleep until they are stopped. Resources, affinity, taints and probes are
// ignored, and there are no Node objects.
package fakenode

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// Name is the node that pods are bound to.
const Name = "fake-node"

// Options sets a node up.
type Options struct {
	// HTTP is the network as runners see it. It is required, so that no runner reaches the real GitHub by default.
	HTTP *http.Client
	// StartDelay is the time from a pod's binding to the start of its containers, and from a runner's exit to its restart.
	StartDelay time.Duration
	// RestartBackoff stands for the kubelet's ten seconds. It doubles up to eight times itself. The default is 500 ms.
	RestartBackoff time.Duration
}

// Node runs the pods of the namespaces that it watches.
type Node struct {
	client  kubernetes.Interface
	options Options

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu       sync.Mutex
	switches switches
	workers  map[types.UID]*worker
	journals map[types.UID]*journal
}

// New returns a node that watches nothing yet. The client should be an admin's, with no throttling.
func New(client kubernetes.Interface, options Options) *Node {
	if options.HTTP == nil {
		panic("fakenode: Options.HTTP is required")
	}
	if options.RestartBackoff == 0 {
		options.RestartBackoff = 500 * time.Millisecond
	}
	n := &Node{
		client:   client,
		options:  options,
		switches: newSwitches(options.StartDelay),
		workers:  map[types.UID]*worker{},
		journals: map[types.UID]*journal{},
	}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	return n
}

// Watch takes on the pods of a namespace, or of all if it is empty, until Stop. The context bounds only the start.
func (n *Node) Watch(ctx context.Context, namespace string) error {
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(n.client.CoreV1().RESTClient(), "pods", namespace, fields.Everything()),
		ObjectType:    &corev1.Pod{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc: func(pod any) { n.observe(pod.(*corev1.Pod)) },
			UpdateFunc: func(before, after any) {
				old, pod := before.(*corev1.Pod), after.(*corev1.Pod)
				if old.UID != pod.UID {
					n.forget(old)
				}
				n.observe(pod)
			},
			DeleteFunc: func(pod any) {
				if missed, ok := pod.(cache.DeletedFinalStateUnknown); ok {
					pod = missed.Obj
				}
				n.forget(pod.(*corev1.Pod))
			},
		},
	})
	n.running.Go(func() { informer.RunWithContext(n.ctx) })
	if !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
		return fmt.Errorf("listing the pods of namespace %q: %w", namespace, ctx.Err())
	}
	return nil
}

// Stop kills every container and leaves the pods as they are.
func (n *Node) Stop() {
	n.cancel()
	n.running.Wait()
}

func (n *Node) observe(pod *corev1.Pod) {
	n.mu.Lock()
	defer n.mu.Unlock()
	w := n.workers[pod.UID]
	if w == nil {
		w = newWorker(n, pod)
		n.workers[pod.UID], n.journals[pod.UID] = w, w.journal
		n.running.Go(w.run)
	}
	w.post(func() { w.adopt(pod) })
}

// forget kills what is left of a pod whose object is gone.
func (n *Node) forget(pod *corev1.Pod) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if w := n.workers[pod.UID]; w != nil {
		delete(n.workers, pod.UID)
		w.journal.update(func(r *Record) { r.Removed = time.Now() })
		w.cancel()
	}
}

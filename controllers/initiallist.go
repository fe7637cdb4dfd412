package controllers

import (
	"context"
	"fmt"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/kube"
)

// initialList holds the pods that existed before this leader created any, from one consistent list of each namespace
// that has a pool. The informer cache may lack the last leader's latest pods, and it never shows a pod whose pool label
// was removed. Either would let a pool exceed maxRunners.
type initialList struct {
	// namespaces maps a name to its *namespacePods.
	namespaces sync.Map
}

type namespacePods struct {
	mu     sync.Mutex
	listed bool
	pods   []listedPod
}

type listedPod struct {
	name string
	// owner is empty for a pod with no controller.
	owner types.UID
}

// take returns the names of a pool's pods, once. It lists the namespace if no earlier call has.
func (l *initialList) take(ctx context.Context, c kube.Client, gar *v1alpha1.GithubActionRunner) (taken []string, err error) {
	entry, _ := l.namespaces.LoadOrStore(gar.Namespace, &namespacePods{})
	namespace := entry.(*namespacePods)
	namespace.mu.Lock()
	defer namespace.mu.Unlock()
	if !namespace.listed {
		if namespace.pods, err = listPossibleRunners(ctx, c, gar.Namespace); err != nil {
			return nil, fmt.Errorf("listing runner pods: %w", err)
		}
		namespace.listed = true
	}
	pool := ownershipOf(gar)
	namespace.pods = slices.DeleteFunc(namespace.pods, func(pod listedPod) bool {
		owned := pool.owns(pod.name, pod.owner)
		if owned {
			taken = append(taken, pod.name)
		}
		return owned
	})
	return taken, nil
}

// listPossibleRunners returns the pods that a pool controls, or that nothing does.
func listPossibleRunners(ctx context.Context, c kube.Client, namespace string) (pods []listedPod, err error) {
	err = c.EachPod(ctx, namespace, func(pod metav1.Object) {
		if owner := metav1.GetControllerOfNoCopy(pod); owner == nil {
			pods = append(pods, listedPod{name: pod.GetName()})
		} else if owner.Kind == v1alpha1.Kind {
			pods = append(pods, listedPod{pod.GetName(), owner.UID})
		}
	})
	return pods, err
}

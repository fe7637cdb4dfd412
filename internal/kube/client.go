// Package kube reads pods and their references, and describes the API server's errors. The operator and the CLI share it.
package kube

import (
	"context"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Client is the operator's access to the cluster. Its own Get and List read the informer cache.
type Client struct {
	client.Client
	// APIReader reads from the API server.
	APIReader client.Reader
}

// Save creates an object, or updates one that was read.
func (c Client) Save(ctx context.Context, object client.Object) error {
	if object.GetResourceVersion() == "" {
		return c.Create(ctx, object)
	}
	return c.Update(ctx, object)
}

// EachPod visits the metadata of a namespace's pods, from one consistent list that is read a page at a time.
func (c Client) EachPod(ctx context.Context, namespace string, visit func(metav1.Object), filters ...client.ListOption) error {
	pages := pager.New(func(ctx context.Context, page metav1.ListOptions) (runtime.Object, error) {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("PodList"))
		options := &client.ListOptions{Namespace: namespace, Limit: page.Limit, Continue: page.Continue}
		return list, c.APIReader.List(ctx, list, options.ApplyOptions(filters))
	})
	return pages.EachListItem(ctx, metav1.ListOptions{}, func(pod runtime.Object) error {
		visit(pod.(metav1.Object))
		return nil
	})
}

// Revision returns the resource version as a number, which orders two views of one object.
func Revision(object metav1.Object) uint64 {
	parsed, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64)
	return parsed
}

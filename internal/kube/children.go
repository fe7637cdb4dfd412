package kube

import (
	"context"
	"reflect"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// ChildMeta returns the metadata of an object that a pool owns. It inherits none of the pool's labels, or a GitOps
// tool would take it for one of its own and prune it.
func ChildMeta(gar *v1alpha1.GithubActionRunner, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace:       gar.Namespace,
		Name:            name,
		Labels:          map[string]string{v1alpha1.LabelPool: gar.Name, v1alpha1.LabelNoBackup: "true"},
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(gar, v1alpha1.GroupVersion.WithKind(v1alpha1.Kind))},
	}
}

// Claim reports whether an object is controlled by a pool of gar's name, and if so points its owner reference at gar.
// The garbage collector can miss the children of a pool that was replaced under the same name.
func Claim(gar *v1alpha1.GithubActionRunner, object metav1.Object) bool {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner == nil || owner.Kind != v1alpha1.Kind || owner.APIVersion != v1alpha1.GroupVersion.String() || owner.Name != gar.Name {
		return false
	}
	owner.UID = gar.UID
	return true
}

// GetChild reads the object that has the name of a pool's child from the API server. One that has the pool's label
// and no owner was left by a restore or by --cascade=orphan. Anyone can set a label, so its content is not to be
// trusted: GetChild deletes it, leaves object empty and answers NotFound.
func (c Client) GetChild(ctx context.Context, gar *v1alpha1.GithubActionRunner, name string, object client.Object) error {
	err := c.APIReader.Get(ctx, client.ObjectKey{Namespace: gar.Namespace, Name: name}, object)
	if err != nil || len(object.GetOwnerReferences()) > 0 || object.GetLabels()[v1alpha1.LabelPool] != gar.Name {
		return err
	}
	// The cache may not show yet that this very pool is being deleted, with its children orphaned on purpose.
	latest := &v1alpha1.GithubActionRunner{}
	err = c.APIReader.Get(ctx, client.ObjectKeyFromObject(gar), latest)
	if err != nil || latest.UID != gar.UID || latest.DeletionTimestamp != nil {
		return client.IgnoreNotFound(err)
	}
	unchanged := client.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())}
	if err := c.Delete(ctx, object, unchanged); client.IgnoreNotFound(err) != nil {
		return err
	}
	logr.FromContextOrDiscard(ctx).Info("Deleted an ownerless leftover", "name", name)
	reflect.ValueOf(object).Elem().SetZero()
	return apierrors.NewNotFound(schema.GroupResource{}, name)
}

package kube

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// ChildMeta returns the metadata of an object that a pool owns. It inherits none of the pool's labels, or a GitOps
// tool would take it for one of its own and prune it.
func ChildMeta(gar *v1alpha1.GithubActionRunner, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace:       gar.Namespace,
		Name:            name,
		Labels:          map[string]string{v1alpha1.LabelPool: gar.Name},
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

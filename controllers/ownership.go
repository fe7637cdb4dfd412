package controllers

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// ownership recognizes the pods of one pool. The zero value owns none.
type ownership struct {
	uid      types.UID
	names    runner.Names
	deleting bool
}

func ownershipOf(gar *v1alpha1.GithubActionRunner) ownership {
	return ownership{gar.UID, runner.NewNames(gar.Name, gar.UID), gar.DeletionTimestamp != nil}
}

// owns holds for a pod that the pool controls, and for one that has no controller and one of the pool's runner names,
// which hold a hash of its UID. A label proves nothing, because anyone can set it.
//
// A deleted pool owns no pod that lacks a controller, because that is all that --cascade=orphan leaves to see.
func (o ownership) owns(name string, controller types.UID) bool {
	return o.uid != "" && (controller == o.uid || controller == "" && !o.deleting && o.names.Owns(name))
}

// controllerOf returns the UID of a pod's controller, or "" if it has none.
func controllerOf(pod metav1.Object) types.UID {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		return owner.UID
	}
	return ""
}

// Package revision keeps the last proven spec of a Canary pool in a ControllerRevision.
//
// Pods are made from what it stores, which rules out a ConfigMap: many who may not run a pod may write those.
// Kubernetes' own roles let no user write a ControllerRevision, and whoever may can already choose a StatefulSet's pods.
package revision

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/podspec"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// version is the format that this release writes and reads.
const version = 1

// Revision is the part of one spec that shapes a pod or its registration. It names no scope, host or credentials.
type Revision struct {
	Version int `json:"version"`
	// Generation is the pool's at the time that the spec was proven.
	Generation int64                           `json:"generation"`
	Hash       string                          `json:"templateHash"`
	Spec       v1alpha1.GithubActionRunnerSpec `json:"spec"`
}

// Of returns the revision of a pool's spec.
func Of(gar *v1alpha1.GithubActionRunner) *Revision {
	spec := podspec.WithShapeOf(v1alpha1.GithubActionRunnerSpec{}, &gar.Spec)
	return &Revision{Version: version, Generation: gar.Generation, Hash: podspec.Hash(gar), Spec: spec}
}

// AppliedTo returns a pool's spec with the revision in place of its own shape. It returns false if that would not give
// the pods that were proven, as when the pool has since moved to a scale set.
func (r *Revision) AppliedTo(gar *v1alpha1.GithubActionRunner) (v1alpha1.GithubActionRunnerSpec, bool) {
	earlier := *gar
	earlier.Spec = podspec.WithShapeOf(gar.Spec, &r.Spec)
	return earlier.Spec, podspec.Hash(&earlier) == r.Hash
}

// Load returns the newest revision that the pool has stored. It returns nil if there is none, or if this release
// cannot read it: an older one would bring back a spec that has been replaced.
func Load(ctx context.Context, reader client.Reader, gar *v1alpha1.GithubActionRunner) (*Revision, error) {
	stored, err := listOwned(ctx, reader, gar)
	if len(stored) == 0 {
		return nil, err
	}
	newest := slices.MaxFunc(stored, func(a, b appsv1.ControllerRevision) int { return int(a.Revision - b.Revision) })
	return decode(&newest), nil
}

// Store makes a revision the only one that the pool has stored. It writes the new one before it deletes the others,
// so that a crash leaves one of them.
func Store(ctx context.Context, c kube.Client, gar *v1alpha1.GithubActionRunner, r *Revision) error {
	stored, err := listOwned(ctx, c.APIReader, gar)
	if err != nil {
		return err
	}
	data, err := json.Marshal(r)
	if err != nil {
		return fmt.Errorf("encoding the spec: %w", err)
	}
	// The prefix holds a hash of the pool's UID, so nothing that a restore has left can be in the way.
	name := runner.NewNames(gar.Name, gar.UID).Prefix() + strconv.FormatInt(r.Generation, 10)
	var inPlace bool
	var others []appsv1.ControllerRevision
	for _, object := range stored {
		switch found := decode(&object); {
		case object.Name != name:
			others = append(others, object)
		case found != nil && found.Hash == r.Hash:
			inPlace = true
		default:
			// The data of a ControllerRevision cannot be changed.
			if err := deleteAll(ctx, c, object); err != nil {
				return err
			}
		}
	}
	if !inPlace {
		err := c.Create(ctx, &appsv1.ControllerRevision{ObjectMeta: kube.ChildMeta(gar, name), Revision: r.Generation, Data: runtime.RawExtension{Raw: data}})
		if apierrors.IsAlreadyExists(err) {
			return kube.NameTaken("ControllerRevision", name)
		}
		if err != nil {
			return err
		}
	}
	return deleteAll(ctx, c, others...)
}

// Remove deletes every revision that the pool has stored.
func Remove(ctx context.Context, c kube.Client, gar *v1alpha1.GithubActionRunner) error {
	stored, err := listOwned(ctx, c.APIReader, gar)
	if err != nil {
		return err
	}
	return deleteAll(ctx, c, stored...)
}

// listOwned goes by the owner's UID, because a label may be that of an earlier pool of the same name.
func listOwned(ctx context.Context, reader client.Reader, gar *v1alpha1.GithubActionRunner) ([]appsv1.ControllerRevision, error) {
	var list appsv1.ControllerRevisionList
	err := reader.List(ctx, &list, client.InNamespace(gar.Namespace), client.MatchingLabels{v1alpha1.LabelPool: gar.Name})
	return slices.DeleteFunc(list.Items, func(object appsv1.ControllerRevision) bool { return !metav1.IsControlledBy(&object, gar) }), err
}

func decode(object *appsv1.ControllerRevision) *Revision {
	var r Revision
	if json.Unmarshal(object.Data.Raw, &r) != nil || r.Version != version {
		return nil
	}
	return &r
}

func deleteAll(ctx context.Context, c kube.Client, objects ...appsv1.ControllerRevision) error {
	for _, object := range objects {
		if err := c.Delete(ctx, &object, client.Preconditions{UID: &object.UID}); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

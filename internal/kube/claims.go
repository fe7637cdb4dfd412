package kube

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/podspec"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/volumes"
)

// selectedNode is how the scheduler tells a provisioner where to make a volume.
const selectedNode = "volume.kubernetes.io/selected-node"

// CacheClaims returns the claims of a pool's cache volumes. A label proves nothing, so a claim that the pool does not
// control is left out, unless a deleted pool of the same name did and the garbage collector has missed it.
func CacheClaims(ctx context.Context, reader client.Reader, gar *v1alpha1.GithubActionRunner) ([]corev1.PersistentVolumeClaim, error) {
	var list corev1.PersistentVolumeClaimList
	err := reader.List(ctx, &list, client.InNamespace(gar.Namespace), client.MatchingLabels{v1alpha1.LabelPool: gar.Name})
	var owned []corev1.PersistentVolumeClaim
	for _, claim := range list.Items {
		if isCacheClaim(gar, &claim) {
			owned = append(owned, claim)
		}
	}
	return owned, err
}

func isCacheClaim(gar *v1alpha1.GithubActionRunner, claim *corev1.PersistentVolumeClaim) bool {
	return claim.Labels[v1alpha1.LabelPool] == gar.Name && claim.Labels[v1alpha1.LabelCache] != "" && Claim(gar, claim.DeepCopy())
}

// ReadVolume reads a claim for the decisions.
func ReadVolume(claim *corev1.PersistentVolumeClaim) volumes.Volume {
	return volumes.Volume{
		Name: claim.Name, Revision: Revision(claim), Created: claim.CreationTimestamp.Time,
		Shape: claim.Labels[v1alpha1.LabelCache], Holder: claim.Annotations[v1alpha1.AnnotationCacheHolder],
		Bound:        claim.Status.Phase == corev1.ClaimBound || claim.Status.Phase == corev1.ClaimLost,
		Provisioning: metav1.HasAnnotation(claim.ObjectMeta, selectedNode),
		Cleared:      metav1.HasAnnotation(claim.ObjectMeta, v1alpha1.AnnotationCacheCleared),
		Deleting:     claim.DeletionTimestamp != nil,
	}
}

// NewCacheClaim returns the claim of a new cache volume.
func NewCacheClaim(gar *v1alpha1.GithubActionRunner, name, holder string) *corev1.PersistentVolumeClaim {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: ChildMeta(gar, name), Spec: podspec.CacheClaimSpec(gar)}
	claim.Labels[v1alpha1.LabelCache] = podspec.CacheHash(gar)
	claim.Annotations = map[string]string{v1alpha1.AnnotationCacheHolder: holder}
	return claim
}

// CreateVolume creates a volume that is leased to a runner from the start.
func CreateVolume(ctx context.Context, c client.Writer, gar *v1alpha1.GithubActionRunner, name, holder string) volumes.Outcome {
	const what = "create a cache volume"
	claim := NewCacheClaim(gar, name, holder)
	if err := c.Create(ctx, claim); err != nil {
		return failedClaimWrite(what, name, err)
	}
	if volume := ReadVolume(claim); isCacheClaim(gar, claim) && volume.Holder == holder {
		return volumes.Outcome{Volume: &volume}
	}
	// No list would find the claim again. If this fails, it still goes with the pool.
	_ = c.Delete(ctx, claim)
	return volumes.Outcome{Problem: problem.New(v1alpha1.ReasonCacheUnavailable,
		"Could not %s: admission changes the claim's labels, annotations or owner.", what).
		WithFix("Exempt claims with the label %s from the mutating webhook or policy that does so.", v1alpha1.LabelCache)}
}

// LeaseVolume writes a runner's name on a volume, unless the claim has changed since it was read.
func LeaseVolume(ctx context.Context, c client.Writer, namespace string, volume volumes.Volume, holder string) volumes.Outcome {
	claim := claimNamed(namespace, volume.Name)
	err := c.Patch(ctx, claim, annotationPatch(v1alpha1.AnnotationCacheHolder, holder, metav1.ObjectMeta{ResourceVersion: versionOf(volume)}))
	switch {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		return volumes.Outcome{Stale: true}
	case err != nil:
		return failedClaimWrite("lease a cache volume", volume.Name, err)
	}
	return volumes.Outcome{Volume: new(ReadVolume(claim))}
}

// DiscardVolume deletes a volume, unless the claim has changed since it was read.
func DiscardVolume(ctx context.Context, c client.Writer, namespace string, volume volumes.Volume) volumes.Outcome {
	switch err := c.Delete(ctx, claimNamed(namespace, volume.Name), client.Preconditions{ResourceVersion: new(versionOf(volume))}); {
	case apierrors.IsConflict(err):
		return volumes.Outcome{Stale: true}
	case client.IgnoreNotFound(err) != nil:
		return failedClaimWrite("delete a cache volume", volume.Name, err)
	}
	return volumes.Outcome{}
}

// ClearVolume asks the operator to delete a volume once no job uses it. It changes the claim, so a lease that was
// decided before it fails.
func ClearVolume(ctx context.Context, c client.Writer, claim *corev1.PersistentVolumeClaim) error {
	return c.Patch(ctx, claim, annotationPatch(v1alpha1.AnnotationCacheCleared, "true", metav1.ObjectMeta{UID: claim.UID}))
}

// annotationPatch sets an annotation on an object that has the UID or the resource version in required.
func annotationPatch(key, value string, required metav1.ObjectMeta) client.Patch {
	required.Annotations = map[string]string{key: value}
	data, _ := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: required}) // Metadata always encodes.
	return client.RawPatch(types.MergePatchType, data)
}

func claimNamed(namespace, name string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
}

func versionOf(volume volumes.Volume) string { return strconv.FormatUint(volume.Revision, 10) }

func failedClaimWrite(what, name string, err error) volumes.Outcome {
	failed := ClaimCallFailed(what, err)
	// The name would change the message with every try.
	failed.Message = strings.ReplaceAll(failed.Message, name, name[:strings.LastIndexByte(name, '-')+1]+"*")
	return volumes.Outcome{Problem: failed, Ambiguous: OutcomeUnknown(err)}
}

// ClaimCallFailed is CallFailed for a call about cache volumes, which is never a fault of the pool.
func ClaimCallFailed(what string, err error) *problem.Problem {
	failed := CallFailed(what, err)
	switch {
	case failed.Reason == v1alpha1.ReasonQuotaExceeded:
		failed.Fix = "Raise the ResourceQuota to spec.maxRunners claims of the size in spec.cache.volume, or lower one of the two."
	case LacksPermission(err):
		failed.Fix = "Apply this release's RBAC, which lets the operator list, create, patch and delete persistentvolumeclaims."
	case Refused(err):
		failed.Fix = "Correct spec.cache.volume, or the policy that refuses the claim."
	}
	failed.Reason = v1alpha1.ReasonCacheUnavailable
	return failed
}

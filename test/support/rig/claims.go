package rig

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// claimWatch finds a cache volume that two pods hold. It sees pods in the order of storage, and shares no code with the
// operator that it checks.
type claimWatch struct {
	// holders has the last pod of each claim, for as long as that may use it.
	holders map[string]claimHolder
	shared  []string
}

type claimHolder struct {
	name string
	uid  types.UID
	// vanished is set for a pod that left the API while it may still have been running.
	vanished bool
}

// CacheClaim returns the name of the cache volume that a runner's pod mounts, or "".
func CacheClaim(pod *corev1.Pod) string {
	for _, volume := range pod.Spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil && volume.Name == "pool-cache" && strings.Contains(claim.ClaimName, "-cache-") {
			return claim.ClaimName
		}
	}
	return ""
}

func (w *claimWatch) record(pod *corev1.Pod) {
	claim := CacheClaim(pod)
	if claim == "" {
		return
	}
	if w.holders == nil {
		w.holders = map[string]claimHolder{}
	}
	// A create that took effect twice makes two pods of one name. The second never starts, since the claim is deleted.
	holder, held := w.holders[claim]
	if held && holder.uid != pod.UID && !madeByTest(pod) && (holder.name != pod.Name || pod.Spec.NodeName != "") {
		how := "holds it"
		if holder.vanished {
			how = "was removed before it had stopped"
		}
		if found := fmt.Sprintf("pod %s/%s has volume %s, although pod %s %s", pod.Namespace, pod.Name, claim, holder.name, how); !slices.Contains(w.shared, found) {
			w.shared = append(w.shared, found)
		}
	} else if !held {
		w.holders[claim] = claimHolder{name: pod.Name, uid: pod.UID}
	}
}

func (w *claimWatch) forget(pod *corev1.Pod) {
	claim := CacheClaim(pod)
	stopped := pod.Spec.NodeName == "" || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	switch holder := w.holders[claim]; {
	case holder.uid != pod.UID:
	case stopped:
		delete(w.holders, claim)
	default:
		holder.vanished = true
		w.holders[claim] = holder
	}
}

// replace follows a gap in the watch, which hides how the pods that are missing now ended.
func (w *claimWatch) replace(all []*corev1.Pod) {
	for claim, holder := range w.holders {
		if !holder.vanished && !slices.ContainsFunc(all, func(pod *corev1.Pod) bool { return pod.UID == holder.uid }) {
			delete(w.holders, claim)
		}
	}
	for _, pod := range all {
		w.record(pod)
	}
}

// SharedVolumes describes each pod that was given a cache volume which another pod may still have been using.
func (e *Env) SharedVolumes() (found []string) {
	e.mu.Lock()
	watches := slices.Clone(e.podWatches)
	e.mu.Unlock()
	for _, w := range watches {
		w.mu.Lock()
		found = append(found, w.claims.shared...)
		w.mu.Unlock()
	}
	return found
}

// Claims returns the claims that have a pool's label, those being deleted too.
func (e *Env) Claims(ctx context.Context, pool string) ([]corev1.PersistentVolumeClaim, error) {
	key, list := e.Key(pool), corev1.PersistentVolumeClaimList{}
	err := e.Client.List(ctx, &list, client.InNamespace(key.Namespace), client.MatchingLabels{v1alpha1.LabelPool: key.Name})
	return list.Items, err
}

// AnnotateClaim sets an annotation on a claim, whose name may be namespace/name.
func (e *Env) AnnotateClaim(ctx context.Context, name, key, value string) error {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: e.Key(name).Namespace, Name: e.Key(name).Name}}
	return e.Client.Patch(ctx, claim, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, key, value)))
}

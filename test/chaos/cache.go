package main

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
)

const sharedVolume violation = "shared volume"

func (k kind) cache() *v1alpha1.Cache {
	if !k.has(cached) {
		return nil
	}
	size := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	// Volumes grow old several times in a run, so that their deletion races with leases.
	return &v1alpha1.Cache{Volume: corev1.PersistentVolumeClaimSpec{Resources: corev1.VolumeResourceRequirements{Requests: size}}, MaxAge: "45s"}
}

func cacheFaults() []fault {
	hasCache := func(k kind) bool { return k.has(cached) }
	hasOneJobCache := func(k kind) bool { return k.has(cached) && k.ephemeral() }
	force := func(node *fakenode.Node, ctx context.Context, pod *corev1.Pod) error {
		return node.DeleteWithGrace(ctx, pod, 0)
	}
	return []fault{
		{name: "a busy pod with a volume is deleted by force", inject: disrupt(force, fatal), fits: hasCache},
		{name: "the cache is cleared", inject: markVolumes(v1alpha1.AnnotationCacheCleared, "true"), fits: hasCache},
		{name: "the volumes fill up", inject: markVolumes(fakenode.AnnotationVolumeFault, fakenode.VolumeFull), fits: hasOneJobCache},
		{name: "the volumes lose their nodes", inject: markVolumes(fakenode.AnnotationVolumeFault, fakenode.VolumePinned), fits: hasOneJobCache},
	}
}

// markVolumes annotates every bound volume of a pool that is at work. The mark stays, so the operator must get rid of them.
func markVolumes(key, value string) func(context.Context, *injection) error {
	return func(ctx context.Context, in *injection) error {
		in.addLoad()
		await(ctx, hitTimeout, func() bool {
			claims, _ := in.Claims(ctx, in.pool.name)
			for _, claim := range claims {
				if claim.Status.Phase == corev1.ClaimBound && in.AnnotateClaim(ctx, claim.Name, key, value) == nil {
					in.hits++
				}
			}
			return in.hits > 0
		})
		in.waitOut(ctx)
		return nil
	}
}

// surplusVolumes finds an idle pool with more volumes than maxRunners.
func (w *world) surplusVolumes(ctx context.Context) (found []finding, err error) {
	for _, k := range w.pools {
		claims, err := w.Claims(ctx, k.name)
		if err != nil {
			return nil, err
		}
		live := 0
		for _, claim := range claims {
			if claim.DeletionTimestamp == nil {
				live++
			}
		}
		if live > k.max {
			found = append(found, finding{violation: orphan, subject: k.name, text: fmt.Sprintf("pool %s has %d volumes, and maxRunners %d", k.name, live, k.max)})
		}
	}
	return found, nil
}

func (w *world) checkLeases() {
	for _, text := range w.SharedVolumes() {
		w.found(finding{violation: sharedVolume, text: text})
	}
}

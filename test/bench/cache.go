package main

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// cachedJobs counts every write of jobs that run one after another, with a cache and without. They come far enough
// apart for each change of the status to have a write of its own, which is the worst case.
func (b *bench) cachedJobs(ctx context.Context) error {
	volume := corev1.PersistentVolumeClaimSpec{Resources: corev1.VolumeResourceRequirements{
		Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")},
	}}
	without, err := b.writesPerLoneJob(ctx, nil)
	if err != nil {
		return err
	}
	with, err := b.writesPerLoneJob(ctx, &v1alpha1.Cache{Volume: volume})
	if err != nil {
		return err
	}
	b.figures.add(scaleSet.name, "Kubernetes writes per job, with no cache", asRate, noTarget, without)
	b.figures.add(scaleSet.name, "more with a cache", asRate, 1, with-without)
	return nil
}

func (b *bench) writesPerLoneJob(ctx context.Context, cache *v1alpha1.Cache) (writes float64, err error) {
	jobs := 2 * b.runs
	err = b.runTrial(ctx, fmt.Sprint("cache ", cache != nil), layout{scaleSet, 1, 2}, func(t *trial) error {
		if err := t.EditPool(ctx, t.pools[0], func(pool *v1alpha1.GithubActionRunner) { pool.Spec.Cache = cache }); err != nil {
			return err
		}
		// The first job also makes the volume and the disruption budget, and does not count.
		for i := range 1 + jobs {
			if i == 1 {
				t.Proxy.Reset()
			}
			if err := t.serveLoneJob(ctx); err != nil {
				return err
			}
		}
		// The history is written by the clock, so its share says nothing about a cache.
		counts := t.Proxy.Counts()
		writes = float64(len(t.Proxy.Writes())-counts["create configmaps"]-counts["update configmaps"]) / float64(jobs)
		b.logf("%s: %v", t.name, counts)
		return nil
	})
	return writes, err
}

func (t *trial) serveLoneJob(ctx context.Context) error {
	job := t.holdJobs(1, t.pools[0])[0]
	if err := t.waitForPools(ctx, "to be busy", func(pool v1alpha1.GithubActionRunner) bool { return pool.Status.Busy == 1 }); err != nil {
		return err
	}
	time.Sleep(statusInterval)
	t.GitHub.ReleaseJob(job)
	if err := t.waitUntilEmpty(ctx); err != nil {
		return err
	}
	time.Sleep(statusInterval)
	return nil
}

// statusInterval is the longest that the operator holds back a change of the counts.
const statusInterval = 5 * time.Second

package controllers

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/runner"
)

const (
	// handOverTimeout outlasts the delay of a pod's mark in a burst.
	handOverTimeout  = 5 * time.Second
	handOverInterval = 20 * time.Millisecond
)

// handOver is the first step of a leader's stop. It refuses further deliveries, and lets the pools take in those that
// were accepted, since GitHub sends none again. Polled jobs are handed over with them.
type handOver struct{ *Reconciler }

// NeedLeaderElection is false so that the manager waits for Start to return before it stops the controller.
func (handOver) NeedLeaderElection() bool { return false }

// Start implements manager.Runnable.
func (h handOver) Start(ctx context.Context) error {
	<-ctx.Done()
	h.Deliveries.Close()
	if !h.Leading() {
		return nil
	}
	h.handingOver.Store(true)
	for _, p := range h.pools.all() {
		p.scheduler.Enqueue()
	}
	if err := wait.PollUntilContextTimeout(context.WithoutCancel(ctx), handOverInterval, handOverTimeout, true, h.done); err != nil {
		ctrl.Log.Info("Stopping before every pool has handed over its jobs", "reason", err.Error())
	}
	return nil
}

// done also waits for the pools that a new leader has not reconciled yet.
func (h handOver) done(ctx context.Context) (bool, error) {
	var pools v1alpha1.GithubActionRunnerList
	if err := h.kube.List(ctx, &pools, client.UnsafeDisableDeepCopy); err != nil {
		return false, err
	}
	for i := range pools.Items {
		gar := &pools.Items[i]
		if p := h.pools.get(client.ObjectKeyFromObject(gar)); gar.Spec.UsesQueue() && !unmanaged(gar) && (p == nil || !p.handedOver.Load()) {
			return false, nil
		}
	}
	return true, nil
}

// hasHandedOver is true once a queue pool has read its source, and each job that runs is named on its pod. The next
// leader finds it there, even if the delivery of its end is refused.
func (p *poolState) hasHandedOver(seen *observation) bool {
	if !seen.hasFinalizer || p.deletion.cleaningUp || wantedSource(seen) == (sourceConfig{}) {
		return true
	}
	if p.source.open == nil || seen.Demand.At.IsZero() && seen.Demand.Problem == nil {
		return false
	}
	return !slices.ContainsFunc(seen.Pods, func(pod runner.Pod) bool {
		job, reported := seen.Demand.Jobs[pod.Name]
		if !reported || !job.FinishedAt.IsZero() || pod.Phase != runner.Running {
			return false
		}
		marked, _ := jobs.OnPod(&pod)
		return !jobs.IsNamedBy(&job, marked.RunID, marked.URL)
	})
}

package controllers

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/tasks"
)

// syncPodCheck has the pod of the current spec tried in a dry run.
func (r *Reconciler) syncPodCheck(p *poolState, seen *observation) {
	spec := seen.currentSpec()
	ready := meta.FindStatusCondition(seen.gar.Status.Conditions, v1alpha1.ConditionReady)
	p.tasks.pod.Sync(p.scheduler, r.kube, r.rechecks, spec.gar, tasks.PodToCheck{
		Hash: spec.hash, Template: spec.template, Names: p.names,
		WasReady: ready != nil && ready.Status == metav1.ConditionTrue && ready.ObservedGeneration == seen.gar.Generation,
		Exists:   slices.ContainsFunc(seen.Pods, func(pod runner.Pod) bool { return pod.Hash == spec.hash }),
		Created: slices.ContainsFunc(seen.finished, func(done finishedAction) bool {
			return done.action.Type == runner.Create && done.result.Pod != nil && done.result.Pod.Hash == spec.hash
		}),
	})
}

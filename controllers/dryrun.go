package controllers

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/tasks"
)

// syncPodCheck has the pods of the current spec tried in a dry run.
func (r *Reconciler) syncPodCheck(p *poolState, seen *observation) {
	spec := seen.currentSpec()
	ready := meta.FindStatusCondition(seen.gar.Status.Conditions, v1alpha1.ConditionReady)
	wasReady := ready != nil && ready.Status == metav1.ConditionTrue && ready.ObservedGeneration == seen.gar.Generation
	created := func(fits func(runner.Pod) bool) bool {
		return slices.ContainsFunc(seen.finished, func(done finishedAction) bool {
			return done.action.Type == runner.Create && done.result.Pod != nil && fits(*done.result.Pod)
		})
	}

	isOfSpec := func(pod runner.Pod) bool { return pod.Hash == spec.hash }
	p.tasks.pod.Sync(p.scheduler, r.kube, r.rechecks, spec.gar, tasks.PodToCheck{
		Hash: spec.hash, Template: spec.template, Names: p.names,
		WasReady: wasReady, Exists: slices.ContainsFunc(seen.Pods, isOfSpec), Created: created(isOfSpec),
	})

	if spec.fallbackHash == "" {
		p.tasks.fallbackPod = tasks.PodCheck{}
		return
	}
	isFallback := func(pod runner.Pod) bool { return isOfSpec(pod) && pod.Fallback == spec.fallbackHash }
	p.tasks.fallbackPod.Sync(p.scheduler, r.kube, r.rechecks, spec.gar, tasks.PodToCheck{
		Hash: spec.hash + spec.fallbackHash, Template: spec.fallbackTemplate, Names: p.names, IsFallback: true,
		WasReady: wasReady, Exists: slices.ContainsFunc(seen.Pods, isFallback), Created: created(isFallback),
	})
}

// fallbackWarning says that the API server refuses the fallback pod alone. That is no fault until the pool needs one.
func (t *poolTasks) fallbackWarning() *problem.Problem {
	refused, _ := t.fallbackPod.Problems()
	ofTemplate, _ := t.pod.Problems()
	if templatePasses := ofTemplate == nil && !t.pod.Awaited(); refused == nil || !templatePasses {
		return nil
	}
	return problem.New(v1alpha1.ReasonSpecWarning, "The pool would be unable to fall back. %s", refused.Message).
		WithFix("Correct spec.fallback, or the policy that refuses it.")
}

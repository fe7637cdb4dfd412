package main

import (
	"context"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
)

func nodeFaults() []fault {
	fallsBack := func(k kind) bool { return k.has(hasFallback) && k.ephemeral() }
	return []fault{
		{name: "no node fits the first choice", inject: loseFirstChoice, fits: fallsBack, short: true},
		{name: "no node fits a set that yields", inject: loseAllNodes, fits: func(k kind) bool { return k.has(yields) }, short: true},
	}
}

// firstChoice returns the node label that a pool asks for, or what the node has instead while the pool has lost it.
func (k kind) firstChoice(available bool) map[string]string {
	return map[string]string{"chaos.example/" + k.name: strconv.FormatBool(available)}
}

// place adds the fields that decide what a pool does without nodes.
func (k kind) place(spec *v1alpha1.GithubActionRunnerSpec) {
	if k.has(hasFallback) {
		spec.PodTemplateSpec.Spec.NodeSelector = k.firstChoice(true)
		spec.Fallback = &v1alpha1.Fallback{After: "1s", NodeSelector: map[string]string{}}
	}
	if k.has(yields) {
		spec.Scaling.YieldAfter = "3s"
	}
}

// loseFirstChoice lasts until the pool runs a pod on its fallback, and then has it return.
func loseFirstChoice(ctx context.Context, in *injection) error {
	in.Node.AddLabels(in.pool.firstChoice(false))
	in.waitOut(ctx)
	if in.expect(ctx, "fall back", func() bool {
		return in.hasPlacement(ctx, v1alpha1.PlacementFallback) && slices.ContainsFunc(in.livePods(ctx, in.pool.name), runsOnFallback)
	}) {
		in.hits++
	}
	in.Node.AddLabels(in.pool.firstChoice(true))
	in.expectReturn(ctx)
	return nil
}

// loseAllNodes lasts until GitHub has heard that the set yields, and then has it reopen.
func loseAllNodes(ctx context.Context, in *injection) error {
	// A new leader asks for no jobs at first, so the capacity alone would not show a yield.
	yielding := func(want bool) func() bool {
		return func() bool {
			set, exists := in.GitHub.ScaleSet(in.pool.name)
			return exists && (set.Capacity < in.pool.max) == want &&
				in.shows(ctx, func(pool *v1alpha1.GithubActionRunner) bool { return pool.Status.Hints.Known().Yielding == want })
		}
	}
	in.Node.SetFault(in.pool.name, fakenode.Fault{Unschedulable: fakenode.NoCPU})
	in.waitOut(ctx)
	if in.expect(ctx, "yield", yielding(true)) {
		in.hits++
	}
	in.Node.SetFault(in.pool.name, fakenode.Fault{})
	in.expect(ctx, "reopen", yielding(false))
	if in.pool.has(hasFallback) {
		in.expectReturn(ctx)
	}
	return nil
}

func (in *injection) expectReturn(ctx context.Context) {
	// A pool that is full while jobs wait does not probe, and one of a single runner is seldom anything else.
	if in.pool.max == 1 {
		in.paused.Store(in.pool.name, true)
		defer in.paused.Delete(in.pool.name)
	}
	in.expect(ctx, "return to its first choice", func() bool {
		pods, err := in.Pods(ctx, in.pool.name)
		return err == nil && !slices.ContainsFunc(pods, runsOnFallback) && in.hasPlacement(ctx, v1alpha1.PlacementFirstChoice)
	})
}

func (in *injection) hasPlacement(ctx context.Context, want v1alpha1.Placement) bool {
	return in.shows(ctx, func(pool *v1alpha1.GithubActionRunner) bool { return pool.Status.Placement == want })
}

// runsOnFallback leaves out a pod that is being deleted, because one on a dead node never goes.
func runsOnFallback(pod *corev1.Pod) bool {
	return pod.Labels[v1alpha1.LabelFallback] != "" && pod.Spec.NodeName != "" && pod.DeletionTimestamp == nil
}

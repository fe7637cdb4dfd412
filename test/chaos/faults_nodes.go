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

// loseFirstChoice lasts until the pool has a pod on its fallback.
func loseFirstChoice(ctx context.Context, in *injection) error {
	in.Node.AddLabels(in.pool.firstChoice(false))
	defer in.Node.AddLabels(in.pool.firstChoice(true))
	in.hold(ctx, func() int {
		return len(slices.DeleteFunc(in.livePods(ctx, in.pool.name), func(pod *corev1.Pod) bool { return pod.Labels[v1alpha1.LabelFallback] == "" }))
	})
	return nil
}

// loseAllNodes lasts until GitHub has heard that the set yields.
func loseAllNodes(ctx context.Context, in *injection) error {
	in.Node.SetFault(in.pool.name, fakenode.Fault{Unschedulable: fakenode.NoCPU})
	defer in.Node.SetFault(in.pool.name, fakenode.Fault{})
	in.hold(ctx, func() int {
		if set, exists := in.GitHub.ScaleSet(in.pool.name); exists {
			return in.pool.max - set.Capacity
		}
		return 0
	})
	return nil
}

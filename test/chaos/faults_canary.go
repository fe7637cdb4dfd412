package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

// absentImage cannot be pulled.
const absentImage = "ghcr.io/actions/actions-runner:absent"

func canaryFaults() []fault {
	fits := func(k kind) bool { return k.has(canary) && k.ephemeral() }
	return []fault{{name: "a Canary pool gets a missing image tag, then a crashing command", inject: applyBadSpecs, fits: fits, short: true}}
}

// badSpecs are the ways to spoil a template, each with the cause that the pool must then give.
var badSpecs = []struct {
	cause v1alpha1.Reason
	spoil func(runner *corev1.Container)
}{
	{v1alpha1.ReasonImagePullFailed, func(runner *corev1.Container) { runner.Image = absentImage }},
	{v1alpha1.ReasonStartsFailing, func(runner *corev1.Container) { runner.Command = []string{"/opt/absent/run.sh"} }},
}

// applyBadSpecs leaves each bad spec in place until its canary has failed, and a job has run in a pod made since. It then
// applies a good spec that is new too, which the pool must prove.
func applyBadSpecs(ctx context.Context, in *injection) error {
	in.Node.SetUnpullable(absentImage)
	setTemplate := func(template *v1alpha1.PodTemplate) error {
		return retry(ctx, func() error {
			return in.EditPool(ctx, in.pool.name, func(stored *v1alpha1.GithubActionRunner) { stored.Spec.PodTemplateSpec = template })
		})
	}
	in.expect(ctx, "store its proven spec", func() bool { return in.hasRevision(ctx) })

	for _, bad := range badSpecs {
		template := in.pool.template()
		bad.spoil(&template.Spec.Containers[0])
		if err := setTemplate(template); err != nil {
			return err
		}
		if in.expect(ctx, "fail its canary with "+string(bad.cause), func() bool { return in.stallsFor(ctx, bad.cause) }) {
			in.hits++
		}
		failedAt := time.Now()
		in.addLoad()
		in.expect(ctx, "serve a job under the bad spec", func() bool {
			return slices.ContainsFunc(in.Node.Records(), func(r fakenode.Record) bool {
				return r.Pool == in.pool.name && r.FirstSeen.After(failedAt) && r.Jobs > 0
			})
		})
	}

	good := in.pool.template()
	good.Metadata.Annotations = map[string]string{"edition": fmt.Sprint(in.random.Uint32())}
	if err := setTemplate(good); err != nil {
		return err
	}
	in.expect(ctx, "prove a good spec", func() bool { return in.shows(ctx, isReady) })
	return nil
}

func (in *injection) hasRevision(ctx context.Context) bool {
	var list appsv1.ControllerRevisionList
	err := in.Client.List(ctx, &list, client.InNamespace(in.Namespace), client.MatchingLabels{v1alpha1.LabelPool: in.pool.name})
	return err == nil && len(list.Items) > 0
}

// stallsFor reports whether the pool says that its canary has failed, and gives this cause.
func (in *injection) stallsFor(ctx context.Context, cause v1alpha1.Reason) bool {
	return in.shows(ctx, func(pool *v1alpha1.GithubActionRunner) bool {
		stalled := rig.Condition(pool, v1alpha1.ConditionStalled)
		return stalled.Reason == string(v1alpha1.ReasonCanaryFailed) && strings.Contains(stalled.Message, string(cause))
	})
}

func isReady(pool *v1alpha1.GithubActionRunner) bool {
	ready := rig.Condition(pool, v1alpha1.ConditionReady)
	return ready.Status == metav1.ConditionTrue && ready.ObservedGeneration == pool.Generation
}

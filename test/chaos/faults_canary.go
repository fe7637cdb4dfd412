package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

// absentImage cannot be pulled.
const absentImage = "ghcr.io/actions/actions-runner:absent"

func canaryFaults() []fault {
	fits := func(k kind) bool { return k.has(canary) && k.ephemeral() }
	missingTag := func(pod *v1alpha1.PodTemplate) { pod.Spec.Containers[0].Image = absentImage }
	crashing := func(pod *v1alpha1.PodTemplate) { pod.Spec.Containers[0].Command = []string{"/opt/absent/run.sh"} }
	return []fault{
		{name: "a Canary pool gets a missing image tag", inject: applyBadSpec(missingTag), fits: fits, short: true},
		{name: "a Canary pool gets a crashing command", inject: applyBadSpec(crashing), fits: fits},
	}
}

// applyBadSpec leaves a bad spec in place until its canary has failed and a job has run in a pod made since. It then
// applies a good spec that is new too.
func applyBadSpec(spoil func(*v1alpha1.PodTemplate)) func(context.Context, *injection) error {
	return func(ctx context.Context, in *injection) error {
		in.Node.SetUnpullable(absentImage)
		setTemplate := func(template *v1alpha1.PodTemplate) error {
			return retry(ctx, func() error {
				return in.EditPool(ctx, in.pool.name, func(stored *v1alpha1.GithubActionRunner) { stored.Spec.PodTemplateSpec = template })
			})
		}
		in.expect(ctx, "store its proven spec", func() bool { return in.hasRevision(ctx) })

		bad := in.pool.template()
		spoil(bad)
		if err := setTemplate(bad); err != nil {
			return err
		}
		in.hits++
		in.expect(ctx, "say that its canary failed", func() bool {
			return in.conditionReason(ctx, v1alpha1.ConditionStalled) == v1alpha1.ReasonCanaryFailed
		})
		failedAt := time.Now()
		in.addLoad()
		in.expect(ctx, "serve a job under the bad spec", func() bool {
			return slices.ContainsFunc(in.Node.Records(), func(r fakenode.Record) bool {
				return r.Pool == in.pool.name && r.FirstSeen.After(failedAt) && r.Jobs > 0
			})
		})

		good := in.pool.template()
		good.Metadata.Annotations = map[string]string{"edition": fmt.Sprint(in.random.Uint32())}
		return setTemplate(good)
	}
}

// expect reports a pool that does not do something, although the other faults leave it time enough.
func (in *injection) expect(ctx context.Context, what string, done func() bool) {
	if !await(ctx, longWait, done) && ctx.Err() == nil {
		name := in.pool.name
		in.found(finding{violation: stuck, subject: name, text: fmt.Sprintf("pool %s did not %s\n%s", name, what, in.describePool(ctx, name))})
	}
}

func (in *injection) hasRevision(ctx context.Context) bool {
	var list appsv1.ControllerRevisionList
	err := in.Client.List(ctx, &list, client.InNamespace(in.Namespace), client.MatchingLabels{v1alpha1.LabelPool: in.pool.name})
	return err == nil && len(list.Items) > 0
}

func (in *injection) conditionReason(ctx context.Context, conditionType string) v1alpha1.Reason {
	stored, err := in.Pool(ctx, in.pool.name)
	if err != nil {
		return ""
	}
	return v1alpha1.Reason(rig.Condition(stored, conditionType).Reason)
}

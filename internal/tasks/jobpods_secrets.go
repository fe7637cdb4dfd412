package tasks

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/internal/kube"
)

// FinishedAction is the pod of a container action that has ended, while its runner goes on.
type FinishedAction struct {
	Pod       string
	Runner    client.ObjectKey
	RunnerUID types.UID
}

// ActionSecrets makes a runner's pod the owner of its finished container actions' Secrets. The hooks keep such a Secret
// to the end of the job, but its Job expires after five minutes, and nothing would lead JobPods to it then.
type ActionSecrets struct {
	task  check[FinishedAction]
	owned map[FinishedAction]bool
}

// Sync takes one action at a time, and retries until its pod is gone.
func (a *ActionSecrets) Sync(s *Scheduler, c kube.Client, finished []FinishedAction) {
	if len(finished) == 0 {
		a.owned = nil
		return
	}
	if a.owned == nil {
		a.owned = map[FinishedAction]bool{}
	}
	if last := a.task.latest(); last != nil && last.problem == nil {
		a.owned[last.input] = true
	}
	maps.DeleteFunc(a.owned, func(action FinishedAction, _ bool) bool { return !slices.Contains(finished, action) })
	if i := slices.IndexFunc(finished, func(action FinishedAction) bool { return !a.owned[action] }); i >= 0 {
		action := finished[i]
		a.task.once(s, action, noValue(func(ctx context.Context) error { return ownSecrets(ctx, c, action) }))
	}
}

func ownSecrets(ctx context.Context, c kube.Client, action FinishedAction) error {
	pod := &corev1.Pod{}
	if err := c.APIReader.Get(ctx, client.ObjectKey{Namespace: action.Runner.Namespace, Name: action.Pod}, pod); err != nil {
		return client.IgnoreNotFound(err)
	}
	return eachHookSecret(ctx, c, action.Runner, &pod.Spec, func(secret *corev1.Secret) error {
		if len(secret.OwnerReferences) > 0 {
			return nil
		}
		secret.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: action.Runner.Name, UID: action.RunnerUID}}
		return c.Update(ctx, secret)
	})
}

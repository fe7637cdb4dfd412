package controllers

import (
	"context"
	"errors"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand/scaleset"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/podspec"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// createPod creates a pod that mounts a claim as its cache, if it has one.
func (e *executor) createPod(ctx context.Context, action runner.Action, claim string) runner.Result {
	name, pod := action.Runner, e.podFor(action)
	podspec.UseCacheVolume(pod, claim)
	err := kube.CreatePod(ctx, e.kube, e.specOf(action.Variant.Hash).gar, pod)
	switch {
	case err == nil:
		return e.result(pod, nil, "")
	case apierrors.IsAlreadyExists(err):
		// An earlier try got no answer, but was applied.
		found := e.confirm(ctx, name)
		found.Ambiguous = true
		return found
	default:
		return runner.Result{Problem: withoutRunnerName(kube.PodNotCreated("create a runner's pod", e.specOf(action.Variant.Hash).gar, err), name), Ambiguous: kube.OutcomeUnknown(err)}
	}
}

// withoutRunnerName takes a runner's name out of a message, which would otherwise change with every try.
func withoutRunnerName(p *problem.Problem, name string) *problem.Problem {
	plain := *p
	plain.Message = strings.ReplaceAll(p.Message, name, name[:strings.LastIndex(name, "-")+1]+"*")
	return &plain
}

// register gives a gated pod its JIT config. The pod came first, so a refused one costs no registration, and a crash
// at any point here leaves a gated pod that is simply registered again.
func (e *executor) register(ctx context.Context, pod runner.Pod) runner.Result {
	jit, err := e.generateJIT(ctx, pod)
	if errors.Is(err, scaleset.ErrClosed) {
		// The source is being replaced, which is no fault. The pod stays gated, and the next source registers it.
		return runner.Result{}
	}
	if err != nil {
		return gitHubFailed(err, pod.Name)
	}
	if failed := e.storeJIT(ctx, pod, jit); failed != nil {
		return runner.Result{RunnerID: jit.RunnerID, Problem: withoutRunnerName(failed, pod.Name)}
	}

	var patch podPatch
	patch.Metadata.Annotations = map[string]*string{v1alpha1.AnnotationRunnerID: new(strconv.FormatInt(jit.RunnerID, 10))}
	// For a pod with no managed fields, the API server tracks none in this write or in any later one. That tracking
	// is about a third of its work in a burst.
	patch.Metadata.ManagedFields = []struct{}{{}}
	if pod.GateLost {
		patch.Metadata.Annotations[v1alpha1.AnnotationGateLost] = new(v1alpha1.GateLostVersion)
	} else {
		patch.Spec.Gates = []gatePatch{{Directive: "delete", Name: v1alpha1.SchedulingGate}}
	}
	patched, err := patchPod(ctx, e.kube, e.gar.Namespace, pod, patch)
	result := e.result(patched, err, "lift the scheduling gate of a runner's pod")
	result.RunnerID = jit.RunnerID
	return result
}

func (e *executor) generateJIT(ctx context.Context, pod runner.Pod) (github.JIT, error) {
	defer e.callingGitHub()()
	return e.registrarOf(e.specOf(pod.Hash)).GenerateJIT(ctx, pod.Name)
}

// storeJIT puts the config in a Secret that the pod owns, so that it goes with the pod whatever becomes of us.
func (e *executor) storeJIT(ctx context.Context, pod runner.Pod, jit github.JIT) *problem.Problem {
	secret := &corev1.Secret{ObjectMeta: kube.ChildMeta(e.gar, pod.Name), Data: map[string][]byte{v1alpha1.KeyJITConfig: []byte(jit.Config)}}
	secret.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID, Controller: new(true)}}
	err := e.kube.Create(ctx, secret)
	if apierrors.IsAlreadyExists(err) {
		found := &corev1.Secret{}
		if err = e.kube.APIReader.Get(ctx, client.ObjectKeyFromObject(secret), found); err == nil {
			if !metav1.IsControlledBy(found, &metav1.ObjectMeta{UID: pod.UID}) {
				return kube.NameTaken(kube.Secret, secret.Name)
			}
			found.Data = secret.Data
			err = e.kube.Update(ctx, found)
		}
	}
	if err != nil {
		return kube.SecretNotStored("store a runner's JIT config in a Secret", err, jit.Config)
	}
	return nil
}

package controllers

import (
	"context"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

func (e *executor) deregister(ctx context.Context, action runner.Action) runner.Result {
	defer e.callingGitHub()()
	answer, err := e.removeRunner(ctx, action)
	if err != nil {
		return gitHubFailed(err, action.Runner)
	}
	return runner.Result{Answer: answer}
}

func gitHubFailed(err error, name string) runner.Result {
	return runner.Result{Problem: withoutRunnerName(problem.From(err, v1alpha1.ReasonGitHubUnreachable), name)}
}

// removeRunner never infers from a DELETE that the runner existed: GitHub answers 204 for an unknown id too.
func (e *executor) removeRunner(ctx context.Context, action runner.Action) (runner.Answer, error) {
	remove := func(from registrar, id int64, ifAgreed runner.Answer) (runner.Answer, error) {
		answer, err := from.RemoveRunner(ctx, id)
		if answer == github.StillBusy {
			return runner.AnswerBusy, err
		}
		return ifAgreed, err
	}
	if action.HasFixedID() {
		from := registrar(e.rest)
		if spec := e.specOf(action.Pod.Hash); spec.hash == action.Pod.Hash {
			from = e.registrarOf(spec)
		}
		return remove(from, action.RunnerID, runner.AnswerRemoved)
	}

	current, found, err := e.rest.FindRunner(ctx, action.Runner)
	switch {
	case err != nil || !found && action.RunnerID == 0:
		return runner.AnswerNotFound, err
	case !found:
		// A lookup can miss a runner, and GitHub would then refuse.
		return remove(e.rest, action.RunnerID, runner.AnswerNotFound)
	}
	answer, err := remove(e.rest, current.ID, runner.AnswerRemoved)
	if err != nil || answer == runner.AnswerBusy || action.Pod.Phase != runner.Running {
		return answer, err
	}
	// The pod may have registered again between the two calls.
	next, found, err := e.rest.FindRunner(ctx, action.Runner)
	if found && next.ID != current.ID {
		return runner.AnswerReplaced, err
	}
	return answer, err
}

// cordon annotates the pod first, so that the next operator knows of labels that it cannot restore.
func (e *executor) cordon(ctx context.Context, action runner.Action) runner.Result {
	result := e.annotateCordon(ctx, action.Pod, new(v1alpha1.CordonVersion))
	if result.Pod == nil {
		return result
	}
	defer e.callingGitHub()()
	if err := e.rest.RemoveCustomLabels(ctx, action.RunnerID); err != nil {
		return gitHubFailed(err, action.Runner)
	}
	return result
}

func (e *executor) uncordon(ctx context.Context, action runner.Action) runner.Result {
	done := e.callingGitHub()
	err := e.rest.AddLabels(ctx, action.RunnerID, action.Labels)
	if done(); err != nil {
		return gitHubFailed(err, action.Runner)
	}
	return e.annotateCordon(ctx, action.Pod, nil)
}

func (e *executor) annotateCordon(ctx context.Context, target runner.Pod, value *string) runner.Result {
	var patch podPatch
	patch.Metadata.Annotations = map[string]*string{v1alpha1.AnnotationCordoned: value}
	pod, err := patchPod(ctx, e.kube, e.gar.Namespace, target, patch)
	return e.result(pod, err, "annotate a runner's pod")
}

func (e *executor) delete(ctx context.Context, action runner.Action) runner.Result {
	only := client.Preconditions{UID: &action.Pod.UID}
	if action.IfUnchanged {
		only.ResourceVersion = new(strconv.FormatUint(action.Pod.Revision, 10))
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: e.gar.Namespace, Name: action.Runner}}
	err := e.kube.Delete(ctx, pod, only, client.GracePeriodSeconds(action.Grace.Seconds()))
	switch {
	case err == nil || apierrors.IsNotFound(err):
		// The informer will show the pod gone.
		return runner.Result{}
	case apierrors.IsConflict(err) && action.IfUnchanged:
		latest := e.confirm(ctx, action.Runner)
		if latest.Changed = true; latest.Pod == nil || latest.Pod.Revision != action.Pod.Revision {
			return latest
		}
	}
	return e.result(nil, err, "delete a runner's pod")
}

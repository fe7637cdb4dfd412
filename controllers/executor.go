package controllers

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/tasks"
)

// executor carries out the actions of one plan in the background. Its fields never change.
type executor struct {
	kube kube.Client
	gar  *v1alpha1.GithubActionRunner
	spec *parsedSpec
	// candidate is nil unless the pool has one.
	candidate *parsedSpec
	pool      ownership
	// scaleSet is nil unless the pool holds one. rest can find and remove any runner of the scope.
	scaleSet registrar
	rest     restRegistrar

	leading     func() bool
	scheduler   *tasks.Scheduler
	kubeActions *kubeActions
	finished    *finishedActions
}

// registrar registers and deregisters runners at GitHub, through the REST API or through a scale set.
type registrar interface {
	GenerateJIT(ctx context.Context, name string) (github.JIT, error)
	RemoveRunner(ctx context.Context, id int64) (github.Deregistration, error)
}

type restRegistrar struct {
	*github.Client
	labels []string
	group  string
}

func (r restRegistrar) GenerateJIT(ctx context.Context, name string) (github.JIT, error) {
	return r.Client.GenerateJIT(ctx, name, r.labels, r.group)
}

func (r *Reconciler) newExecutor(p *poolState, seen *observation) *executor {
	e := &executor{
		kube: r.kube, gar: seen.gar, spec: &seen.spec, candidate: seen.candidate, pool: p.ownership, rest: restRegistrar{Client: seen.client},
		leading: r.Leading, scheduler: p.scheduler, kubeActions: &r.kubeActions, finished: &p.finished,
	}
	if set := p.source.scaleSet(); set != nil && p.source.config.client == seen.client {
		e.scaleSet = set
	}
	return e
}

// registrarOf returns what serves the runners of a spec.
func (e *executor) registrarOf(spec *parsedSpec) registrar {
	if e.scaleSet != nil {
		return e.scaleSet
	}
	return restRegistrar{e.rest.Client, spec.labels, spec.gar.Spec.RunnerGroup}
}

// start runs an action in the background. The next reconcile reads its result.
func (e *executor) start(action runner.Action) {
	e.kubeActions.begin(e.scheduler.Now())
	e.scheduler.Go(func(ctx context.Context) {
		result := e.run(ctx, action)
		e.kubeActions.end()
		if e.scheduler.Context.Err() == nil {
			logAction(logr.FromContextOrDiscard(ctx), action, result)
		}
		e.finished.add(finishedAction{action, result, e.scheduler.Now()})
	})
}

func (e *executor) run(ctx context.Context, action runner.Action) runner.Result {
	// The process may have been frozen since the reconcile began.
	if !e.leading() {
		return runner.Result{Problem: problem.New(v1alpha1.ReasonWriteFailed, "This replica of the operator could not renew its lease, so it has stopped acting.")}
	}
	switch action.Type {
	case runner.Create:
		return e.create(kube.ForStart(ctx), action)
	case runner.Register:
		return e.register(kube.ForStart(ctx), action.Pod)
	case runner.Mark:
		return e.mark(ctx, action)
	case runner.Cordon:
		return e.cordon(ctx, action)
	case runner.Uncordon:
		return e.uncordon(ctx, action)
	case runner.Deregister:
		return e.deregister(ctx, action)
	case runner.Delete:
		return e.delete(ctx, action)
	case runner.Adopt:
		return e.adopt(ctx, action.Pod)
	case runner.Confirm:
		return e.confirm(ctx, action.Runner)
	default:
		return runner.Result{Problem: problem.New(v1alpha1.ReasonWriteFailed, "The executor does not implement the action %s.", action.Type)}
	}
}

// callingGitHub leaves an action out of kubeActions until the returned function is called. A call to GitHub that
// hangs is no load on the API server, and must not slow other pools.
func (e *executor) callingGitHub() (done func()) {
	e.kubeActions.end()
	return func() { e.kubeActions.begin(e.scheduler.Now()) }
}

// confirm reads a pod from the API server.
func (e *executor) confirm(ctx context.Context, name string) runner.Result {
	pod := &corev1.Pod{}
	err := e.kube.APIReader.Get(ctx, client.ObjectKey{Namespace: e.gar.Namespace, Name: name}, pod)
	return e.result(pod, err, "read a runner's pod")
}

// result describes the answer to a call about one pod.
func (e *executor) result(pod *corev1.Pod, err error, what string) runner.Result {
	switch {
	case apierrors.IsNotFound(err):
		return runner.Result{Gone: true}
	case err != nil:
		return runner.Result{Problem: kube.CallFailed(what, err), Ambiguous: kube.OutcomeUnknown(err)}
	case !e.pool.owns(pod.Name, controllerOf(pod)):
		return runner.Result{NotOwned: true}
	}
	read := readIndexedPod(pod).Pod
	e.specOf(read.Hash).setPodTraits(&read)
	return runner.Result{Pod: &read}
}

// logAction writes one line for an action.
func logAction(log logr.Logger, action runner.Action, result runner.Result) {
	if action.Type == runner.Confirm && result.Problem == nil {
		log = log.V(1)
	}
	fields := append([]any{"runner", action.Runner}, leaseFields(action, result)...)
	switch {
	case result.Problem != nil:
		fields = append(fields, "failed", result.Problem.Error())
	case action.Type == runner.Deregister:
		fields = append(fields, "answer", result.Answer)
	case action.Type == runner.Mark:
		fields = append(fields, "busy", action.Busy)
	}
	if action.Reason != "" {
		fields = append(fields, "why", action.Reason)
	}
	log.Info(string(action.Type), append(fields, "rule", action.Rule)...)
}

type finishedAction struct {
	action  runner.Action
	result  runner.Result
	endedAt time.Time
}

// finishedActions passes results from the executor's goroutines to the pool's next reconcile.
type finishedActions struct {
	mu   sync.Mutex
	list []finishedAction
}

func (f *finishedActions) add(done finishedAction) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.list = append(f.list, done)
}

func (f *finishedActions) take() []finishedAction {
	f.mu.Lock()
	defer f.mu.Unlock()
	list := f.list
	f.list = nil
	return list
}

// podPatch is a strategic merge patch. A nil label or annotation is removed.
type podPatch struct {
	Metadata struct {
		// UID makes the patch fail on another pod of the same name.
		UID            types.UID               `json:"uid"`
		Labels         map[string]*string      `json:"labels,omitempty"`
		Annotations    map[string]*string      `json:"annotations,omitempty"`
		Owners         []metav1.OwnerReference `json:"ownerReferences,omitempty"`
		DropFinalizers []string                `json:"$deleteFromPrimitiveList/finalizers,omitempty"`
		// ManagedFields clears them if it has one entry.
		ManagedFields []struct{} `json:"managedFields,omitempty"`
	} `json:"metadata"`
	Spec struct {
		Gates []gatePatch `json:"schedulingGates,omitempty"`
	} `json:"spec,omitzero"`
}

type gatePatch struct {
	Directive string `json:"$patch"`
	Name      string `json:"name"`
}

func patchPod(ctx context.Context, c kube.Client, namespace string, target runner.Pod, patch podPatch) (*corev1.Pod, error) {
	patch.Metadata.UID = target.UID
	data, err := json.Marshal(patch)
	if err != nil {
		return nil, fmt.Errorf("encoding the patch: %w", err)
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: target.Name}}
	return pod, c.Patch(ctx, pod, client.RawPatch(types.StrategicMergePatchType, data))
}

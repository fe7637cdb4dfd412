package controllers

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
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
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/tasks"
)

// maxKubeActions is how many actions in flight keep an API server busy. More would only queue there and time out. It
// is higher than one pool can reach alone.
const maxKubeActions = 128

// executor carries out the actions of one plan in the background. Its fields never change.
type executor struct {
	kube kube.Client
	gar  *v1alpha1.GithubActionRunner
	spec *parsedSpec
	// registrar serves the runners of the current spec. rest can find and remove any runner of the scope.
	registrar, rest registrar

	scheduler   *tasks.Scheduler
	kubeActions *atomic.Int32
	finished    *finishedActions
}

// registrar registers and deregisters runners at GitHub, through the REST API or through a scale set.
type registrar interface {
	GenerateJIT(ctx context.Context, name string) (github.JIT, error)
	FindRunner(ctx context.Context, name string) (github.Runner, bool, error)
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
	rest := restRegistrar{seen.client, seen.spec.labels, seen.gar.Spec.RunnerGroup}
	e := &executor{
		kube: r.kube, gar: seen.gar, spec: &seen.spec, registrar: rest, rest: rest,
		scheduler: p.scheduler, kubeActions: &r.kubeActions, finished: &p.finished,
	}
	if set := p.source.scaleSet(); set != nil && p.source.config.client == seen.client {
		e.registrar = set
	}
	return e
}

// start runs an action in the background. The next reconcile reads its outcome.
func (e *executor) start(action pool.Action) {
	e.kubeActions.Add(1)
	e.scheduler.Go(func(ctx context.Context) {
		outcome := e.run(ctx, action)
		e.kubeActions.Add(-1)
		if e.scheduler.Context.Err() == nil {
			logAction(logr.FromContextOrDiscard(ctx), action, outcome)
		}
		e.finished.add(finishedAction{action, outcome, e.scheduler.Now()})
	})
}

func (e *executor) run(ctx context.Context, action pool.Action) pool.Outcome {
	switch action.Verb {
	case pool.Create:
		return e.create(ctx, action.Runner)
	case pool.Register:
		return e.register(ctx, action.Pod)
	case pool.Mark:
		return e.mark(ctx, action)
	case pool.Deregister:
		return e.deregister(ctx, action)
	case pool.Delete:
		return e.delete(ctx, action)
	case pool.Adopt:
		return e.adopt(ctx, action.Pod)
	default:
		return e.confirm(ctx, action.Runner)
	}
}

// callingGitHub leaves an action out of kubeActions until the returned function is called. A call to GitHub that
// hangs is no load on the API server, and must not slow other pools.
func (e *executor) callingGitHub() (done func()) {
	e.kubeActions.Add(-1)
	return func() { e.kubeActions.Add(1) }
}

// confirm reads a pod from the API server.
func (e *executor) confirm(ctx context.Context, name string) pool.Outcome {
	pod := &corev1.Pod{}
	err := e.kube.APIReader.Get(ctx, client.ObjectKey{Namespace: e.gar.Namespace, Name: name}, pod)
	return e.outcome(pod, err, "read a runner's pod")
}

// outcome describes the answer to a call about one pod.
func (e *executor) outcome(pod *corev1.Pod, err error, what string) pool.Outcome {
	switch {
	case apierrors.IsNotFound(err):
		return pool.Outcome{Gone: true}
	case err != nil:
		return pool.Outcome{Problem: kube.CallFailed(what, err), Unsure: kube.OutcomeUnknown(err)}
	case !metav1.IsControlledBy(pod, e.gar):
		return pool.Outcome{Foreign: true}
	}
	facts := podFacts(pod)
	e.spec.complete(&facts)
	return pool.Outcome{Pod: &facts}
}

var deregistrationAnswers = map[github.Deregistration]string{
	github.Removed: "removed", github.AlreadyGone: "already gone", github.StillBusy: "refused: busy",
}

// logAction writes one line for an action.
func logAction(log logr.Logger, action pool.Action, outcome pool.Outcome) {
	if action.Verb == pool.Confirm && outcome.Problem == nil {
		log = log.V(1)
	}
	fields := []any{"runner", action.Runner}
	switch {
	case outcome.Problem != nil:
		fields = append(fields, "failed", outcome.Problem.Error())
	case action.Verb == pool.Deregister:
		fields = append(fields, "answer", deregistrationAnswers[outcome.Deregistration])
	case action.Verb == pool.Mark:
		fields = append(fields, "busy", action.Busy)
	}
	if action.Motive != "" {
		fields = append(fields, "why", action.Motive)
	}
	log.Info(strings.ToUpper(string(action.Verb[:1]))+string(action.Verb[1:]), fields...)
}

type finishedAction struct {
	action  pool.Action
	outcome pool.Outcome
	endedAt time.Time
}

// finishedActions passes outcomes from the executor's goroutines to the pool's next reconcile.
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
		UID            types.UID          `json:"uid"`
		Labels         map[string]*string `json:"labels,omitempty"`
		Annotations    map[string]*string `json:"annotations,omitempty"`
		DropFinalizers []string           `json:"$deleteFromPrimitiveList/finalizers,omitempty"`
	} `json:"metadata"`
	Spec struct {
		Gates []gatePatch `json:"schedulingGates,omitempty"`
	} `json:"spec,omitzero"`
}

type gatePatch struct {
	Directive string `json:"$patch"`
	Name      string `json:"name"`
}

func patchPod(ctx context.Context, c kube.Client, namespace string, target pool.Pod, patch podPatch) (*corev1.Pod, error) {
	patch.Metadata.UID = target.UID
	data, err := json.Marshal(patch)
	if err != nil {
		return nil, fmt.Errorf("encoding the patch: %w", err)
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: target.Name}}
	return pod, c.Patch(ctx, pod, client.RawPatch(types.StrategicMergePatchType, data))
}

// Package fakearc is a fake of what ARC does with one scale set: it finds or creates the set, holds its session, runs
// its jobs, and cleans up in ARC's order when the AutoscalingRunnerSet is deleted. Its runners have no pods.
package fakearc

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/actions/scaleset"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

const (
	setKind          = "AutoscalingRunnerSet"
	runnersKind      = "EphemeralRunnerSet"
	setFinalizer     = "autoscalingrunnerset.actions.github.com/finalizer"
	runnersFinalizer = "ephemeralrunnerset.actions.github.com/finalizer"
	idAnnotation     = "runner-scale-set-id"
	nameLabel        = "actions.github.com/scale-set-name"

	defaultGroup = 1
	maxRunners   = 10
	interval     = 100 * time.Millisecond
)

// CRDs returns the manifest of the two kinds that the fake uses, with no schema.
func CRDs() (manifest string) {
	for _, kind := range []string{setKind, runnersKind} {
		manifest += fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]ss.actions.github.com}
spec:
  group: actions.github.com
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]ss}
  versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---`, kind, strings.ToLower(kind))
	}
	return manifest
}

// Controller serves the AutoscalingRunnerSet of one name.
type Controller struct {
	// ListenerDown ends the listener and keeps it from starting, as the loss of its node does.
	ListenerDown atomic.Bool

	env     *rig.Env
	name    string
	service *scaleset.Client
	// stopListener is nil while there is no listener. It returns once the session is closed.
	stopListener func()
}

// New returns a Controller for the Env's namespace and GitHub.
func New(env *rig.Env, name string) (*Controller, error) {
	service, err := scaleset.NewClientWithPersonalAccessToken(scaleset.NewClientWithPersonalAccessTokenConfig{
		GitHubConfigURL: env.GitHub.URL + "/" + rig.Organization, PersonalAccessToken: env.Token,
	})
	return &Controller{env: env, name: name, service: service}, err
}

// IsRunner reports whether a runner's name is one that ARC gives in a scale set.
func IsRunner(set, runner string) bool {
	return strings.HasPrefix(runner, set+"-") && strings.Contains(runner, "-runner-")
}

// Run reconciles until the context ends. It passes each error to report, and tries again.
func (c *Controller) Run(ctx context.Context, report func(error)) {
	defer c.endListener()
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := c.reconcile(ctx); err != nil && ctx.Err() == nil {
			report(err)
		}
	}, interval)
}

func (c *Controller) object(kind string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "actions.github.com/v1alpha1", "kind": kind}}
	object.SetNamespace(c.env.Namespace)
	object.SetName(c.name)
	return object
}

func (c *Controller) reconcile(ctx context.Context) error {
	set, kube := c.object(setKind), c.env.Client
	if err := kube.Get(ctx, c.env.Key(c.name), set); err != nil {
		return client.IgnoreNotFound(err)
	}
	id, _ := strconv.Atoi(set.GetAnnotations()[idAnnotation]) // Zero stands for none.
	switch {
	case set.GetDeletionTimestamp() != nil:
		return c.cleanUp(ctx, set, id)
	case controllerutil.AddFinalizer(set, setFinalizer):
		runners := c.object(runnersKind)
		runners.SetLabels(map[string]string{nameLabel: c.name})
		runners.SetFinalizers([]string{runnersFinalizer})
		if err := kube.Create(ctx, runners); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
		return kube.Update(ctx, set)
	case id == 0:
		return c.adoptOrCreate(ctx, set)
	case c.ListenerDown.Load():
		c.endListener()
	case c.stopListener == nil:
		c.startListener(ctx, id)
	}
	return nil
}

func (c *Controller) adoptOrCreate(ctx context.Context, set *unstructured.Unstructured) error {
	found, err := c.service.GetRunnerScaleSet(ctx, defaultGroup, c.name)
	if err == nil && found == nil {
		found, err = c.service.CreateRunnerScaleSet(ctx, &scaleset.RunnerScaleSet{Name: c.name, RunnerGroupID: defaultGroup})
	}
	if err != nil {
		return err
	}
	set.SetAnnotations(map[string]string{idAnnotation: strconv.Itoa(found.ID)})
	return c.env.Client.Update(ctx, set)
}

// cleanUp removes the listener, then the runners as they become idle, and then the scale set, if id names one.
func (c *Controller) cleanUp(ctx context.Context, set *unstructured.Unstructured, id int) error {
	c.endListener()
	runners, kube := c.object(runnersKind), c.env.Client
	switch err := kube.Get(ctx, c.env.Key(c.name), runners); {
	case client.IgnoreNotFound(err) != nil:
		return err
	case err == nil && runners.GetDeletionTimestamp() == nil:
		return kube.Delete(ctx, runners)
	case err == nil:
		for _, runner := range c.runners() {
			_ = c.service.RemoveRunner(ctx, runner.ID) // GitHub refuses while it has a job.
		}
		if len(c.runners()) == 0 && controllerutil.RemoveFinalizer(runners, runnersFinalizer) {
			return kube.Update(ctx, runners)
		}
		return nil
	}
	if id != 0 {
		if err := c.service.DeleteRunnerScaleSet(ctx, id); err != nil {
			return err
		}
	}
	controllerutil.RemoveFinalizer(set, setFinalizer)
	return kube.Update(ctx, set)
}

func (c *Controller) runners() []fakegithub.Runner {
	return slices.DeleteFunc(c.env.GitHub.Runners(), func(r fakegithub.Runner) bool { return !IsRunner(c.name, r.Name) })
}

func (c *Controller) startListener(ctx context.Context, id int) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	// ARC's listener exits on any error, such as a session that someone else holds, and is started again.
	running.Go(func() { wait.UntilWithContext(ctx, func(ctx context.Context) { _ = c.listen(ctx, id) }, interval) })
	c.stopListener = func() { cancel(); running.Wait() }
}

func (c *Controller) endListener() {
	if c.stopListener != nil {
		c.stopListener()
		c.stopListener = nil
	}
}

func (c *Controller) listen(ctx context.Context, id int) error {
	lasting := context.WithoutCancel(ctx)
	session, err := c.service.MessageSessionClient(lasting, id, c.name+"-listener")
	if err != nil {
		return err
	}
	defer func() { _ = session.Close(lasting) }()
	for last, statistics := 0, session.Session().Statistics; ; {
		if err := c.scaleUp(lasting, id, min(statistics.TotalAssignedJobs, maxRunners)); err != nil {
			return err
		}
		message, err := session.GetMessage(ctx, last, maxRunners)
		if err == nil && message != nil {
			last, statistics = message.MessageID, message.Statistics
			err = session.DeleteMessage(ctx, last)
		}
		if err != nil {
			return err
		}
	}
}

func (c *Controller) scaleUp(ctx context.Context, id, wanted int) error {
	for range wanted - len(c.runners()) {
		jit, err := c.service.GenerateJitRunnerConfig(ctx, &scaleset.RunnerScaleSetJitRunnerSetting{Name: c.name + "-runner-" + rand.String(5)}, id)
		if err != nil {
			return err
		}
		c.env.GitHub.SetOnline(int64(jit.Runner.ID), true)
	}
	return nil
}

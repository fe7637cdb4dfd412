// Package hours counts all of a pool's requests for hours of a virtual clock. The deciding code, the queue source and
// the GitHub client are the real ones. The cluster is a model in which nothing fails.
package hours

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/demand/queue"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

const (
	poolName, specHash = "ci", "spec"
	// exitCheck is how often a pod notices that its runner's job has ended.
	exitCheck = 500 * time.Millisecond
)

// start is how long a pod takes to run its container, and its runner then to connect: connect, and up to jitter more.
type start struct{ container, connect, jitter time.Duration }

// operator takes the place of package controllers and of the cluster. All of its state belongs to the goroutine of run.
type operator struct {
	t      *testing.T
	gh     *fakegithub.Server
	client *github.Client
	// source is nil for a pool with only busy flags.
	source   demand.Source
	settings pool.Settings
	state    *pool.State
	start    start
	random   *rand.Rand

	pods, deleted []runner.Pod
	revision      uint64

	enqueued chan struct{}
	changes  chan func()
}

// startOperator runs an ephemeral pool until the test ends.
func startOperator(t *testing.T, gh *fakegithub.Server, clients *github.Clients, scaling v1alpha1.Scaling, start start) {
	settings, err := pool.ParseSettings(&v1alpha1.GithubActionRunner{Spec: v1alpha1.GithubActionRunnerSpec{
		Ephemeral: true, MinRunners: new(0), MaxRunners: 10, Scaling: &scaling,
	}})
	if err != nil {
		t.Fatal(err)
	}
	names := runner.NewNames(poolName, "uid")
	o := &operator{
		t: t, gh: gh, settings: settings, start: start, random: rand.New(rand.NewPCG(3, 4)),
		state:    pool.NewState(names, rand.New(rand.NewPCG(1, 2)), nil, time.Now()),
		enqueued: make(chan struct{}, 1), changes: make(chan func()),
	}
	o.client, err = clients.Open(github.Target{
		Host: github.Host{Web: gh.URL, API: gh.APIURL}, Scope: github.Scope{Owner: "acme"},
		Credentials: github.Credentials{Token: gh.AddToken(fakegithub.TokenSpec{})},
	}, o.enqueue)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(o.client.Close)
	if scaling.Queue != nil {
		o.source = queue.New().Open(o.client, queue.Options{
			Pool: poolName, Labels: []string{poolName}, Repositories: scaling.Queue.Repositories, Period: settings.Period,
			Capacity: settings.Size.Max, Owns: names.Owns, Enqueue: o.enqueue,
		})
		t.Cleanup(func() { <-o.source.Close() })
	}
	go o.run(t.Context())
}

func (o *operator) enqueue() {
	select {
	case o.enqueued <- struct{}{}:
	default:
	}
}

func (o *operator) run(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-time.After(time.Until(o.reconcile(ctx))):
		case <-o.enqueued:
		case change := <-o.changes:
			change()
		case <-ctx.Done():
		}
	}
}

func (o *operator) reconcile(ctx context.Context) (requeueAt time.Time) {
	now := time.Now()
	seen := pool.Observed{
		Settings: o.settings, Hash: specHash, Connected: true, Listing: o.client.Listing(), Pods: slices.Clone(o.pods), DeletedPods: o.deleted,
	}
	if o.deleted = nil; o.source != nil {
		seen.Demand = o.source.Read()
	}
	plan := pool.Decide(o.state.Observe(seen, now), now)
	for _, event := range o.state.Events() {
		if event.Problem != nil {
			o.t.Errorf("runner %s: %v", event.Runner, event.Problem)
		}
	}
	for _, action := range o.state.Begin(plan, now) {
		go func() {
			finish := o.execute(ctx, action)
			o.apply(ctx, func() { o.state.Finish(action, finish(), time.Now()) })
		}()
	}
	if plan.ReadList {
		o.client.Refresh(seen.Listing.At.Add(time.Nanosecond))
	}
	o.client.LookUp(plan.Lookups)
	return plan.RequeueAt
}

// apply makes a change on the goroutine of run.
func (o *operator) apply(ctx context.Context, change func()) {
	select {
	case o.changes <- change:
	case <-ctx.Done():
	}
}

// execute makes an action's call to GitHub, and returns its change to the cluster.
func (o *operator) execute(ctx context.Context, action runner.Action) func() runner.Result {
	name := action.Runner
	switch action.Type {
	case runner.Create:
		return func() runner.Result { return o.create(name) }
	case runner.Register:
		jit, err := o.client.GenerateJIT(ctx, name, []string{poolName}, "")
		o.check(ctx, err)
		return func() runner.Result {
			go o.runPod(ctx, name, jit.RunnerID, o.start.connect+time.Duration(o.random.Int64N(int64(o.start.jitter)+1)))
			result := o.update(name, func(p *runner.Pod) { p.RunnerID, p.Phase, p.Scheduled = jit.RunnerID, runner.Pending, time.Now() })
			result.RunnerID = jit.RunnerID
			return result
		}
	case runner.Deregister:
		registered, _ := o.gh.Runner(name)
		answer, err := o.client.RemoveRunner(ctx, registered.ID)
		o.check(ctx, err)
		return func() runner.Result { return runner.Result{Answer: answerOf(answer)} }
	case runner.Delete:
		return func() runner.Result { return o.delete(name) }
	case runner.Mark:
		return func() runner.Result { return o.update(name, func(p *runner.Pod) { p.MarkedBusy = action.Busy }) }
	default:
		return func() runner.Result { return o.update(name, func(*runner.Pod) {}) }
	}
}

func (o *operator) check(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		o.t.Error(err)
	}
}

func answerOf(answer github.Deregistration) runner.Answer {
	if answer == github.StillBusy {
		return runner.AnswerBusy
	}
	return runner.AnswerRemoved
}

func (o *operator) create(name string) runner.Result {
	o.pods = append(o.pods, runner.Pod{
		Name: name, UID: types.UID(name), Hash: specHash, Created: time.Now(),
		Kind: runner.JIT, OneJob: true, Phase: runner.Gated, Hook: runner.DrainHook, Grace: time.Hour,
	})
	return o.update(name, func(*runner.Pod) {})
}

func (o *operator) update(name string, change func(*runner.Pod)) runner.Result {
	i := slices.IndexFunc(o.pods, func(p runner.Pod) bool { return p.Name == name })
	if i < 0 {
		return runner.Result{Gone: true}
	}
	o.revision++
	o.pods[i].Revision = o.revision
	change(&o.pods[i])
	return runner.Result{Pod: new(o.pods[i])}
}

func (o *operator) delete(name string) runner.Result {
	if last := o.update(name, func(*runner.Pod) {}).Pod; last != nil {
		o.pods, o.deleted = slices.DeleteFunc(o.pods, func(p runner.Pod) bool { return p.Name == name }), append(o.deleted, *last)
	}
	return runner.Result{}
}

// runPod plays the kubelet and the runner. The fake GitHub runs the job of a runner that is online, and then removes it.
func (o *operator) runPod(ctx context.Context, name string, id int64, connect time.Duration) {
	setPhase := func(phase runner.Phase, running string) {
		o.apply(ctx, func() { o.update(name, func(p *runner.Pod) { p.Phase, p.RunningContainers = phase, running }) })
	}
	github.Sleep(ctx, o.start.container)
	setPhase(runner.Running, "runner")
	github.Sleep(ctx, connect)
	for registered := o.gh.SetOnline(id, true); registered && ctx.Err() == nil; _, registered = o.gh.Runner(name) {
		github.Sleep(ctx, exitCheck)
	}
	setPhase(runner.Ended, "")
}

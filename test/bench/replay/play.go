package replay

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// origin is a Monday's midnight.
var origin = time.Date(2029, time.January, 1, 0, 0, 0, 0, time.UTC)

const (
	// callTime is how long each call to GitHub or the API server takes.
	callTime = 50 * time.Millisecond
	// stallTimeout is how long jobs may wait with none starting, beyond the start time, before the replay gives up.
	stallTimeout = time.Hour
)

// Spec returns an ephemeral scale set that may grow as large as the trace needs, and has defaults otherwise.
func Spec(trace Trace, scaling v1alpha1.Scaling) v1alpha1.GithubActionRunnerSpec {
	scaling.ScaleSet = &v1alpha1.ScaleSet{}
	return v1alpha1.GithubActionRunnerSpec{Ephemeral: true, MinRunners: new(0), MaxRunners: len(trace) + 1000, Scaling: &scaling}
}

// operator takes the place of package controllers: it feeds the deciding code, and carries out its plans.
type operator struct {
	clock
	world
	settings  pool.Settings
	state     *pool.State
	listing   github.Listing
	reading   bool
	requeueAt time.Time
}

// Play plays a trace on a pool whose pods take startTime to come online. The pool is at rest when the first job comes.
func Play(trace Trace, scaling v1alpha1.Scaling, startTime time.Duration) (Figures, error) {
	settings, err := pool.ParseSettings(&v1alpha1.GithubActionRunner{Spec: Spec(trace, scaling)})
	if err != nil {
		return Figures{}, err
	}
	if settings.BadSchedule != nil {
		return Figures{}, settings.BadSchedule
	}
	settings.StartTimeout = max(settings.StartTimeout, 2*startTime)

	o := &operator{settings: settings}
	o.now = origin.Add(trace[0].Queued - startTime - time.Minute)
	o.world = world{clock: &o.clock, startTime: startTime, jobs: map[string]demand.Job{}}
	o.state = pool.NewState(runner.NewNames("replay", "uid"), rand.New(rand.NewPCG(1, 2)), nil, o.now)
	o.expect(trace)
	for o.finished < len(trace) {
		if len(o.queue) > 0 && o.now.Sub(o.queue[0].queuedAt) > startTime+stallTimeout {
			return Figures{}, fmt.Errorf("the job queued at %.0f s gets no runner", o.queue[0].Queued.Seconds())
		}
		o.reconcile()
		o.advance(o.requeueAt)
	}
	return Measure(o.served, o.lives), nil
}

func (o *operator) reconcile() {
	seen := pool.Observed{Settings: o.settings, Hash: specHash, Connected: true, Listing: o.listing, Demand: o.demand()}
	seen.Pods, seen.DeletedPods = o.takePods()
	plan := pool.Decide(o.state.Observe(seen, o.now), o.now)
	o.state.Events()
	o.requeueAt = plan.RequeueAt
	for _, action := range o.state.Begin(plan, o.now) {
		o.after(callTime, func() { o.state.Finish(action, o.execute(&action), o.now) })
	}
	if plan.ReadList && !o.reading {
		o.reading = true
		o.after(callTime, func() { o.reading, o.listing = false, o.list() })
	}
}

package replay

import (
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/runner"
)

const specHash = "spec"

// world is a cluster and a GitHub in which nothing fails. A job goes to the runner that has been idle for longest.
type world struct {
	clock     *clock
	startTime time.Duration

	pods     []*pod
	revision uint64
	// cached and deleted are what the informer shows.
	cached, deleted []runner.Pod

	queue []queuedJob
	idle  []*pod
	// jobs holds the job of each runner that has had one.
	jobs     map[string]demand.Job
	finished int

	served []Served
	lives  []Life
}

type pod struct {
	runner.Pod
	// life is its index in lives.
	life             int
	registered, busy bool
}

type queuedJob struct {
	Job
	queuedAt time.Time
}

// expect has each job arrive at its time.
func (w *world) expect(trace Trace) {
	if len(trace) == 0 {
		return
	}
	w.clock.after(origin.Add(trace[0].Queued).Sub(w.clock.now), func() {
		w.queue = append(w.queue, queuedJob{trace[0], w.clock.now})
		w.assign()
		w.expect(trace[1:])
	})
}

func (w *world) assign() {
	for len(w.queue) > 0 && len(w.idle) > 0 {
		job, p, now := w.queue[0], w.idle[0], w.clock.now
		w.queue, w.idle, p.busy = w.queue[1:], w.idle[1:], true
		w.served = append(w.served, Served{job.queuedAt, now, now.Add(job.Duration)})
		w.jobs[p.Name] = demand.Job{ID: strconv.Itoa(len(w.served)), QueuedAt: job.queuedAt, StartedAt: now}
		w.clock.after(job.Duration, func() { w.endJob(p) })
	}
}

func (w *world) endJob(p *pod) {
	job := w.jobs[p.Name]
	job.FinishedAt, job.Succeeded = w.clock.now, true
	w.jobs[p.Name] = job
	w.finished++
	p.registered, p.busy, p.Phase, p.RunningContainers = false, false, runner.Ended, ""
	w.store(p)
}

func (w *world) demand() demand.Demand {
	return demand.Demand{Queued: len(w.queue), Running: len(w.served) - w.finished, Jobs: w.jobs, At: w.clock.now}
}

func (w *world) list() github.Listing {
	listed := make(map[string]github.Runner, len(w.pods))
	for _, p := range w.pods {
		if p.registered {
			listed[p.Name] = github.Runner{ID: p.RunnerID, Name: p.Name, Online: p.Phase == runner.Running, Busy: p.busy}
		}
	}
	return github.Listing{At: w.clock.now, Runners: listed}
}

// takePods returns the pods, and those deleted since the last call.
func (w *world) takePods() (cached, deleted []runner.Pod) {
	w.cached = w.cached[:0]
	for _, p := range w.pods {
		w.cached = append(w.cached, p.Pod)
	}
	deleted, w.deleted = w.deleted, nil
	return w.cached, deleted
}

func (w *world) store(p *pod) runner.Result {
	w.revision++
	p.Revision = w.revision
	return runner.Result{Pod: new(p.Pod)}
}

func (w *world) execute(action *runner.Action) runner.Result {
	if action.Type == runner.Create {
		return w.create(action.Runner)
	}
	i := slices.IndexFunc(w.pods, func(p *pod) bool { return p.Name == action.Runner })
	switch {
	case i < 0 && action.Type == runner.Deregister:
		return runner.Result{Answer: runner.AnswerRemoved}
	case i < 0:
		return runner.Result{Gone: true}
	}
	p := w.pods[i]
	switch action.Type {
	case runner.Register:
		return w.register(p)
	case runner.Deregister:
		return w.deregister(p)
	case runner.Delete:
		w.delete(p)
		return runner.Result{}
	case runner.Mark:
		p.MarkedBusy = action.Busy
	}
	return w.store(p)
}

func (w *world) create(name string) runner.Result {
	p := &pod{life: len(w.lives), Pod: runner.Pod{
		Name: name, UID: types.UID(name), Hash: specHash, Created: w.clock.now,
		Kind: runner.JIT, OneJob: true, Phase: runner.Gated, Hook: runner.DrainHook, Grace: time.Hour,
	}}
	w.pods, w.lives = append(w.pods, p), append(w.lives, Life{Created: w.clock.now})
	return w.store(p)
}

func (w *world) register(p *pod) runner.Result {
	p.registered, p.RunnerID, p.Phase, p.Scheduled = true, int64(p.life+1), runner.Pending, w.clock.now
	w.clock.after(w.startTime, func() {
		if p.registered {
			p.Phase, p.RunningContainers, w.lives[p.life].Online = runner.Running, "runner", w.clock.now
			w.store(p)
			w.idle = append(w.idle, p)
			w.assign()
		}
	})
	result := w.store(p)
	result.RunnerID = p.RunnerID
	return result
}

func (w *world) deregister(p *pod) runner.Result {
	if p.busy {
		return runner.Result{Answer: runner.AnswerBusy}
	}
	p.registered, w.idle = false, without(w.idle, p)
	return runner.Result{Answer: runner.AnswerRemoved}
}

func (w *world) delete(p *pod) {
	w.deregister(p)
	w.store(p)
	w.pods, w.deleted, w.lives[p.life].Gone = without(w.pods, p), append(w.deleted, p.Pod), w.clock.now
	delete(w.jobs, p.Name)
}

func without(pods []*pod, p *pod) []*pod {
	return slices.DeleteFunc(pods, func(other *pod) bool { return other == p })
}

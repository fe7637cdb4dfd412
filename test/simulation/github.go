package simulation

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// strangerName is an offline runner of a pool with our name in another cluster.
var strangerName = pool.NewNames("ci", "another").Prefix() + "bbbbbb"

// deadJobLinger is how long GitHub takes a dead runner to be busy.
const deadJobLinger = 4 * time.Minute

var downProblem = problem.New(v1alpha1.ReasonGitHubUnreachable, "GitHub is down")

// github is GitHub, and the operator's view of it.
type fakeGitHub struct {
	runners  []*runner
	lastID   int64
	queue    []*job
	jobCount int
	finished int
	// named holds the latest job of each runner.
	named map[string]demand.Job

	// hidAt is when a list last left a runner out.
	hidAt time.Time

	listing github.Listing
	demand  demand.Demand
	// countedAt is when the operator will have the latest count of jobs.
	countedAt time.Time
}

type runner struct {
	id     int64
	name   string
	oneJob bool
	pod    *pod
	job    *job
}

type job struct {
	id     string
	length time.Duration
}

func (w *world) seedGitHub() {
	w.named = map[string]demand.Job{}
	w.register(strangerName, false)
	w.pollDemand()
}

func (w *world) runnerNamed(name string) *runner {
	if i := slices.IndexFunc(w.runners, func(r *runner) bool { return r.name == name }); i >= 0 {
		return w.runners[i]
	}
	return nil
}

// register replaces an idle registration of the same name, and returns nil if that one is busy.
func (w *world) register(name string, oneJob bool) *runner {
	if old := w.runnerNamed(name); old != nil && w.removeRunner(old.id) == github.StillBusy {
		return nil
	}
	w.lastID++
	r := &runner{id: w.lastID, name: name, oneJob: oneJob}
	w.runners = append(w.runners, r)
	return r
}

func (w *world) removeRunner(id int64) github.Deregistration {
	i := slices.IndexFunc(w.runners, func(r *runner) bool { return r.id == id })
	switch {
	case i < 0:
		return github.AlreadyGone
	case w.runners[i].job != nil:
		return github.StillBusy
	}
	r := w.runners[i]
	w.runners = slices.Delete(w.runners, i, i+1)
	if p := r.pod; p != nil {
		// The runner notices, and exits.
		p.session = nil
		w.kubelet(p, w.between(50*time.Millisecond, 3*time.Second), func(p *pod) { w.exit(p, 0, "") })
	}
	return github.Removed
}

// connect brings a pod's runner online, with only what the pod was given.
func (w *world) connect(p *pod) bool {
	r := w.runnerNamed(p.Name)
	if !p.JIT {
		r = w.register(p.Name, p.OneJob || w.history.Kind == SingleUse)
	}
	if r == nil || p.JIT && r.id != p.RunnerID {
		return false
	}
	w.note("%s is online as runner %d", p.Name, r.id)
	r.pod, p.session = p, r
	w.assign()
	return true
}

func (w *world) disconnect(p *pod) {
	r := p.session
	if r == nil {
		return
	}
	r.pod, p.session = nil, nil
	if lost := r.job; lost != nil {
		w.after(deadJobLinger, func() { w.endJob(r) })
	}
}

func (w *world) queueJobs(n int, longest time.Duration) {
	for range n {
		w.jobCount++
		w.queue = append(w.queue, &job{id: strconv.Itoa(w.jobCount), length: w.between(longest/4, longest)})
	}
	w.assign()
}

func (w *world) assign() {
	for _, r := range w.runners {
		if len(w.queue) == 0 || r.pod == nil || r.job != nil {
			continue
		}
		r.job, w.queue = w.queue[0], w.queue[1:]
		w.note("%s takes job %s", r.name, r.job.id)
		w.named[r.name] = demand.Job{ID: r.job.id, StartedAt: w.now}
		w.explainedAt = w.now
		w.kubelet(r.pod, r.job.length, func(p *pod) {
			w.note("%s finishes job %s", r.name, r.job.id)
			w.finished++
			if !p.Deadline.IsZero() {
				// The hook stops the runner before it can take another.
				w.kubelet(p, w.between(0, 200*time.Millisecond), w.stop)
			}
			w.endJob(r)
		})
	}
	w.publishDemand()
}

func (w *world) endJob(r *runner) {
	done := w.named[r.name]
	done.FinishedAt = w.now
	w.named[r.name], r.job = done, nil
	if r.oneJob {
		w.removeRunner(r.id)
	}
	w.assign()
}

// pollDemand confirms the count of jobs now and then, as a long poll does.
func (w *world) pollDemand() {
	if w.history.HasSource {
		w.publishDemand()
		w.after(30*time.Second, w.pollDemand)
	}
}

func (w *world) publishDemand() {
	if !w.history.HasSource {
		return
	}
	maps.DeleteFunc(w.named, func(_ string, j demand.Job) bool {
		return !j.FinishedAt.IsZero() && w.now.Sub(j.FinishedAt) > time.Minute
	})
	count := demand.Demand{Queued: len(w.queue), Jobs: maps.Clone(w.named)}
	for _, r := range w.runners {
		if r.job != nil {
			count.Running++
		}
	}
	if at := w.now.Add(w.lag(LaggingCount, 15*time.Second)); at.After(w.countedAt) {
		w.countedAt = at
	}
	w.after(w.countedAt.Sub(w.now), func() {
		if count.At = w.now; w.under(GitHubDown) {
			w.demand.Problem = downProblem
		} else {
			w.demand = count
		}
		w.wake()
	})
}

// hides holds when a list leaves a runner out.
func (w *world) hides() bool {
	hidden := w.under(EmptyLists) || w.often(HoledLists)
	if hidden {
		w.hidAt = w.now
	}
	return hidden
}

// list returns the runners as GitHub would list them now.
func (w *world) list() map[string]github.Runner {
	listed := make(map[string]github.Runner, len(w.runners))
	for _, r := range w.runners {
		if w.hides() {
			continue
		}
		entry := github.Runner{ID: r.id, Name: r.name, Online: r.pod != nil, Busy: r.job != nil}
		if w.often(LyingFlags) {
			entry.Busy, entry.Online = w.random.IntN(8) == 0, entry.Online && w.random.IntN(4) > 0
		}
		listed[r.name] = entry
	}
	return listed
}

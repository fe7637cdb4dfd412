package simulation

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/times"
)

var (
	ourNames = runner.NewNames("ci", "ours")
	// othersRunner is an offline runner of a pool with our name in another cluster.
	othersRunner = runner.NewNames("ci", "another").Prefix() + "bbbbbb"
	// poolLabels has the custom label that every job needs.
	poolLabels = github.NewLabels([]string{"self-hosted"}, []string{"ci"})

	downProblem    = problem.New(v1alpha1.ReasonGitHubUnreachable, "GitHub is down")
	deniedProblem  = problem.New(v1alpha1.ReasonCredentialsRejected, "the token is revoked")
	sessionProblem = problem.New(v1alpha1.ReasonSessionHeldElsewhere, "someone else holds the session")
)

const (
	// deadJobTimeout is how long GitHub takes a dead runner to be busy.
	deadJobTimeout = 4 * time.Minute
	// pollTimeout is how long a poll for demand waits when nothing ends it.
	pollTimeout = 50 * time.Second
)

// fakeGitHub is GitHub, and the operator's view of it.
type fakeGitHub struct {
	runners  []*registration
	lastID   int64
	queue    []*job
	jobCount int
	finished int
	// named holds the latest job of each runner.
	named map[string]demand.Job

	listing github.Listing
	demand  demand.Demand
	// countedAt is when the operator will have the latest count of jobs.
	countedAt time.Time
}

type registration struct {
	id     int64
	name   string
	oneJob bool
	// usedUp is set on a one-job runner that is still listed after its job.
	usedUp   bool
	cordoned bool
	// skipped counts the lists in a row that have left the runner out.
	skipped int
	pod     *pod
	job     *job
}

type job struct {
	id     string
	length time.Duration
}

func (w *world) seedGitHub() {
	w.named = map[string]demand.Job{}
	w.register(othersRunner, false)
	w.pollDemand()
}

// outage returns the error that every call to GitHub gets now, if any.
func (w *world) outage() *problem.Problem {
	switch {
	case w.under(GitHubDown):
		return downProblem
	case w.under(Denied):
		return deniedProblem
	case w.under(Throttled):
		return &problem.Problem{Reason: v1alpha1.ReasonRateLimited, Message: "rate limited", RetryAt: w.faultEnds[Throttled]}
	default:
		return nil
	}
}

func (w *world) runnerNamed(name string) *registration {
	if i := slices.IndexFunc(w.runners, func(r *registration) bool { return r.name == name }); i >= 0 {
		return w.runners[i]
	}
	return nil
}

// register replaces an idle registration of the same name, and returns nil if that one is busy.
func (w *world) register(name string, oneJob bool) *registration {
	if old := w.runnerNamed(name); old != nil && !w.removeRunner(old.id) {
		return nil
	}
	w.lastID++
	r := &registration{id: w.lastID, name: name, oneJob: oneJob}
	w.runners = append(w.runners, r)
	return r
}

// removeRunner reports whether GitHub agrees. It does so for a runner that does not exist too.
func (w *world) removeRunner(id int64) bool {
	i := slices.IndexFunc(w.runners, func(r *registration) bool { return r.id == id })
	if i < 0 {
		return true
	}
	r := w.runners[i]
	if r.job != nil {
		return false
	}
	w.runners = slices.Delete(w.runners, i, i+1)
	w.endSession(r)
	return true
}

// endSession has the runner notice that GitHub is done with it, and exit.
func (w *world) endSession(r *registration) {
	if p := r.pod; p != nil {
		p.session, r.pod = nil, nil
		if !r.usedUp || !w.under(ExitsHang) || !p.OneJob {
			w.kubelet(p, w.between(50*time.Millisecond, 3*time.Second), func(p *pod) { w.exit(p, 0, "") })
		}
	}
}

// connect brings a pod's runner online, with only what the pod was given.
func (w *world) connect(p *pod) bool {
	r := w.runnerNamed(p.Name)
	if p.Kind != runner.JIT {
		r = w.register(p.Name, p.OneJob || w.history.Kind == SingleUse)
	}
	if r == nil || p.Kind == runner.JIT && r.id != p.configID {
		return false
	}
	w.unableSince = time.Time{}
	w.log("%s is online as runner %d", p.Name, r.id)
	r.pod, p.session, w.recordOf(p.Name).wasOnline = p, r, true
	w.assign()
	return true
}

func (w *world) disconnect(p *pod) {
	r := p.session
	if r == nil {
		return
	}
	r.pod, p.session = nil, nil
	if r.job != nil {
		w.onJobLost(p)
		w.after(deadJobTimeout, func() { w.endJob(r, false) })
	}
}

// abortJob is what SIGTERM does to a runner: it reports its job as failed, and takes no other.
func (w *world) abortJob(p *pod) {
	if r := p.session; p.working() {
		w.onJobLost(p)
		r.pod, p.session = nil, nil
		w.endJob(r, false)
	}
}

func (w *world) queueJobs(n int, longest time.Duration) {
	for range n {
		if w.twinTakesJob() {
			break
		}
		w.jobCount++
		w.queue = append(w.queue, &job{id: strconv.Itoa(w.jobCount), length: w.between(longest/4, longest)})
	}
	w.publishDemand()
	w.assign()
}

func (w *world) assign() {
	for _, r := range w.runners {
		if len(w.queue) == 0 || r.pod == nil || r.job != nil || r.cordoned {
			continue
		}
		r.job, w.queue = w.queue[0], w.queue[1:]
		w.log("%s takes job %s", r.name, r.job.id)
		w.named[r.name] = demand.Job{ID: r.job.id, StartedAt: w.now}
		w.onJobStarted(r.pod)
		w.kubelet(r.pod, r.job.length, func(p *pod) {
			w.log("%s finishes job %s", r.name, r.job.id)
			w.finished++
			if !p.Deadline.IsZero() {
				w.kubelet(p, w.between(0, 200*time.Millisecond), w.stop)
			}
			w.endJob(r, true)
		})
		if !w.history.Behavior.LateJobStarted {
			w.publishDemand()
		}
	}
}

func (w *world) endJob(r *registration, succeeded bool) {
	done := w.named[r.name]
	done.FinishedAt, done.Succeeded = w.now, succeeded
	w.named[r.name], r.job = done, nil
	if r.oneJob {
		r.usedUp = true
		w.endSession(r)
		w.after(w.history.Behavior.UsedRunnerListedFor, func() { w.removeRunner(r.id) })
	}
	if !w.history.Behavior.LateJobCompleted {
		w.publishDemand()
	}
	w.assign()
}

// pollDemand confirms the count of jobs now and then, as a long poll does.
func (w *world) pollDemand() {
	if w.history.HasSource {
		w.publishDemand()
		w.after(pollTimeout, w.pollDemand)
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
	w.countedAt = times.Later(w.countedAt, w.now.Add(w.lag(LaggingCount, 15*time.Second)))
	w.after(w.countedAt.Sub(w.now), func() {
		wasFailing := w.demand.Problem != nil
		switch count.At = w.now; {
		case w.under(NoSession):
			w.demand.Problem, w.demand.Standby = sessionProblem, true
		case w.outage() != nil:
			if w.demand.Problem = w.outage(); !wasFailing {
				w.retryDemand()
			}
		default:
			w.demand = count
		}
		w.enqueue()
	})
}

// retryDemand polls again and again while the source fails.
func (w *world) retryDemand() {
	w.after(8*time.Second, func() {
		if w.demand.Problem != nil {
			w.publishDemand()
			w.retryDemand()
		}
	})
}

// hides is true when a list or a lookup leaves a runner out.
func (w *world) hides() bool { return w.under(EmptyLists) || w.often(HoledLists) }

// list returns the runners as GitHub would list them now.
func (w *world) list() map[string]github.Runner {
	listed := make(map[string]github.Runner, len(w.runners))
	for _, r := range w.runners {
		if entry, shown := w.entryOf(r); shown {
			listed[r.name] = entry
		}
	}
	return listed
}

// entryOf returns a runner as GitHub would show it now, if at all.
func (w *world) entryOf(r *registration) (_ github.Runner, shown bool) {
	// Paging skips an entry by chance. Nobody can remove a runner that GitHub hides for good, so one with no pod
	// is missing from at most two lists in a row. One that has a pod may be missing for minutes.
	if w.hides() && (r.skipped < 2 || w.podNamed(r.name) != nil && !w.podNamed(r.name).NodeSilent) {
		r.skipped++
		return github.Runner{}, false
	}
	r.skipped = 0
	entry := github.Runner{ID: r.id, Name: r.name, Online: r.pod != nil, Busy: r.job != nil}
	if !r.cordoned {
		entry.Labels = poolLabels
	}
	if w.often(LyingFlags) {
		entry.Busy, entry.Online = w.random.IntN(8) == 0, entry.Online && w.random.IntN(4) > 0
	}
	return entry, true
}

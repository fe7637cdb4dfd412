package simulation

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// This file adds fallback and yieldAfter to a history, and checks what they promise.

// What happens to a pool with a fallback.
const (
	NoFirstChoice What = "no node fits the first choice"
	NewFallback   What = "the fallback changes"
)

// What the two settings promise.
const (
	FallsBack Promise = "no job waits for the first choice beyond fallback.after, and no pod is replaced whose node has arrived"
	Yields    Promise = "a set that cannot start runners yields, and reopens within a minute once it can"
)

// The ways to break them.
const (
	NeverFallBack   Bug = "ignores the fallback"
	DeleteBoundPods Bug = "deletes a pod that has got a node since it was last seen"
	NeverYield      Bug = "ignores yieldAfter"
	NeverReopen     Bug = "yields for good"
)

// Both times are short, so that a fault outlasts them. reactionTime is what the operator gets on top.
const fallbackAfter, yieldAfter, reactionTime = 15 * time.Second, 20 * time.Second, 15 * time.Second

// placement is what the world and its checks remember for the two settings.
type placement struct {
	fallbackEdits int
	// capacity is what the pool last advertised, and yielded whether the status says that it yields.
	capacity int
	yielded  bool
	// refusedAt holds when each pod was first refused a node.
	refusedAt map[*pod]time.Time
	// unableSince and unableAt are the first and the latest refusal since a runner last came online.
	unableSince, unableAt time.Time
	// blockedAt is when the pool last had no way to start a runner.
	blockedAt time.Time
}

// drawPlacement gives some histories a fallback or yieldAfter, and the events that concern them. It has random numbers
// of its own.
func (h *History) drawPlacement() {
	random := rand.New(rand.NewPCG(h.Seed, 4))
	add := func(whats ...What) {
		for _, what := range whats {
			at, lasts := random.IntN(int(eventsWithin/time.Second)), 1+random.IntN(int(longestFault/time.Second))
			h.Events = append(h.Events, Event{At: time.Duration(at) * time.Second, What: what, For: time.Duration(lasts) * time.Second, N: 1})
		}
	}
	if h.Fallback = random.IntN(4) == 0; h.Fallback {
		add([]What{NoFirstChoice, NoFirstChoice, StaleCache, NewFallback}[:1+random.IntN(4)]...)
	}
	if h.Yields = h.Kind == JIT && h.HasSource && random.IntN(2) == 0; h.Yields {
		add([]What{NoNodes, NoNodes, QuotaFull, PullFails, StartsCrash}[random.IntN(5)])
	}
}

func (w *world) observePlacement(seen *pool.Observed) {
	if w.history.Fallback && w.bug != NeverFallBack {
		seen.Settings.FallbackAfter, seen.FallbackHash = fallbackAfter, w.fallbackHash()
	}
	if w.history.Yields && w.bug != NeverYield {
		seen.Settings.YieldAfter, seen.WasYielding = yieldAfter, w.yielded
	}
}

func (w *world) fallbackHash() string { return "f" + strconv.Itoa(w.fallbackEdits) }

func (w *world) fallbackFor(action runner.Action) string {
	if !action.Variant.Fallback {
		return ""
	}
	return w.fallbackHash()
}

func (w *world) advertise(plan pool.Plan) {
	if w.bug != NeverReopen || !w.yielded {
		w.capacity, w.yielded = plan.Capacity, plan.Summary.Yield.Notice != nil
	}
}

// twinTakesJob is true if a new job goes to another cluster, because the pool yields and has its fill.
func (w *world) twinTakesJob() bool {
	return w.yielded && len(w.queue)+w.countPods((*pod).working) >= w.capacity
}

// noNodeFor is the scheduler's answer.
func (w *world) noNodeFor(p *pod) bool {
	if !w.suffers(p, NoNodes) && (p.Fallback != "" || !w.under(NoFirstChoice)) {
		return false
	}
	if _, refused := w.refusedAt[p]; !refused {
		w.refusedAt[p] = w.now
	}
	if w.under(NoNodes) && !w.isCanary(p) && (p.Fallback != "" || !w.history.Fallback) {
		w.unableSince, w.unableAt = cmp.Or(w.unableSince, w.now), w.now
	}
	return true
}

// isCanary is true for a pod that says nothing of the spec which serves jobs: its own may be what fits no node.
func (w *world) isCanary(p *pod) bool { return w.history.Canary && p.Hash != w.servingHash() }

func (w *world) countPods(fits func(*pod) bool) int {
	return len(slices.DeleteFunc(w.livePods(), func(p *pod) bool { return !fits(p) }))
}

func (w *world) checkNodeHasNotArrived(action runner.Action, p *pod) {
	if action.Reason == runner.NoNode && !p.Scheduled.IsZero() {
		w.broke(FallsBack, "%s was deleted for want of a node, although it had one", p.Name)
	}
}

func (w *world) watchPlacement() {
	if !w.history.Fallback && !w.history.Yields {
		return
	}
	w.after(2*time.Second, w.watchPlacement)
	const window = time.Minute
	inService := w.undisturbed(window) && w.deletedAt.IsZero() && !w.lately(window, Suspended, InvalidSpec)
	hasRoom := len(w.livePods()) < w.settings.Size.Max
	if !inService || !hasRoom || w.lately(0, NoNodes, QuotaFull, PullFails, MountFails, StartsCrash, StartsHang) {
		w.blockedAt = w.now
	}
	// A pool with all its runners online may try no pod, so it cannot know whether an old refusal still holds.
	if !w.under(NoNodes) || w.onlineRunners() >= w.settings.Size.Max && w.now.Sub(w.unableAt) >= yieldAfter {
		w.unableSince = time.Time{}
	}
	if inService && w.history.Fallback {
		w.checkFallsBack(hasRoom)
	}
	if inService && w.history.Yields {
		w.checkYields()
	}
}

func (w *world) checkFallsBack(hasRoom bool) {
	overdue := w.countPods(func(p *pod) bool {
		refusedAt, refused := w.refusedAt[p]
		return refused && p.Fallback == "" && p.Problem == scheduleProblem && p.Deadline.IsZero() && w.now.Sub(refusedAt) > fallbackAfter+reactionTime
	})
	onTheirWay := w.countPods(func(p *pod) bool { return !p.working() }) - overdue
	// While no node fits either placement, the probe is as likely to run the job as a fallback pod.
	fallbackFits := !w.lately(time.Minute, NoNodes) && w.flawOf[w.servingHash()] != NoNodes
	jobNeedsPlace := !hasRoom && min(len(w.queue), w.demand.Queued) > onTheirWay && w.now.Sub(w.demand.At) > time.Second && fallbackFits
	if overdue > 1 || overdue == 1 && jobNeedsPlace {
		w.broke(FallsBack, "%d pods still wait for the first choice, and %d jobs for a runner", overdue, len(w.queue))
	}
}

func (w *world) checkYields() {
	// A canary that has failed gives its place to the next job.
	stuckCanaries := w.countPods(func(p *pod) bool {
		refusedAt, refused := w.refusedAt[p]
		return refused && w.isCanary(p) && p.Problem == scheduleProblem && p.Deadline.IsZero() &&
			w.now.Sub(refusedAt) > yieldAfter+reactionTime && w.summary.Canary.Failure == nil
	})
	switch {
	case stuckCanaries > 0 && len(w.livePods()) >= w.settings.Size.Max && w.capacity >= w.settings.Size.Max:
		w.broke(Yields, "a canary with no node has the last place, and the set asks for %d jobs", w.capacity)
	case !w.unableSince.IsZero() && w.now.Sub(w.unableSince) > yieldAfter+reactionTime && !w.yielded && w.onlineRunners() < w.settings.Size.Max:
		w.broke(Yields, "no node has fit a pod for %s, and the set asks for %d jobs", w.now.Sub(w.unableSince), w.capacity)
	case w.now.Sub(w.blockedAt) > time.Minute && w.capacity != w.settings.Size.Max:
		w.broke(Yields, "runners could start for %s, and the set asks for %d jobs", w.now.Sub(w.blockedAt), w.capacity)
	}
}

func (w *world) onlineRunners() int {
	return w.countPods(func(p *pod) bool { return p.session != nil })
}

func (w *world) fallbackPods() int {
	return w.countPods(func(p *pod) bool { return p.Fallback != "" })
}

// unsettledPlacement says what is left of falling back or yielding in a pool that should be at rest, or "".
func (w *world) unsettledPlacement() string {
	switch {
	case w.fallbackPods() > 0 || w.summary.Fallback.Placement == v1alpha1.PlacementFallback:
		return "the pool has not left its fallback"
	case w.yielded:
		return "the set still yields"
	default:
		return ""
	}
}

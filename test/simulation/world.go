package simulation

import (
	"container/heap"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/runneroperator/runner-operator/internal/pool"
)

var startOfTime = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// world is one run of a history.
type world struct {
	history History
	bug     Bug
	random  *rand.Rand
	now     time.Time
	timers  timerHeap
	serial  int
	// faultEnds holds when each kind of lasting fault is over.
	faultEnds map[What]time.Time

	settings  pool.Settings
	image     int
	edits     int
	deletedAt time.Time
	// scope is what the scope is like while scopeIsLarge is set.
	scope        Scope
	scopeIsLarge bool

	rollout
	cluster
	fakeGitHub
	storage
	operator
	judge
	placement
	spares

	// trace is nil unless the steps are wanted.
	trace []string
}

// Result is what came of a history.
type Result struct {
	Breach *Breach
	// Jobs counts those that ran to their end.
	Jobs int
	// JobStarts holds when each job began, and MostPods is the most that counted toward maxRunners at once.
	JobStarts map[string]time.Time
	MostPods  int
}

// Run plays a history: its events, a calm in which the pool must settle, and the pool's deletion.
func Run(h History, bug Bug) Result {
	w := newWorld(h, bug)
	w.play()
	return Result{Breach: w.breach, Jobs: w.finished, JobStarts: w.jobStarts, MostPods: w.mostPods}
}

// Trace plays a history and returns its last steps, for a person to read.
func Trace(h History, bug Bug, steps int) []string {
	w := newWorld(h, bug)
	w.trace = []string{}
	w.play()
	return w.trace[max(0, len(w.trace)-steps):]
}

func newWorld(h History, bug Bug) *world {
	w := &world{
		history: h, bug: bug, random: rand.New(rand.NewPCG(h.Seed, 2)), now: startOfTime, faultEnds: map[What]time.Time{},
		settings: pool.Settings{
			Size: pool.Size{Min: h.Min, Max: h.Max, Idle: h.Idle}, HasSource: h.HasSource, ScaleDownDelay: h.ScaleDownDelay,
			Period: time.Minute, StartTimeout: 2 * time.Minute, DrainTimeout: 30 * time.Minute, BlocksEviction: true,
			CacheMaxAge: h.Cache.MaxAge,
		},
		cluster: cluster{cachedAt: map[string]time.Time{}}, judge: newJudge(),
	}
	w.settings.Canary, w.flawOf = h.Canary, map[string]What{}
	w.scope, w.scopeIsLarge = h.Scope, h.Scope.isLarge()
	w.refusedAt = map[*pod]time.Time{}
	if h.Kind == OwnPreStop || h.Kind == FromGARO {
		// Without the operator's hook, a job is safe only if GitHub shows its runner at least once within startTimeout.
		w.settings.StartTimeout = eventsWithin + longestFault
	}
	if !h.HasSource {
		// Such a pool learns of jobs only from the list, so its period must be well inside the minute for a reason.
		w.settings.Period = 20 * time.Second
	}
	return w
}

func (w *world) play() {
	w.seedGitHub()
	if w.history.Kind == FromGARO {
		w.addGAROPod("ci-pod-aaaaa")
		w.addGAROPod("ci-pod-bbbbb")
	}
	w.after(time.Second, w.startOperator)
	w.watchReasons()
	w.watchPlacement()
	for _, event := range w.history.Events {
		w.after(event.At, func() { w.happen(event) })
	}

	w.runUntil(startOfTime.Add(eventsWithin+longestFault+10*time.Second), nil)
	w.settings.CacheMaxAge = calmMaxAge
	if w.deletedAt.IsZero() {
		w.checkSettles()
		w.happen(Event{What: DeletePool})
	}
	w.checkLeavesNothing()
}

// runUntil advances the clock to a time, or until done holds, and reports whether it does.
func (w *world) runUntil(end time.Time, done func() bool) bool {
	for w.breach == nil && len(w.timers) > 0 && !w.timers[0].at.After(end) {
		next := heap.Pop(&w.timers).(timer)
		w.now = next.at
		next.do()
		if done != nil && done() {
			return true
		}
	}
	if w.breach == nil {
		w.now = end
	}
	return done != nil && done()
}

func (w *world) happen(e Event) {
	w.log("** %s", e)
	switch e.What {
	case JobsArrive:
		w.queueJobs(e.N, e.For)
	case ShortJobsArrive:
		w.queueJobs(3*e.N, time.Second)
	case JobsCancelled:
		w.queue = nil
		w.publishDemand()
	case Resize:
		w.pastLimits = append(w.pastLimits, pastLimit{w.settings.Size.Max, w.now})
		w.settings.Size.Max, w.settings.Size.Min = e.N, min(w.history.Min, e.N)
		w.edited()
	case NewImage:
		w.newImage()
	case BadSpec:
		w.applyBadSpec(e)
	case RevisionLost:
		w.stored = ""
	case NewFallback:
		w.fallbackEdits++
		w.edited()
	case DeletePool:
		if w.deletedAt.IsZero() {
			w.deletedAt = w.now
			w.edited()
		}
	case ClearCache, DeleteClaim, VolumeFills, NewCache:
		w.happenToVolumes(e)
	case ScopeGrows, ScopeShrinks:
		w.cross(e)
	case Restart:
		w.killOperator()
	case AdminRemoves:
		if r := w.runners[e.N%len(w.runners)]; r.name != othersRunner {
			w.removeRunner(r.id)
		}
	case Evict, HastyDelete, DiskEviction, OutOfMemory, ListenerCrashes, NodeDies, PodForceDelete:
		if len(w.pods) > 0 {
			w.disrupt(w.pods[e.N%len(w.pods)], e.What)
		}
	default:
		w.beginFault(e)
	}
}

func (w *world) beginFault(e Event) {
	if end := w.now.Add(e.For); end.After(w.faultEnds[e.What]) {
		w.faultEnds[e.What] = end
	}
	switch e.What {
	case Suspended, InvalidSpec:
		w.edited()
		w.after(e.For, w.edited)
	case NoSession:
		w.publishDemand()
		w.after(e.For, w.publishDemand)
	}
}

func (w *world) edited() {
	w.edits++
	w.settings.Suspend = w.under(Suspended)
	w.enqueue()
}

func (w *world) hash() string { return "v" + strconv.Itoa(w.image) }

func (w *world) under(fault What) bool { return w.now.Before(w.faultEnds[fault]) }

// lately is true while one of the faults lasts, and for a time after.
func (w *world) lately(within time.Duration, faults ...What) bool {
	for _, fault := range faults {
		if end, happened := w.faultEnds[fault]; happened && w.now.Before(end.Add(within)) {
			return true
		}
	}
	return false
}

// often is true half of the time while a fault lasts.
func (w *world) often(fault What) bool { return w.under(fault) && w.random.IntN(2) == 0 }

func (w *world) between(least, most time.Duration) time.Duration {
	if w.history.FixedDelays {
		return (least + most) / 2
	}
	return least + time.Duration(w.random.Int64N(int64(most-least)+1))
}

// lag is a short delay, or up to most while a fault lasts.
func (w *world) lag(fault What, most time.Duration) time.Duration {
	if !w.under(fault) {
		most = 50 * time.Millisecond
	}
	return w.between(time.Millisecond, most)
}

func (w *world) log(format string, args ...any) {
	if w.trace != nil {
		w.trace = append(w.trace, fmt.Sprintf("%9.2fs  ", w.now.Sub(startOfTime).Seconds())+fmt.Sprintf(format, args...))
	}
}

func (w *world) after(delay time.Duration, do func()) {
	w.serial++
	heap.Push(&w.timers, timer{at: w.now.Add(delay), order: w.serial, do: do})
}

type timer struct {
	at    time.Time
	order int
	do    func()
}

type timerHeap []timer

func (h timerHeap) Len() int      { return len(h) }
func (h timerHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *timerHeap) Push(x any)   { *h = append(*h, x.(timer)) }

func (h timerHeap) Less(i, j int) bool {
	return h[i].at.Before(h[j].at) || h[i].at.Equal(h[j].at) && h[i].order < h[j].order
}

func (h *timerHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

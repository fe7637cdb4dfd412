package simulation

import (
	"container/heap"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/runneroperator/runner-operator/internal/pool"
)

var dawn = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// world is one run of a history.
type world struct {
	history History
	tamper  Tamper
	random  *rand.Rand
	now     time.Time
	agenda  agenda
	serial  int
	// spellEnds holds when each kind of spell is over.
	spellEnds map[What]time.Time

	settings  pool.Settings
	image     int
	edits     int
	deletedAt time.Time
	released  bool

	cluster
	fakeGitHub
	operator
	audit

	// trace is nil unless the run is told as a story.
	trace []string
}

// Result is what came of a history.
type Result struct {
	Breach *Breach
	// Jobs counts those that ran to their end.
	Jobs int
}

// Run plays a history: its events, a calm in which the pool must settle, and the pool's deletion.
func Run(h History, tamper Tamper) Result {
	w := newWorld(h, tamper)
	w.play()
	return Result{Breach: w.breach, Jobs: w.finished}
}

// Story plays a history and returns its last steps, for a person to read.
func Story(h History, tamper Tamper, steps int) []string {
	w := newWorld(h, tamper)
	w.trace = []string{}
	w.play()
	return w.trace[max(0, len(w.trace)-steps):]
}

func newWorld(h History, tamper Tamper) *world {
	return &world{
		history: h, tamper: tamper, random: rand.New(rand.NewPCG(h.Seed, 2)), now: dawn, spellEnds: map[What]time.Time{},
		settings: pool.Settings{
			Size: pool.Size{Min: h.Min, Max: h.Max, Idle: h.Idle}, HasSource: h.HasSource, ScaleDownDelay: h.ScaleDownDelay,
			Period: time.Minute, StartTimeout: 2 * time.Minute, DrainTimeout: 30 * time.Minute,
		},
	}
}

func (w *world) play() {
	w.seedGitHub()
	if w.history.Kind == FromGARO {
		w.inheritPod("ci-pod-aaaaa")
		w.inheritPod("ci-pod-bbbbb")
	}
	w.after(time.Second, w.startOperator)
	for _, event := range w.history.Events {
		w.after(event.At, func() { w.happen(event) })
	}

	w.runUntil(dawn.Add(stormLength+90*time.Second), nil)
	if w.deletedAt.IsZero() {
		w.checkSettles()
		w.happen(Event{What: DeletePool})
	}
	w.checkLeavesNothing()
}

// runUntil advances the clock to a time, or until done holds, and reports whether it does.
func (w *world) runUntil(end time.Time, done func() bool) bool {
	for w.breach == nil && len(w.agenda) > 0 && !w.agenda[0].at.After(end) {
		next := heap.Pop(&w.agenda).(appointment)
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
	w.note("** %s", e)
	switch e.What {
	case JobsArrive:
		w.queueJobs(e.N, e.For)
	case JobsCancelled:
		w.queue = nil
		w.publishDemand()
	case Resize:
		w.settings.Size.Max, w.settings.Size.Min = e.N, min(w.history.Min, e.N)
		w.edited()
	case NewImage:
		w.image++
		w.edited()
	case DeletePool:
		if w.deletedAt.IsZero() {
			w.deletedAt = w.now
			w.edited()
		}
	case Restart:
		w.killOperator()
	case AdminRemoves:
		if len(w.runners) > 0 {
			if runner := w.runners[e.N%len(w.runners)]; runner.name != strangerName {
				w.removeRunner(runner.id)
			}
		}
	case Evict, OutOfMemory, NodeDies, PodForceDelete:
		if len(w.pods) > 0 {
			w.disrupt(w.pods[e.N%len(w.pods)], e.What)
		}
	default:
		w.castSpell(e)
	}
}

func (w *world) castSpell(e Event) {
	if end := w.now.Add(e.For); end.After(w.spellEnds[e.What]) {
		w.spellEnds[e.What] = end
	}
	if e.What == Suspended {
		w.edited()
		w.after(e.For, w.edited)
	}
}

func (w *world) edited() {
	w.edits++
	w.settings.Suspend = w.under(Suspended)
	w.wake()
}

func (w *world) hash() string { return "v" + strconv.Itoa(w.image) }

func (w *world) under(spell What) bool { return w.now.Before(w.spellEnds[spell]) }

// often holds half of the time while a spell lasts.
func (w *world) often(spell What) bool { return w.under(spell) && w.random.IntN(2) == 0 }

func (w *world) between(least, most time.Duration) time.Duration {
	return least + time.Duration(w.random.Int64N(int64(most-least)+1))
}

// lag is a short delay, or up to most while a spell lasts.
func (w *world) lag(spell What, most time.Duration) time.Duration {
	if !w.under(spell) {
		most = 50 * time.Millisecond
	}
	return w.between(time.Millisecond, most)
}

func (w *world) note(format string, args ...any) {
	if w.trace != nil {
		w.trace = append(w.trace, fmt.Sprintf("%9.2fs  ", w.now.Sub(dawn).Seconds())+fmt.Sprintf(format, args...))
	}
}

func (w *world) after(delay time.Duration, do func()) {
	w.serial++
	heap.Push(&w.agenda, appointment{at: w.now.Add(delay), order: w.serial, do: do})
}

type appointment struct {
	at    time.Time
	order int
	do    func()
}

type agenda []appointment

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(x any)   { *a = append(*a, x.(appointment)) }

func (a agenda) Less(i, j int) bool {
	return a[i].at.Before(a[j].at) || a[i].at.Equal(a[j].at) && a[i].order < a[j].order
}

func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}

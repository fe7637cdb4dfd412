// Package simulation runs packages pool and runner against a model of GitHub and the cluster, on a virtual clock, and
// checks the operator's promises after every step. A seed fixes everything, and a failure shrinks to a short history.
package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// Kind is a way in which runners register and end.
type Kind string

// The kinds of pool.
const (
	JIT        Kind = "JIT runners"
	OneJob     Kind = "one-job Token runners"
	LongLived  Kind = "long-lived runners that restart on failure"
	SingleUse  Kind = "single-use runners that restart in their pod"
	OwnPreStop Kind = "long-lived runners with a preStop of their own"
	FromGARO   Kind = "long-lived runners, two of them left by GARO"
)

var kinds = []Kind{JIT, JIT, JIT, OneJob, LongLived, SingleUse, OwnPreStop, FromGARO}

// What is a thing that happens to a pool.
type What string

// These happen at once.
const (
	JobsArrive      What = "jobs arrive"
	ShortJobsArrive What = "short jobs arrive"
	JobsCancelled   What = "the waiting jobs are cancelled"
	Resize          What = "the pool is resized"
	NewImage        What = "the image changes"
	DeletePool      What = "the pool is deleted"
	Restart         What = "the operator is killed and restarts"
	Evict           What = "somebody deletes a pod"
	HastyDelete     What = "somebody deletes a pod with a short grace period"
	DiskEviction    What = "the kubelet evicts a pod for disk"
	OutOfMemory     What = "a runner runs out of memory"
	ListenerCrashes What = "a listener crashes"
	NodeDies        What = "a node dies for good"
	AdminRemoves    What = "an admin removes a runner"
	PodForceDelete  What = "a pod is deleted by force"
)

// These last a while.
const (
	Suspended    What = "the pool is suspended"
	InvalidSpec  What = "the spec is invalid"
	NoSession    What = "someone else holds the session"
	StaleCache   What = "the informer lags and reorders"
	LostWrites   What = "writes to Kubernetes lose their replies"
	FailedWrites What = "writes to Kubernetes fail"
	QuotaFull    What = "the quota is used up"
	SlowCalls    What = "calls are slow"
	GitHubDown   What = "GitHub is down"
	Throttled    What = "the credential is rate limited"
	Denied       What = "GitHub denies the credential"
	LostReplies  What = "GitHub's replies are lost"
	LaggingLists What = "lists lag"
	LyingFlags   What = "busy flags lie"
	HoledLists   What = "lists skip entries"
	EmptyLists   What = "lists are empty"
	LaggingCount What = "the count of jobs lags"
	PullFails    What = "the image cannot be pulled"
	MountFails   What = "a volume cannot be mounted"
	StartsCrash  What = "runners crash at their start"
	StartsHang   What = "runners hang at their start"
	ExitsHang    What = "one-job runners hang after their job"
	NoNodes      What = "no node fits"
)

var (
	instant = []What{
		JobsArrive, JobsArrive, JobsArrive, JobsArrive, JobsArrive, JobsArrive, ShortJobsArrive, ShortJobsArrive, JobsCancelled,
		Resize, Resize, NewImage, NewImage, DeletePool, Restart, Restart,
		Evict, HastyDelete, DiskEviction, OutOfMemory, ListenerCrashes, NodeDies, AdminRemoves, PodForceDelete,
	}
	lasting = []What{
		Suspended, InvalidSpec, NoSession, StaleCache, StaleCache, LostWrites, FailedWrites, QuotaFull, SlowCalls,
		GitHubDown, Throttled, Denied, LostReplies, LaggingLists, LyingFlags, LyingFlags, HoledLists, EmptyLists, LaggingCount,
		PullFails, MountFails, StartsCrash, StartsHang, ExitsHang, NoNodes,
	}
)

// Event is one line of a history.
type Event struct {
	At   time.Duration
	What What
	// For is how long a fault lasts, or each job runs.
	For time.Duration
	// N is a number of jobs, a size, or which pod is hit.
	N int
}

// History is a pool and all that happens to it.
type History struct {
	Seed           uint64
	Kind           Kind
	HasSource      bool
	Min, Max, Idle int
	ScaleDownDelay time.Duration
	Cache          Cache
	Scope          Scope
	// Canary is the pool's rolloutStrategy.
	Canary bool
	// Fallback and Yields give the pool a fallback and a yieldAfter.
	Fallback, Yields bool
	// IdleWindow is zero for a pool with fixed spares.
	IdleWindow time.Duration
	// FixedDelays makes everything take its average time.
	FixedDelays bool
	Behavior    Behavior
	Events      []Event
}

// Behavior holds what differs between installations, or what no source settles.
type Behavior struct {
	// UsedRunnerListedFor is how long GitHub lists a one-job runner after its job.
	UsedRunnerListedFor time.Duration
	// LateJobStarted and LateJobCompleted are set if those messages do not end a waiting poll.
	LateJobStarted, LateJobCompleted bool
	// CrashExitsZero is set for a template with its own command, where run.sh hides a crash.
	CrashExitsZero bool
	// ShortTemplateGrace is set for a template with a grace period of 5 seconds.
	ShortTemplateGrace bool
	// StubbornSidecar is set if a sidecar ignores SIGTERM.
	StubbornSidecar bool
}

// eventsWithin is the time within which events begin, and longestFault how long one may last.
const eventsWithin, longestFault = 3 * time.Minute, 2 * time.Minute

// NewHistory draws a history from a seed.
func NewHistory(seed uint64) History {
	random := rand.New(rand.NewPCG(seed, 1))
	upTo := func(limit time.Duration) time.Duration {
		return time.Duration(random.Int64N(int64(limit))).Truncate(10 * time.Millisecond)
	}
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	h := History{
		Seed: seed, Kind: kinds[random.IntN(len(kinds))], HasSource: oneIn(2),
		Max: 1 + random.IntN(6), ScaleDownDelay: time.Duration(random.IntN(2)) * 30 * time.Second,
		Behavior: Behavior{
			UsedRunnerListedFor: time.Duration(random.IntN(3)) * 3 * time.Second, LateJobStarted: oneIn(2), LateJobCompleted: oneIn(4),
			CrashExitsZero: oneIn(2), ShortTemplateGrace: oneIn(6), StubbornSidecar: oneIn(8),
		},
	}
	h.Min, h.Idle = random.IntN(h.Max+1), 1
	if h.HasSource {
		h.Idle = random.IntN(2)
	}
	if h.Kind == FromGARO {
		h.Max = max(h.Max, 2)
	}
	for range 4 + random.IntN(16) {
		event := Event{At: upTo(eventsWithin), What: instant[random.IntN(len(instant))], N: 1 + random.IntN(6)}
		event.For = 100*time.Millisecond + upTo(80*time.Second)
		if random.IntN(5) < 2 {
			event.What, event.For = lasting[random.IntN(len(lasting))], 100*time.Millisecond+upTo(longestFault)
		}
		h.Events = append(h.Events, event)
	}
	h.drawPlacement()
	h.addCache()
	h.addIdleWindow()
	h.drawScope()
	slices.SortStableFunc(h.Events, func(a, b Event) int { return int(a.At - b.At) })
	return withCrossings(withCanary(h))
}

func (h History) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Seed %d: a pool of %d to %d %s, %d spare, scaleDownDelay %s, source of demand: %t.\n%+v\n",
		h.Seed, h.Min, h.Max, h.Kind, h.Idle, h.ScaleDownDelay, h.HasSource, h.Behavior)
	if h.Canary {
		text.WriteString("Its rolloutStrategy is Canary.\n")
	}
	fmt.Fprintf(&text, "Fallback: %t. Yields: %t.\n", h.Fallback, h.Yields)
	if h.Scope.isLarge() {
		fmt.Fprintf(&text, "Its scope is large: %+v\n", h.Scope)
	}
	if h.IdleWindow > 0 {
		fmt.Fprintf(&text, "Its idleWindow is %s.\n", h.IdleWindow)
	}
	if h.Cache.MaxAge > 0 {
		fmt.Fprintf(&text, "Its cache: %+v\n", h.Cache)
	}
	for _, event := range h.Events {
		fmt.Fprintf(&text, "%9s  %s\n", event.At, event)
	}
	return text.String()
}

func (e Event) String() string {
	switch {
	case e.What == JobsArrive:
		return fmt.Sprintf("%d jobs of up to %s arrive", e.N, e.For)
	case e.What == Resize:
		return fmt.Sprintf("maxRunners becomes %d", e.N)
	case (e.What == ScopeGrows || e.What == ScopeShrinks) && e.isNoticedAtOnce():
		return fmt.Sprintf("%s, and another pool has the list read", e.What)
	case e.What == BadSpec:
		return fmt.Sprintf("%s for %s: %s", e.What, e.For, flaws[e.N%len(flaws)])
	case e.What == NoFirstChoice, e.What == ClaimQuota, e.What == NoBinding, e.What == VolumesStuck, slices.Contains(lasting, e.What):
		return fmt.Sprintf("%s for %s", e.What, e.For)
	default:
		return string(e.What)
	}
}

// Shrink returns the shortest history that it can find in which the same promise breaks.
func Shrink(h History, broken Promise, bug Bug) History {
	breaks := func(events []Event) bool {
		shorter := h
		shorter.Events = events
		result := Run(shorter, bug)
		return result.Breach != nil && result.Breach.Promise == broken
	}
	for shrunk := true; shrunk; {
		shrunk = false
		for i := len(h.Events) - 1; i >= 0; i-- {
			without := slices.Delete(slices.Clone(h.Events), i, i+1)
			fewer := slices.Clone(h.Events)
			fewer[i].N--
			if breaks(without) {
				h.Events, shrunk = without, true
			} else if fewer[i].What == JobsArrive && fewer[i].N > 0 && breaks(fewer) {
				h.Events, shrunk = fewer, true
			}
		}
	}
	return h
}

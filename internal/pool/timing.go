package pool

import (
	"time"

	"github.com/runneroperator/runner-operator/internal/runner"
)

const (
	// listTTL is the age past which a runner's entry justifies no removal.
	listTTL = 30 * time.Second
	// shortestListInterval and longestListInterval bound the time between runner lists while something is awaited.
	shortestListInterval = 250 * time.Millisecond
	longestListInterval  = 10 * time.Second
	// shortestLookupInterval is longer, because each state that a lookup finds is charged for that runner alone.
	shortestLookupInterval = time.Second
	// afterFrugalPoll is how long after a poll a spare is looked up, while the source is short of requests.
	afterFrugalPoll = 10 * time.Second
	// afterSource is how long a read waits for the source of demand to make it unnecessary.
	afterSource = 2 * runner.SourceLag
	// denialTimeout is how long GitHub must deny the credentials before a deleted pool stops trying them.
	denialTimeout = 10 * time.Second
	// cleanupTimeout is how long deregistration is still tried after drainTimeout has run out.
	cleanupTimeout = 30 * time.Second

	// unreportedJobTimeout is how long a job that the source has not named is taken for one that it counts as waiting.
	unreportedJobTimeout = 10 * time.Second
	// pickUpTimeout is how long a runner may idle beside a waiting job before it is plain that it does not get it.
	pickUpTimeout = time.Minute

	// seenAtCreation is how soon after its creation we must see a pod to time its start.
	seenAtCreation = 5 * time.Second
	// volumeCheckDelay is how long a pod may be Pending on a node before its volumes are checked.
	volumeCheckDelay = 3 * time.Second
	// schedulerTimeout is how long a pod may wait for a scheduler to look at it before the pool says so.
	schedulerTimeout = 8 * time.Second
	// slowStart is the same for a pod that has a node and is not online.
	slowStart = 30 * time.Second
	// slowPool is the same for a pool in which no runner at all comes online.
	slowPool = 35 * time.Second
	// offlineDelay is the same for a runner that has gone offline.
	offlineDelay = 10 * time.Second
	// roomTimeout is how long a pool with no working runner may wait for a node or for quota, and still be Ready.
	roomTimeout = 5 * time.Minute
	// stuckTimeout is how long a stuck pod is left to the kubelet, and for people to look at.
	stuckTimeout = 30 * time.Second
	// startBackoffTTL is how long failed starts are remembered by a pool that has stopped trying.
	startBackoffTTL = time.Minute

	// giveWayAfter is how long a pool may fail to start runners before it leaves shared jobs to other pools.
	giveWayAfter = 30 * time.Second
	// giveWayFor is how long it goes on doing so once it has no job to fail on.
	giveWayFor = 3 * time.Minute

	// versionTTL is how long a pool with no runners is taken to start the version that it last had: a tag can move.
	versionTTL = 24 * time.Hour
)

// timers holds when each lasting condition of a pool began. Decide works out the next ones, and Begin stores them.
type timers struct {
	// surplus is for more runners than the pool needs.
	surplus time.Time
	// idleBesideJobs is for jobs that wait although a runner is idle.
	idleBesideJobs time.Time
	// lacking is for fewer runners than the pool wants, with none coming online and no known cause.
	lacking time.Time
	// noRoom is for pods that wait for a node or for quota while no runner works.
	noRoom time.Time
	// unable is for runners that cannot be started. It leads to giving way, which lasts until giveWayUntil.
	unable, giveWayUntil time.Time
}

func (t *timers) endGivingWay() { t.unable, t.giveWayUntil = time.Time{}, time.Time{} }

// since returns when a condition began, given when it was last known to have. It is zero unless the condition holds.
func since(began time.Time, holds bool, now time.Time) time.Time {
	switch {
	case !holds:
		return time.Time{}
	case began.IsZero():
		return now
	default:
		return began
	}
}

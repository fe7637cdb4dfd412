package pool

import (
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
)

// presence is whether a runner has a pod.
type presence int

const (
	// absent slots have no pod, though a registration may remain.
	absent presence = iota
	// creating slots wait for the answer to Create.
	creating
	// unanswered slots got none: the pod may exist, or appear later.
	unanswered
	// rumoured slots had a pod when this operator took the lead, which its cache has not shown.
	rumoured
	present
	// stray slots are registrations with the pool's hash that no known pod backs.
	stray
	// foreign slots are such registrations whose pod is no longer the pool's.
	foreign
)

// slot is all that is known of one runner: its pod, its registration and what is being done to it.
type slot struct {
	name     string
	presence presence
	// since is when the slot was first known. Nothing times out on evidence from before.
	since time.Time

	pod Pod
	// direct is set while pod came from the API server itself, and no write of ours has failed since.
	direct bool
	// confirmAt, if set, is when to read the pod past the cache.
	confirmAt time.Time
	cacheWait time.Duration
	// seenIn is the last observation in which the cache held the pod.
	seenIn uint64
	// runningSince and endedAt are when we saw the runner container start and end, on our own clock.
	runningSince, endedAt time.Time
	phaseSince            time.Time
	// deletedBy is the deadline of our own Delete, laid over the cache.
	deletedBy time.Time

	id int64
	// online is what the latest list says, and heardAt when a list or a job last showed it.
	online, everOnline bool
	heardAt, idleSince time.Time
	// unregistered is set while GitHub is known to hold no registration of this name.
	unregistered bool
	// unmatchedSince is set when GitHub knew no such runner, yet the pod can register by itself.
	unmatchedSince time.Time
	// askedAt is when GitHub last gave either answer.
	askedAt time.Time

	busy, everBusy bool
	busySince      time.Time
	// cutShort is set when a new registration has replaced one that had a job.
	cutShort bool
	// busyUntil is the time up to which a list that calls the runner idle is not believed.
	busyUntil time.Time
	// job is the latest job that the source named, and onJob whether it still says that it runs.
	job       demand.Job
	onJob     bool
	jobDoneAt time.Time
	markedJob string

	// judged is set once an exit has been put down as a finished job, a lost job or a failed start.
	judged, usedUp, failed, lost bool

	// doing is the action under way, and motive why the runner is being removed.
	doing  Verb
	motive Motive
	// writes paces this slot's calls to Kubernetes, and removal those to GitHub.
	writes, removal backoff
}

// State is what a runner means for the pool's size.
type State string

// The states of a runner that has a pod.
const (
	// Starting runners are on their way, and count as capacity.
	Starting State = "starting"
	// Idle runners are online with no job.
	Idle State = "idle"
	// Busy runners have a job.
	Busy State = "busy"
	// Unknown runners were online, and now are offline or missing from the list.
	Unknown State = "unknown"
	// Stuck runners visibly cannot start.
	Stuck State = "stuck"
	// Finished runners will take no more jobs.
	Finished State = "finished"
	// Leaving runners are being removed.
	Leaving State = "leaving"
)

// States lists every State.
var States = []State{Starting, Idle, Busy, Unknown, Stuck, Finished, Leaving}

func (s *slot) state() State {
	switch {
	case s.presence == unanswered:
		return Stuck
	case !s.mayHavePod():
		return Finished
	case s.presence != present:
		return Starting
	case s.pod.Phase == Ended:
		return Finished
	case s.terminating() || s.motive != "":
		return Leaving
	case s.pod.OneJob && !s.jobDoneAt.IsZero():
		return Finished
	case s.busy:
		return Busy
	case s.stuck():
		return Stuck
	case s.online:
		return Idle
	case s.everOnline:
		return Unknown
	default:
		return Starting
	}
}

func (s *slot) stuck() bool {
	// A single-use image exits 0 after each job, and the kubelet's pause before the next run is no fault.
	betweenJobs := s.everOnline && s.pod.ExitCode == 0 && s.pod.Trouble == nil
	crashLooping := s.failed && s.pod.Restarts > 0 && !s.online
	return s.pod.Phase == Blocked || s.pod.Phase == Restarting && !betweenJobs || crashLooping
}

func (s *slot) unmatched() bool { return !s.unmatchedSince.IsZero() }

// pair notes the registration that bears the pod's name.
func (s *slot) pair(id int64) { s.id, s.unregistered, s.unmatchedSince = id, false, time.Time{} }

func (s *slot) terminating() bool { return s.pod.terminating() || !s.deletedBy.IsZero() }

// deadline is when the grace period of a terminating pod ends.
func (s *slot) deadline() time.Time {
	if s.pod.terminating() && (s.deletedBy.IsZero() || s.pod.Deadline.Before(s.deletedBy)) {
		return s.pod.Deadline
	}
	return s.deletedBy
}

// mayHavePod holds unless the pod is known not to exist.
func (s *slot) mayHavePod() bool {
	return s.presence != absent && s.presence != stray && s.presence != foreign
}

// mayRegister holds while the pod can register by itself, so that GitHub's not knowing it settles nothing.
func (s *slot) mayRegister(now time.Time) bool {
	beyondHope := s.terminating() && (s.pod.Cause == NodeLost || !now.Before(s.deadline()))
	return s.presence == present && !s.pod.JIT && s.pod.Phase != Ended && !beyondHope
}

// mayComeBack holds for a pod that the kubelet can restart, to register and take a job, before it hears of the
// pod's deletion. It keeps its grace period: our hook waits for that job, and ends at once without one.
func (s *slot) mayComeBack() bool {
	return s.pod.RestartsAlways && s.pod.Guard == WaitsForJob && s.pod.Phase != Ended && s.pod.Cause != NodeLost
}

// justRestarted holds while the registration of this name may be that of the container's previous run.
func (s *slot) justRestarted(now time.Time) bool {
	return s.pod.Restarts > 0 && s.pod.Phase == Running && (!s.online || now.Before(s.runningSince.Add(silenceLimit)))
}

// serving holds while the runner's pod is there to stay.
func (s *slot) serving() bool {
	return s.mayHavePod() && s.pod.Phase != Ended && !s.terminating()
}

func (s *slot) action(verb Verb) Action {
	return Action{Verb: verb, Runner: s.name, Pod: s.pod, Motive: s.motive}
}

package pool

import (
	"cmp"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/times"
)

// While a pool has a candidate, its other rules work on the proven spec and see a canary only as a place taken.

const (
	ruleCanary = "canary"
	// sidecarTimeout is how long a rollout waits for the place of a terminating pod whose runner has exited.
	sidecarTimeout = time.Minute
)

var (
	failedCanary = runner.Selection{Rule: ruleCanary, Reason: runner.NotStarting}
	formerCanary = runner.Selection{Rule: ruleCanary, Reason: runner.Outdated}
	makesWay     = runner.Selection{Rule: ruleCanary, Reason: runner.Outdated}
)

// CanarySummary is how far the current spec of a Canary pool is from being proven.
type CanarySummary struct {
	// Awaited says what the spec waits for. It is nil once it is proven, and while the pool may have no runner.
	Awaited *problem.Problem
	// Failure is why the latest canary of a candidate failed.
	Failure *problem.Problem
	// SlowPod is Summary.SlowPod for a canary.
	SlowPod bool
}

// provesFirstSpec is true for a Canary pool with no proven spec to serve from. It runs the current one as any pool
// does, but keeps a runner even at zero.
func (d *decision) provesFirstSpec() bool {
	return d.Settings.Canary && !d.spec.seenOnline && d.Candidate.Hash == ""
}

// runCanary keeps one runner of the candidate on its way. It runs in a frozen pool too, since the candidate may be
// what repairs it.
func (d *decision) runCanary() {
	if d.Candidate.Hash == "" {
		return
	}
	mayCall := d.Candidate.Problem == nil && !d.Candidate.Unprepared && !d.Demand.Standby && d.inputs.CanCall &&
		!d.Listing.At.IsZero() && d.size.Max > 0
	d.requeueAt(d.canary.calls.At)
	mayCall = mayCall && !d.now.Before(d.canary.calls.At)
	for _, m := range d.canaries {
		if m.Counts(d.now) && !d.removeCanary(m) && mayCall && m.InFlight == "" {
			d.continueCanary(m)
		}
	}
	placeHeld := slices.ContainsFunc(d.runners, d.holdsCanarysPlace)
	if d.requeueAt(d.canary.starts.At); mayCall && !placeHeld && !d.now.Before(d.canary.starts.At) {
		d.startCanary()
	}
}

// holdsCanarysPlace is true for a pod that the next canary waits for, or the two would hold two places.
func (d *decision) holdsCanarysPlace(m *member) bool {
	mayNeverGo := m.PodState == runner.Terminating && (m.Pod.NodeSilent || !d.now.Before(m.Pod.Deadline))
	// A new operator knows only the name of a pod that its informer has yet to show.
	unread := m.PodState == runner.Expected && m.Variant.Hash == ""
	role := d.roleOf(m)
	// A former canary that cannot be removed yet may stay for startTimeout. Only a pool with no place to spare waits for that.
	awaited := role == RoleFormerCanary && (d.isOnItsWayOut(m) || d.sparePlaces() <= 0)
	return m.Counts(d.now) && !mayNeverGo && (unread || role == RoleCanary || awaited)
}

func (d *decision) removeFormerCanaries() {
	for _, m := range d.formerCanaries {
		if !isOver(m.State()) {
			d.removeUnstarted(m, formerCanary)
		}
	}
}

// liveCanaries counts those that are not on their way out.
func (d *decision) liveCanaries() (count int) {
	for _, m := range d.canaries {
		if !isOver(m.State()) {
			count++
		}
	}
	return count
}

func (d *decision) isOnItsWayOut(m *member) bool {
	state := m.State()
	return isOver(state) || d.selected[m].Removes() && state != runner.Busy
}

// sparePlaces is how many places under maxRunners the proven spec has no use for. It is negative if it lacks some.
func (d *decision) sparePlaces() int { return d.size.Max - d.pods - max(0, d.desired-d.usable) }

// removeCanary selects a canary that is to go, and reports whether it did. One that has failed stays for people to
// look at, until the next try or until its place is needed.
func (d *decision) removeCanary(m *member) bool {
	remove := d.pods > d.size.Max && d.usable >= d.size.Max || m.failedCanary && d.sparePlaces() < 0
	if waitsForNode(m) {
		// Another pod would only wait for the same node.
		d.requeueAt(d.nodeDeadline(m))
	} else if m.State() == runner.Stuck {
		nextTry := times.Later(d.canary.starts.At, m.FirstSeen.Add(stuckTimeout))
		d.requeueAt(nextTry)
		remove = remove || !d.now.Before(nextTry)
	}
	return remove && d.selectRunner(m, failedCanary)
}

// continueCanary takes the next step of a canary's start, as scaleUp does for other runners.
func (d *decision) continueCanary(m *member) {
	switch d.requeueAt(m.Retries[runner.Confirm].At); {
	case m.PodState == runner.Ambiguous && d.pods <= d.size.Max:
		d.planAction(m, runner.Step{Rule: ruleCanary, Action: runner.Create})
	case !awaitsRegister(m):
	case m.Expectation.FromAPIServer:
		d.planAction(m, runner.Step{Rule: ruleCanary, Action: runner.Register})
	case !d.now.Before(m.Retries[runner.Confirm].At):
		d.take(m, runner.Step{Rule: ruleCanary, Action: runner.Confirm})
	}
}

// startCanary creates a canary in a spare place. In a full pool it takes a place from the proven spec, when its turn
// has come.
func (d *decision) startCanary() {
	d.requeueAt(d.canary.turnAt)
	hasTurn := d.Candidate.Admitted && !d.now.Before(d.canary.turnAt)
	switch {
	case d.sparePlaces() > 0, hasTurn && d.pods < d.size.Max:
		// The canary takes a place, but no part of the proven spec's batch.
		batch := d.startsInFlight
		d.create(ruleCanary, d.Candidate.Hash)
		d.newCanaries, d.startsInFlight = 1, batch
	case hasTurn && !slices.ContainsFunc(d.runners, func(m *member) bool { return m.Counts(d.now) && d.isOnItsWayOut(m) }):
		d.makeWayForCanary()
	}
}

// makeWayForCanary selects the runner that the pool can best do without. Of equal ones that is the newest, so that
// each try costs the same place.
func (d *decision) makeWayForCanary() {
	rank := func(m *member) int {
		switch {
		case !d.isUsable(m):
			return 0
		case m.Pod.NeverRan():
			return 1
		case !m.HasJob():
			return 2
		case m.Run.Registration.Cordoned:
			return 3
		default:
			return 4
		}
	}
	order := slices.Clone(d.runners)
	slices.SortStableFunc(order, func(a, b *member) int { return cmp.Or(rank(a)-rank(b), b.Pod.Created.Compare(a.Pod.Created)) })
	for _, m := range order {
		d.requeueAt(d.pickUpDeadline(m))
		// A one-job runner frees its place when its job ends.
		leavesByItself := m.Pod.OneJob && (m.HasJob() || d.now.Before(d.pickUpDeadline(m)))
		registers := aboutToRegister(m) && d.isUsable(m)
		switch {
		case leavesByItself || registers || !m.HasPod():
		case !m.Pod.NeverRan() && d.sourcesWork() && !d.requestFreshEntry(m):
			// A runner with a newer entry must not go in this one's place.
			return
		case (m.Pod.NeverRan() || d.sourcesWork()) && d.selectRunner(m, makesWay):
			return
		}
	}
}

// inputsFor returns what a runner's rules go by. A canary has a backoff of its own, and is replaced in a frozen pool too.
func (d *decision) inputsFor(m *member) *runner.Inputs {
	if !d.canary.isOfCandidate(m) {
		return &d.inputs
	}
	inputs := d.inputs
	inputs.Frozen, inputs.StartDelay = false, d.canary.starts.Delay
	if d.sparePlaces() < 0 {
		inputs.StartDelay = 0
	}
	return &inputs
}

// surge is how many runners a Canary pool starts ahead of removing idle ones of an earlier spec, so that it has as many
// online as it would have with no rollout. Each that comes online allows one more.
func (d *decision) surge() int {
	if !d.surges() {
		return 0
	}
	return min(d.outdatedIdle, max(1, d.upToDateReady), d.surgeRoom())
}

func (d *decision) surges() bool {
	return d.Settings.Canary && d.spec.proven && d.outdated > 0 && d.surgeRoom() > 0
}

// surgeRoom is how many places a rollout has for successors. It leaves out those that a sidecar holds long after the
// runner's exit, or each runner would take a whole grace period.
func (d *decision) surgeRoom() int {
	room := d.size.Max - d.desired
	for _, m := range d.runners {
		if m.PodState == runner.Terminating && m.Pod.Phase == runner.Ended && m.Counts(d.now) {
			heldAt := m.Run.EndedAt.Add(sidecarTimeout)
			if d.requeueAt(heldAt); !d.now.Before(heldAt) {
				room--
			}
		}
	}
	return room
}

// startsOnPreviousSpec is true for a runner that was on its way when a canary came online. A job may be waiting for it.
func (d *decision) startsOnPreviousSpec(m *member) bool {
	return m.Pod.Hash == d.spec.previous && m.State() == runner.Starting && m.Pod.Problem == nil && d.isUsable(m)
}

func (d *decision) summarizeCanary() CanarySummary {
	var sum CanarySummary
	if d.size.Max == 0 || d.Candidate.Hash == "" && !d.provesFirstSpec() {
		sum.Failure = d.Candidate.Problem
		return sum
	}
	sum.Failure = cmp.Or(d.Candidate.Problem, d.canary.failure)
	if d.provesFirstSpec() {
		sum.Awaited = problem.New(v1alpha1.ReasonStarting, "The pool waits until one runner has come online, to prove its spec.")
		return sum
	}
	obstacle, exists := d.canary.calls.Problem, d.newCanaries > 0
	for _, m := range d.canaries {
		if m.MayHavePod() {
			obstacle, exists = cmp.Or(obstacle, m.Pod.Problem), true
			sum.SlowPod = sum.SlowPod || d.isSlow(m)
		}
	}
	sum.Awaited = problem.New(v1alpha1.ReasonRollingOut, "Jobs run on the last proven spec until a canary of the new one has come online.")
	switch {
	case obstacle != nil:
		sum.Awaited = sum.Awaited.WithFix("%s", obstacle)
	case !exists && d.sparePlaces() <= 0:
		sum.Awaited = sum.Awaited.WithFix("The canary waits for a place under spec.maxRunners.")
	}
	return sum
}

// canaryLimit explains a job that waits because a canary has its place.
func (d *decision) canaryLimit() *problem.Problem {
	holdsPlace := func(m *member) bool { return m.Counts(d.now) }
	if d.usable >= d.desired || d.pods < d.size.Max || d.states[runner.Idle] > 0 ||
		!slices.ContainsFunc(slices.Concat(d.canaries, d.formerCanaries), holdsPlace) {
		return nil
	}
	return d.canaryHasPlace()
}

func (d *decision) canaryHasPlace() *problem.Problem {
	return problem.New(v1alpha1.ReasonAtMaxRunners,
		"A canary has one of the pool's %d places, so further jobs wait.", d.size.Max).WithFix("Raise spec.maxRunners by one.")
}

// isSlow is true for a pod that has had a node for a few seconds and has not started.
func (d *decision) isSlow(m *member) bool {
	if m.PodState != runner.Present || m.Pod.Phase != runner.Pending || m.Pod.Scheduled.IsZero() {
		return false
	}
	slowAt := m.FirstSeen.Add(volumeCheckDelay)
	d.requeueAt(slowAt)
	return !d.now.Before(slowAt)
}

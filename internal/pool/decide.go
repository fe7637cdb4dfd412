package pool

import (
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/volumes"
)

// Plan is what a pool should do now.
type Plan struct {
	// Actions has no runner's name on a Create for a new one. State.Begin names it.
	Actions []runner.Action
	// ReadList asks for a newer runner list.
	ReadList bool
	// In a large scope that reads no runner. Lookups names those to read, and ReadWholeList asks for all.
	Lookups       []github.Lookup
	ReadWholeList bool
	// Volumes is what to do about the cache volumes, apart from the leases in Actions.
	Volumes volumes.Plan
	// Capacity is how many jobs the source of demand may give the pool at once.
	Capacity int
	// RequeueAt is when to decide again if nothing happens before.
	RequeueAt time.Time
	// BurstUntil is how long other writes should give way to the pool's starts.
	BurstUntil time.Time

	// Release is set when a deleted pool has no more reason to stay.
	Release bool
	// Abandoned is set beside Release when registrations may remain at GitHub.
	Abandoned bool
	// CleanupDeadline is set beside Release: no clean-up is worth waiting for after it.
	CleanupDeadline time.Time

	Summary Summary
	// Runners is filled in only for Observed.Explain.
	Runners []Explanation

	timers timers
	yield  yieldState
}

// maxInFlight bounds a pool's actions in flight, other than starts.
const maxInFlight = 32

// decision is the working state of one call to Decide.
type decision struct {
	Snapshot
	now  time.Time
	plan Plan

	schedule *v1alpha1.Schedule
	size     Size
	roster
	counts
	inputs runner.Inputs
	// selected holds the runners that the pool wants to be rid of.
	selected map[*member]runner.Selection
	// planned holds the action that this plan has for each runner, if any.
	planned map[*member]runner.ActionType
	// lookedUp holds the runners in plan.Lookups. awaitsEntries is set if a surplus stays only for want of entries.
	lookedUp      map[*member]bool
	awaitsEntries bool
	// leases is nil unless the pool has a cache, or volumes left from one.
	leases *volumes.Planner
	// extraPod is what fallBack asks of scaleUp. moving is set while an idle runner is to leave its fallback placement.
	extraPod extraPod
	moving   bool
}

// Decide returns the plan for a snapshot. It changes nothing.
func Decide(seen Snapshot, now time.Time) Plan {
	d := &decision{Snapshot: seen, now: now, roster: seen.roster(), selected: map[*member]runner.Selection{}, planned: map[*member]runner.ActionType{}}
	d.plan.RequeueAt = now.Add(seen.Settings.Period)

	d.chooseSize()
	d.count()
	d.inputs = d.ruleInputs()
	d.beginVolumes()
	d.putStartsFirst()
	startFault, startLimit := d.startProblems()

	switch {
	case d.draining():
		d.drain()
	case d.Frozen == nil:
		d.replaceStuck()
		d.rollOut(startFault != nil || startLimit != nil)
		d.removeFormerCanaries()
		d.replaceVolumes()
		d.fallBack()
		d.scaleDown()
		d.runCanary()
		d.scaleUp()
	default:
		d.runCanary()
	}
	d.runRules()
	d.endVolumes()
	d.scheduleLists()
	d.summarize(startFault, startLimit)
	d.offerCapacity(startLimit != nil)
	d.yieldCapacity()
	return d.plan
}

func (d *decision) chooseSize() {
	var change time.Time
	d.schedule, change = d.Settings.Schedules.Active(d.now)
	d.requeueAt(change)
	if !d.draining() {
		d.size = d.Settings.Size.Under(d.schedule)
	}
	d.followDemand()
	if d.provesFirstSpec() {
		d.size.Min = min(max(d.size.Min, 1), d.size.Max)
	}
}

func (d *decision) ruleInputs() runner.Inputs {
	in := runner.Inputs{
		Now: d.now, ListFailing: d.Listing.Problem != nil,
		HasSource: d.Settings.HasSource, DemandAt: d.Demand.At,
		CanCall: d.Connected && !d.Listing.Problem.Denied(), LockedOut: !d.Connected,
		Draining: d.draining(), Frozen: d.Frozen != nil && !d.draining(),
		StartTimeout: d.Settings.StartTimeout, DrainTimeout: d.Settings.DrainTimeout, StartDelay: d.starts.Delay,
		BlocksEviction: d.Settings.BlocksEviction,
	}
	if d.deleting() {
		in.DrainDeadline = d.DeletedAt.Add(d.Settings.DrainTimeout)
	}
	if denied := d.lists.deniedSince; !denied.IsZero() {
		d.requeueAt(denied.Add(denialTimeout))
		in.LockedOut = d.now.Sub(denied) >= denialTimeout
	}
	return in
}

// runRules asks each runner for its next step. Removals that have begun come first, because a deregistered runner
// that keeps its pod may register again. New removals come next, so that they are not held up by labels.
func (d *decision) runRules() {
	priority := func(m *member) int {
		switch {
		case m.Removal != "":
			return 0
		case d.selected[m].Removes():
			return 1
		default:
			return 2
		}
	}
	for pass := range 3 {
		for _, m := range d.runners {
			if priority(m) == pass {
				d.runRulesFor(m)
			}
		}
	}
}

func (d *decision) runRulesFor(m *member) {
	var step, soonest runner.Step
	var due bool
	d.requeueAt(m.ResultDeadline())
	if d.planned[m] == "" {
		d.inputs.Selection, d.inputs.ListedAt = d.selected[m], d.listedAt(m)
		step, due = m.Next(d.inputsFor(m), func(waiting runner.Step) {
			if waiting.NeedsList {
				d.requestEntry(m, waiting.At)
			} else {
				d.requeueAt(waiting.At)
			}
			if soonest.Action == "" || waiting.At.Before(soonest.At) {
				soonest = waiting
			}
		})
	}
	if due {
		soonest = step
		d.take(m, step)
	}
	if d.Explain {
		d.plan.Runners = append(d.plan.Runners, d.explain(m, soonest))
	}
}

// take plans a step other than a start, if there is room for one more action.
func (d *decision) take(m *member, step runner.Step) {
	if d.inFlight < d.limitInFlight(maxInFlight) {
		d.inFlight++
		d.planAction(m, step)
	}
}

func (d *decision) planAction(m *member, step runner.Step) {
	d.planned[m] = step.Action
	d.plan.Actions = append(d.plan.Actions, m.Action(step, d.now))
}

// limitInFlight lowers a limit while the operator is overloaded. One is always left, so that no pool waits for another.
func (d *decision) limitInFlight(usual int) int {
	if d.Overloaded {
		return 1
	}
	return usual
}

func (d *decision) deleting() bool { return !d.DeletedAt.IsZero() }

func (d *decision) draining() bool { return d.deleting() || d.Settings.Suspend }

// requeueAt has the pool decided again at a time, unless that has passed.
func (d *decision) requeueAt(t time.Time) {
	if t.After(d.now) && t.Before(d.plan.RequeueAt) {
		d.plan.RequeueAt = t
	}
}

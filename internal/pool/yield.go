package pool

import (
	"cmp"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/backoff"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/times"
)

// This file lowers the capacity of a scale set that cannot start runners, so that other sets get its jobs.

// settleTime is how long starts must go without trouble before a set reopens that has not been seen to grow. It is
// also how long a place that a runner has freed may stay unused before it is taken to be lost.
const settleTime = 20 * time.Second

// probeBackoff takes the place of runner.StartBackoff in a yielding pool, which must notice a fix well within a minute.
var probeBackoff = backoff.Backoff{Base: runner.StartBackoff.Base, Max: 15 * time.Second}

var awaitingProbe = problem.New(v1alpha1.ReasonStartDelayed, "The pool waits for a new runner to show that it can grow again.")

// trouble is a run of failures. A success ends it, and the removal of what failed does not.
type trouble struct {
	// since is set while it lasts.
	since time.Time
	// seenAt is when the latest failure showed, and workedAt when the latest success did.
	seenAt, workedAt time.Time
	// latest is the failure that showed at seenAt.
	latest *problem.Problem
	// avoidsVolumes is set once a cache volume has held up a probe. The next ones go without, to show if the cluster works.
	avoidsVolumes bool
}

func (t *trouble) lasts() bool { return !t.since.IsZero() }

func (t *trouble) onSuccess(now time.Time) {
	t.since, t.workedAt, t.avoidsVolumes = time.Time{}, now, false
}

// onFailure records a failure that has shown since a time, and returns when the trouble will have lasted for timeout.
func (t *trouble) onFailure(why *problem.Problem, from, now time.Time, timeout time.Duration) time.Time {
	t.since, t.seenAt, t.latest = cmp.Or(t.since, times.Later(from, t.workedAt)), now, why
	return t.since.Add(timeout)
}

// yieldState is what a pool with scaling.yieldAfter knows of its ability to grow. Observe records the successes.
// Decide adds the failures, and Begin stores the result.
type yieldState struct {
	starts, jobPods trouble
	// cause is set while the pool yields. forJobPods is set if job pods have been in trouble meanwhile.
	cause      *problem.Problem
	forJobPods bool
	// level is how many runners the cluster has shown that it can hold. A start that only refills a freed place is no
	// reason to reopen.
	level int
	// belowLevel is since when fewer have worked although starts fail, and calm since when none has failed.
	belowLevel, calm time.Time
}

func (y *yieldState) yielding() bool { return y.cause != nil }

// onFound takes in a pod that an earlier operator made.
func (y *yieldState) onFound(m *member) {
	if m.scheduling.foundRunning {
		y.starts.workedAt = times.Later(y.starts.workedAt, m.Pod.Scheduled)
	}
}

// onCameOnline ends the trouble with starts, unless the news is of a start before it. The source of demand may name the
// job of a runner that has long ended, and a list may still show its registration.
func (y *yieldState) onCameOnline(m *member, now time.Time) {
	isOldNews := m.Pod.UID == "" || !m.CanRun() && cmp.Or(m.Run.StartedAt, m.Run.EndedAt).Before(y.starts.since)
	if !m.scheduling.foundRunning && !isOldNews {
		y.starts.onSuccess(now)
	}
}

// YieldSummary is how a pool with scaling.yieldAfter stands.
type YieldSummary struct {
	// Capacity is what the set advertises. It is nil for any other pool.
	Capacity *int
	// Notice is set while the pool yields.
	Notice *problem.Problem
}

// observeYield resumes an earlier operator's yielding, and takes in the job pods that have got a node.
func (s *State) observeYield(seen *Observed, now time.Time) {
	if seen.Settings.YieldAfter == 0 {
		s.yield = yieldState{}
		return
	}
	if s.observations == 1 && seen.WasYielding {
		s.yield.cause, s.yield.starts.since = awaitingProbe, now
	}
	if starts := &s.yield.starts; s.yield.yielding() && starts.lasts() && slices.ContainsFunc(s.runners, (*member).waitsForVolume) {
		starts.avoidsVolumes = true
	}
	for _, pod := range seen.JobPods {
		if m := s.byName[pod.Runner]; m != nil && pod.HasNode && !m.jobPodHadNode {
			m.jobPodHadNode = true
			s.yield.jobPods.onSuccess(now)
		}
	}
}

func (s *State) startBackoff() backoff.Backoff {
	if s.yield.yielding() {
		return probeBackoff
	}
	return runner.StartBackoff
}

// yieldTarget is the size that keeps a pool trying for one more runner, even if GitHub gives it no job. Nothing else
// could end its trouble.
func (d *decision) yieldTarget() int {
	switch y := &d.yield; {
	case y.starts.lasts():
		return min(d.ready()+d.slowStarts+1, d.size.Max)
	case y.yielding() && !y.forJobPods:
		return Target(Size{Idle: 1, Max: d.size.Max}, d.states[runner.Busy], d.assigned)
	default:
		return 0
	}
}

// slowAt returns when a pod that has a node will have failed to come online for yieldAfter. It is zero for any other.
// The fault may be that node's alone, so such a pod is no probe.
func (d *decision) slowAt(m *member) time.Time {
	if d.Settings.YieldAfter == 0 || m.State() != runner.Starting || m.Pod.Scheduled.IsZero() || !d.isUsable(m) {
		return time.Time{}
	}
	return times.Later(m.Pod.Scheduled, m.Run.Since).Add(d.Settings.YieldAfter)
}

func (d *decision) isSlowStart(m *member) bool {
	at := d.slowAt(m)
	return !at.IsZero() && !d.now.Before(at)
}

// startFailure returns what keeps new runners from coming online now, and since when it has.
func (d *decision) startFailure() (why *problem.Problem, from time.Time) {
	why, from = cmp.Or(d.Frozen, d.startError(), d.starts.Problem), d.now
	for _, m := range d.scaled() {
		if found, at := d.podFailure(m); found != nil {
			why = cmp.Or(why, found)
			from = times.Earlier(from, at)
		}
	}
	return why, from
}

// podFailure leaves out the pods that visibly cannot start, which the pool's backoff stands for.
func (d *decision) podFailure(m *member) (*problem.Problem, time.Time) {
	d.requeueAt(d.slowAt(m))
	switch {
	case d.isOutdated(m):
		// Its spec may be the cause.
	case d.isSlowStart(m):
		if from := d.slowAt(m).Add(-d.Settings.YieldAfter); !from.Before(d.yield.starts.workedAt) {
			return m.DelayProblem(), from
		}
	case m.unschedulable():
		// A pool that has a fallback can grow until that fails too.
		if d.Settings.FallbackAfter == 0 || m.hasFallback() {
			return m.Pod.Problem, m.scheduling.refusedSince
		}
	case m.awaitsNode() && m.Pod.Phase == runner.Pending && m.Pod.Problem == nil:
		if d.requeueAt(m.Run.Since.Add(schedulerTimeout)); d.now.Sub(m.Run.Since) >= schedulerTimeout {
			return noScheduler, m.Run.Since
		}
	}
	return nil, time.Time{}
}

func (d *decision) podFails(m *member) bool {
	why, _ := d.podFailure(m)
	return why != nil
}

// workingRunners counts the runners that are online and whose job waits for no node. Of those, placed have a job pod
// on one.
func (d *decision) workingRunners() (working, placed int) {
	waits := map[string]bool{}
	for _, pod := range d.JobPods {
		waits[pod.Runner] = waits[pod.Runner] || pod.Unschedulable != nil
	}
	for _, m := range d.runners {
		if m.State().Online() && !waits[m.Name] {
			working++
			if m.jobPodHadNode {
				placed++
			}
		}
	}
	return working, placed
}

// yieldCapacity decides how many jobs a scale set with yieldAfter asks for.
func (d *decision) yieldCapacity() {
	y := &d.plan.yield
	switch *y = d.yield; {
	case d.Settings.YieldAfter == 0:
		return
	case d.size.Max == 0:
		*y = yieldState{}
	case d.hasUnlisted(func(m *member) bool { return !m.HasJob() }):
		// Nothing is known to work yet, and GitHub takes no job back.
		d.plan.Capacity = 0
	default:
		d.plan.Capacity = min(d.advanceYield(y), d.size.Max)
		if d.plan.Capacity == d.size.Max && d.canaryBlocksLastPlace() {
			d.plan.Capacity--
			d.plan.Summary.Limits = append(d.plan.Summary.Limits, d.canaryHasPlace())
		}
	}
	sum := &d.plan.Summary
	sum.Yield.Capacity = new(d.plan.Capacity)
	if y.yielding() {
		sum.Yield.Notice = problem.New(v1alpha1.ReasonYielding, "The pool has been unable to grow for spec.scaling.yieldAfter, so its "+
			"scale set asks GitHub only for the jobs that it can run. It reopens by itself.").WithFix("The condition ScalingLimited gives the cause.")
		// Jobs may be waiting unseen, so the cause shows between two probes too.
		sum.Limits = append(sum.Limits, y.cause)
	}
}

// canaryBlocksLastPlace is true if this plan leaves the pool full, and its canary has been starting for yieldAfter. One
// that has failed does not count, because it gives its place to the next job. The canary of an earlier spec counts
// until it is gone.
func (d *decision) canaryBlocksLastPlace() bool {
	pods := d.pods
	for i := range d.plan.Actions {
		if a := &d.plan.Actions[i]; a.Type == runner.Create && a.Runner == "" {
			pods++
		}
	}
	isLate := func(m *member) bool {
		at := m.FirstSeen.Add(d.Settings.YieldAfter)
		d.requeueAt(at)
		return m.Counts(d.now) && !d.now.Before(at)
	}
	stillStarts := func(m *member) bool { return !m.failedCanary && m.State() == runner.Starting && isLate(m) }
	return pods >= d.size.Max && (slices.ContainsFunc(d.canaries, stillStarts) || slices.ContainsFunc(d.formerCanaries, isLate))
}

// canaryDisplacesProbe is true if a canary leaves the serving spec no pod that could show whether its trouble goes on.
func (d *decision) canaryDisplacesProbe() bool {
	return d.liveCanaries() > 0 && d.pods >= d.size.Max && d.usable-d.slowStarts <= d.ready()
}

// mayForget is for a full pool. That cannot probe, so an old failure must not count against its next start.
func (d *decision) mayForget(y *yieldState) bool {
	forgetAt := y.starts.seenAt.Add(d.Settings.YieldAfter)
	d.requeueAt(forgetAt)
	return !y.jobPods.lasts() && (!y.starts.lasts() || !d.now.Before(forgetAt))
}

// advanceYield starts or ends yielding, and returns the capacity.
func (d *decision) advanceYield(y *yieldState) int {
	online, placed := d.workingRunners()
	working := func() int {
		if y.forJobPods {
			return placed
		}
		return online
	}
	inTrouble := func() bool { return y.starts.lasts() || y.jobPods.lasts() }
	if y.starts.lasts() && working() >= d.size.Max && slices.ContainsFunc(d.scaled(), d.podFails) {
		// A lower maxRunners can fill the pool beside such a pod, long after the last reconcile saw it fail.
		y.starts.seenAt = d.now
	}
	settled := !y.calm.IsZero() && d.now.Sub(y.calm) >= settleTime
	if !inTrouble() && (!y.yielding() || working() > y.level || settled) || working() >= d.size.Max && d.mayForget(y) {
		*y = yieldState{starts: trouble{workedAt: y.starts.workedAt}, jobPods: trouble{workedAt: y.jobPods.workedAt}}
	}

	failing := d.recordFailures(y)
	if y.jobPods.lasts() && !y.forJobPods {
		y.forJobPods, y.level = true, 0
	}
	y.calm = since(y.calm, y.yielding() && !inTrouble(), d.now)
	y.belowLevel = since(y.belowLevel, failing && working() < y.level, d.now)
	d.requeueAt(y.calm.Add(settleTime))
	d.requeueAt(y.belowLevel.Add(settleTime))
	if inTrouble() && working() > y.level || !y.belowLevel.IsZero() && d.now.Sub(y.belowLevel) >= settleTime {
		y.level = working()
	}
	return y.capacity(working(), d.size.Max)
}

// capacity is how many jobs a set with so many working runners asks for.
func (y *yieldState) capacity(working, maxRunners int) int {
	switch {
	case !y.yielding():
		return maxRunners
	case y.starts.lasts():
		return working
	case y.jobPods.lasts():
		// Only a job makes a job pod, so this probe is a job.
		return working + 1
	case y.forJobPods:
		return y.level + 1
	default:
		return y.level
	}
}

// recordFailures starts to yield once failures have gone on for yieldAfter, and reports whether any shows now.
func (d *decision) recordFailures(y *yieldState) (failing bool) {
	record := func(t *trouble, why *problem.Problem, from time.Time) {
		if why == nil {
			return
		}
		failing = true
		yieldAt := t.onFailure(why, from, d.now, d.Settings.YieldAfter)
		if d.requeueAt(yieldAt); y.yielding() || !d.now.Before(yieldAt) {
			y.cause = why
		}
	}
	if d.ready() < d.size.Max {
		why, from := d.startFailure()
		if why == nil && y.starts.lasts() && d.canaryDisplacesProbe() {
			why = y.starts.latest
		}
		record(&y.starts, why, from)
	}
	longest := d.JobPods.longestWaiting(func(pod *JobPod) bool { return d.byName[pod.Runner] != nil && d.byName[pod.Runner].CanRun() })
	// With no job there is no way to probe, so an old failure must not count against the next job.
	if !y.yielding() && longest.Unschedulable == nil && d.now.Sub(y.jobPods.seenAt) >= d.Settings.YieldAfter {
		y.jobPods.since = time.Time{}
	}
	record(&y.jobPods, longest.Unschedulable, longest.UnschedulableSince)
	return failing
}

package runner

import "time"

// Rule is one reason to act on a runner.
type Rule struct {
	// Name appears in the logs and in /debug/pools.
	Name string
	// Check returns the step that the rule calls for, now or later, or false if the rule does not apply. It changes
	// nothing.
	Check func(r *Runner, in *Inputs) (Step, bool)
}

// Rules are checked in this order. The first step that is due is taken.
var Rules = []Rule{
	{"expectation-timeout", expectationTimedOut},
	{"orphaned-registration", orphanedRegistration},
	{"adopt", adopt},
	// A cordon comes before the removal that it makes possible.
	{"cordon", cordon},
	{"pause-for-drain", pauseForDrain},
	{"uncordon", uncordon},

	// These carry a removal on, or clean up after a pod. They are in rules_cleanup.go.
	{"drain-timeout", drainTimeout},
	{"finish-removal", finishRemoval},
	{"delete-ended-pod", deleteEndedPod},
	{"shorten-grace-period", shortenGracePeriod},
	{"deregister-ended", deregisterEnded},
	{"deregister-terminating", deregisterTerminating},
	{"drain-without-github", drainWithoutGitHub},

	// These start a removal. They are in rules_removal.go.
	{"selected-by-pool", selectedByPool},
	{"start-timeout", startTimeout},
	{"sidecar-failed", sidecarFailed},
	{"no-exit-after-job", noExitAfterJob},
	{"offline-timeout", offlineTimeout},

	{"busy-label", busyLabel},
}

// Inputs is what a rule knows beside the runner.
type Inputs struct {
	Now time.Time
	// ListedAt is when the runner list was last read. ListFailing is set while it cannot be read.
	ListedAt    time.Time
	ListFailing bool
	// HasSource is set for a pool with a source of demand, and DemandAt is when that last reported.
	HasSource bool
	DemandAt  time.Time
	// CanCall is set while there are credentials that GitHub has not denied. LockedOut is set once it is plain that
	// there are none.
	CanCall, LockedOut bool

	// Draining is set for a pool that is suspended or deleted, and DrainDeadline for one that is deleted.
	Draining      bool
	DrainDeadline time.Time
	// Frozen is set while a fault keeps the pool from replacing runners.
	Frozen bool
	// BlocksEviction is set for a pool with a PodDisruptionBudget.
	BlocksEviction bool
	// StartTimeout and DrainTimeout are the spec's.
	StartTimeout, DrainTimeout time.Duration
	// StartDelay is the pool's current backoff between starts.
	StartDelay time.Duration
	// InBurst is set while the pool has many starts in flight.
	InBurst bool
	// NeedsRoom is set while a new pod may be waiting for what an ended one holds.
	NeedsRoom bool

	// Selection is what the pool wants for this runner.
	Selection Selection
}

// Selection is the pool's choice to be rid of a runner, for the sake of its size or its spec.
type Selection struct {
	// Rule names the pool's rule.
	Rule   string
	Reason Reason
	// CordonOnly keeps the runner from taking jobs, and does not remove it yet.
	CordonOnly bool
}

// Made reports whether the pool has selected the runner at all.
func (s Selection) Made() bool { return s != Selection{} }

// Removes reports whether the runner is to be removed now.
func (s Selection) Removes() bool { return s.Made() && !s.CordonOnly }

// Step is an action, and the time from which it is due.
type Step struct {
	Rule   string
	Action ActionType
	Reason Reason
	Grace  time.Duration
	// At is zero for a step that is due at once.
	At time.Time
	// NeedsList makes the step wait for a runner list that was read at or after At.
	NeedsList bool
}

// at delays a step until a time. Use it when the pod or the source of demand is evidence enough.
func (s Step) at(t time.Time) Step {
	s.At = t
	return s
}

// afterListAt delays a step until a runner list has been read at or after a time. Use it when the rule rests on what
// the list shows, so that an old list removes no runner.
func (s Step) afterListAt(t time.Time) Step {
	s.At, s.NeedsList = t, true
	return s
}

// Next returns the step to take now, if any. It calls wait with each step that comes before it and is not yet due.
func (r *Runner) Next(in *Inputs, wait func(Step)) (Step, bool) {
	if r.InFlight != "" {
		return Step{}, false
	}
	for _, rule := range Rules {
		step, applies := rule.Check(r, in)
		if !applies || step.Action.callsGitHub() && !in.CanCall {
			continue
		}
		if step.Rule == "" {
			step.Rule = rule.Name
		}
		switch retryAt := r.Retries[step.Action].At; {
		case step.NeedsList && in.ListedAt.Before(step.At), in.Now.Before(step.At):
			wait(step)
		case in.Now.Before(retryAt):
			step.NeedsList = false
			wait(step.at(retryAt))
		default:
			return step, true
		}
	}
	return Step{}, false
}

// sourceDeadline returns when the source of demand has had its chance to name a job that began before t.
func (in *Inputs) sourceDeadline(t time.Time) time.Time {
	switch {
	case !in.HasSource:
		return t
	case in.DemandAt.After(t):
		return t.Add(SourceLag)
	default:
		return t.Add(sourceTimeout)
	}
}

package pool

import (
	"time"

	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/volumes"
)

// This file joins a pool's runners to its cache volumes, on which package volumes decides.

const ruleReplaceVolume = "replace-cache-volume"

var (
	heldUpByVolume = runner.Selection{Rule: ruleReplaceVolume, Reason: runner.VolumeUnusable}
	holdsOldVolume = runner.Selection{Rule: ruleReplaceVolume, Reason: runner.VolumeRetired}
)

// observeVolumes must see each runner before it is forgotten, because its end decides what becomes of its volume.
func (s *State) observeVolumes(seen *Observed, now time.Time) {
	cache := seen.Cache
	if !s.volumes.Active(&cache) {
		return
	}
	cache.MaxVolumes, cache.MaxAge, cache.StartTimeout = seen.Settings.Size.Max, seen.Settings.CacheMaxAge, seen.Settings.StartTimeout
	cache.Epoch, cache.PoolDeleted, cache.Frozen = seen.Epoch, !seen.DeletedAt.IsZero(), seen.Frozen != nil
	holders := make([]volumes.Holder, len(s.runners))
	for i, m := range s.runners {
		holders[i] = volumes.Holder{
			Name: m.Name, FirstSeen: m.FirstSeen, Stage: stageOf(m, now), Mount: m.Pod.Cache,
			CameOnline:  m.Run.Activity != runner.Connecting || m.Run.Outcome == runner.Completed,
			LostJob:     m.Run.Outcome == runner.JobLost || m.Run.Outcome == runner.InDoubt,
			FailedStart: !m.Pod.Scheduled.IsZero() && (m.Run.Outcome == runner.FailedStart || m.Run.Previous == runner.FailedStart),
			// Without the drain hook, a signal ends the runner, which would cost the volume.
			Outgrowing: m.HasJob() && !m.Pod.OneJob && m.Pod.Hook == runner.DrainHook && now.Sub(m.Pod.Created) >= volumes.RecheckAfter,
		}
	}
	s.volumes.Observe(cache, holders, now)
}

func stageOf(m *member, now time.Time) volumes.Stage {
	switch state := m.State(); {
	case !m.MayHavePod():
		return volumes.Gone
	case !m.Counts(now) && (m.Pod.NodeSilent || now.Sub(m.Pod.Deadline) >= cleanupTimeout):
		return volumes.Abandoned
	case !m.HasPod():
		return volumes.Creating
	case !m.HasJob() && (state == runner.Finished || state == runner.Leaving):
		return volumes.Finishing
	case !m.Pod.NeverRan():
		return volumes.Running
	case !m.Pod.Scheduled.IsZero():
		return volumes.Starting
	case m.Pod.Phase == runner.Gated:
		return volumes.Creating
	case m.Pod.Problem != nil:
		return volumes.Unschedulable
	default:
		return volumes.Scheduling
	}
}

func (m *member) waitsForVolume() bool { return m.awaitsNode() && m.Pod.Cache.Blamed }

// beginVolumes leaves d.leases nil for a pool that has nothing to do with volumes.
func (d *decision) beginVolumes() {
	if d.volumes.Active(&d.Cache) {
		d.leases = d.volumes.Planner(d.now)
		d.plan.Summary.Cache = d.leases.Summary()
	}
}

// replaceVolumes selects the runners whose volume is of no more use. Those whose volume is only old or due for a
// check, or that have none, go one at a time, and only while the pool can spare one.
func (d *decision) replaceVolumes() {
	if d.leases == nil {
		return
	}
	canSpare := d.ready() >= d.desired && d.states[runner.Leaving]+d.states[runner.Finished] == 0 && !d.Unprepared && d.outdated == 0
	for _, m := range d.runners {
		if d.yield.starts.avoidsVolumes && m.waitsForVolume() {
			d.selectRunner(m, heldUpByVolume)
		}
		switch verdict := d.leases.VerdictOn(m.Name); verdict {
		case volumes.CannotStart:
			d.selectRunner(m, heldUpByVolume)
		case volumes.Withdrawn:
			if !aboutToRegister(m) {
				d.selectRunner(m, holdsOldVolume)
			}
		case volumes.Aged, volumes.Unchecked, volumes.Cold:
			// A one-job runner is cold for only one job.
			worthIt := verdict != volumes.Cold || !m.Pod.OneJob && m.Pod.Hash == d.Hash
			if worthIt && canSpare && m.State() == runner.Idle && !d.now.Before(d.pickUpDeadline(m)) && d.sourcesWork() {
				canSpare = !d.selectRunner(m, holdsOldVolume)
			}
		}
	}
}

// lease returns the volume for a pod that a rule creates, or false if the pod should wait a moment for one.
func (d *decision) lease(rule string) (volumes.Lease, bool) {
	switch {
	case d.Cache.Shape == "":
		return volumes.Lease{}, true
	case rule == ruleCanary, rule == ruleProbe, d.yield.starts.avoidsVolumes:
		// An unproven spec must not spoil a volume, and a volume's node or zone must not decide a probe.
		return volumes.Lease{Kind: volumes.Empty}, true
	default:
		return d.leases.Lease()
	}
}

// endVolumes completes the plan. A deleted pool stays until it has deleted its volumes, or until it gives up.
func (d *decision) endVolumes() {
	if d.leases == nil {
		return
	}
	d.plan.Volumes = d.leases.Plan()
	d.requeueAt(d.plan.Volumes.RequeueAt)
	if d.plan.Release && d.plan.Volumes.Remain && d.now.Before(d.plan.CleanupDeadline) {
		d.plan.Release, d.plan.Abandoned, d.plan.CleanupDeadline = false, false, time.Time{}
	}
}

func (s *State) finishLease(a *runner.Action, result *runner.Result, now time.Time) {
	pod := volumes.Created
	switch {
	case result.Ambiguous:
		pod = volumes.MaybeCreated
	case result.Pod == nil:
		pod = volumes.NotCreated
	}
	s.volumes.FinishLease(a.Lease, a.Runner, result.Lease, pod, now)
}

// FinishDiscard takes in the result of one of the plan's deletions of a volume.
func (s *State) FinishDiscard(discard volumes.Discard, outcome volumes.Outcome, now time.Time) {
	s.volumes.FinishDiscard(discard, outcome, now)
}

package verify

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/github"
)

const (
	// maxSweepWait covers any run without a job that began before the sweep.
	maxSweepWait  = checksTimeout + expiryMargin
	sweepInterval = 15 * time.Second
	// maxSweptGroups bounds the requests that look for scale sets.
	maxSweptGroups = 20
)

// leftover is a registration or a scale set that another run of the command created.
type leftover struct {
	name    string
	creator runID
	// groupID is 0 for a registration.
	groupID int
}

type sweepOutcome int

const (
	// notExpired means that its run may still be in progress.
	notExpired sweepOutcome = iota
	absent
	removed
	inUse
)

// sweep removes what killed runs left. It cannot tell a killed run from one in progress until that run's time is up, so
// it waits until the leftovers have either expired or gone.
func (r *run) sweep(ctx context.Context) Result {
	const harmless = "Leftovers take no jobs, and do not affect it."
	if r.created == nil || ctx.Err() != nil || r.client.RateLimit().Low() {
		return unchecked("The run ended before it could look.").means(harmless)
	}
	r.replies.reset()
	pending, err := r.findLeftovers(ctx)
	var count int
	var kept []string
	for end, announced := r.now().Add(maxSweepWait), false; len(pending) > 0; announced = true {
		pending = slices.DeleteFunc(pending, func(l leftover) bool {
			outcome, failure := r.sweepOne(ctx, l)
			switch err = cmp.Or(err, failure); {
			case failure != nil || outcome == inUse || outcome == notExpired && l.creator.expires.After(end):
				kept = append(kept, l.name)
			case outcome == removed:
				count++
			case outcome == notExpired:
				return false
			}
			return true
		})
		if len(pending) > 0 && !announced {
			last := slices.MaxFunc(pending, func(a, b leftover) int { return a.creator.expires.Compare(b.creator.expires) })
			r.say("Another run is in progress, or was killed. Waiting up to %v to remove what it leaves. It is safe to interrupt this.",
				last.creator.expires.Sub(r.now()).Round(time.Second))
		}
		if len(pending) > 0 {
			github.Sleep(ctx, sweepInterval) // After an interruption the next calls fail, which ends the loop.
		}
	}
	result := passed("It had nothing of theirs.")
	switch {
	case len(kept) > 0:
		result = warning("It removed %s, and still has %d: in use, of a run that may be in progress, or not removable now.",
			output.Count(count, "leftover"), len(kept)).withDetail("These remain: %s.", strings.Join(kept, ", "))
	case err != nil:
		result = unchecked("It removed %s, but a list could not be read.", output.Count(count, "leftover"))
	case count > 0:
		result = passed("It had %s, and removed all.", output.Count(count, "leftover"))
	}
	if err != nil {
		result.Detail = strings.TrimSpace(result.Detail + " " + err.Error())
	}
	return result.means(harmless)
}

// findLeftovers returns registrations before scale sets, and what it found even if a list failed.
func (r *run) findLeftovers(ctx context.Context) (found []leftover, _ error) {
	add := func(name string, groupID int) {
		if creator, ok := creatorOf(name); ok && !r.created.id.owns(name) {
			found = append(found, leftover{name, creator, groupID})
		}
	}
	runners, first := r.client.ListRunners(ctx)
	for _, runner := range runners {
		add(runner.Name, 0)
	}
	groups, err := r.client.Groups(ctx)
	first = cmp.Or(first, err)
	groupIDs := []int{cmp.Or(r.groupID, github.DefaultGroupID)}
	for _, group := range groups {
		if !group.Inherited && int(group.ID) != groupIDs[0] && len(groupIDs) < maxSweptGroups {
			groupIDs = append(groupIDs, int(group.ID))
		}
	}
	for _, groupID := range groupIDs {
		sets, err := r.service.List(ctx, groupID)
		if err != nil {
			return found, cmp.Or(first, err)
		}
		for _, set := range sets {
			add(set.Name, groupID)
		}
	}
	return found, first
}

// sweepOne looks a leftover up again, and removes it if its run has expired and nobody uses it.
func (r *run) sweepOne(ctx context.Context, l leftover) (sweepOutcome, error) {
	expired := r.now().After(l.creator.expires)
	if l.groupID != 0 {
		return r.sweepSet(ctx, l, expired)
	}
	runner, found, err := r.client.FindRunner(ctx, l.name)
	switch {
	case !found:
		return absent, err
	case !expired:
		return notExpired, nil
	case runner.Online || runner.Busy:
		return inUse, nil
	}
	if outcome, err := r.client.RemoveRunner(ctx, runner.ID); outcome != github.Removed {
		return inUse, err
	}
	return removed, nil
}

// sweepSet takes the set's session first, as a pool does, in case someone has given a pool the set's name.
func (r *run) sweepSet(ctx context.Context, l leftover, expired bool) (sweepOutcome, error) {
	set, err := r.service.Find(ctx, l.groupID, l.name)
	switch {
	case set == nil || set.Name != l.name:
		return absent, err
	case !expired:
		return notExpired, nil
	case set.RunnerSetting.DisableUpdate:
		return inUse, nil
	}
	session, err := r.created.openSession(ctx, set.ID)
	switch {
	case errors.Is(err, github.ErrGone):
		return absent, nil
	case errors.Is(err, github.ErrSessionHeld):
		return inUse, nil
	case err != nil:
		return inUse, err
	}
	counts := session.Statistics()
	if err := r.created.closeSession(context.WithoutCancel(ctx), session); err != nil {
		return inUse, err
	}
	if counts != nil && counts.TotalIdleRunners+counts.TotalBusyRunners+counts.TotalRunningJobs > 0 {
		return inUse, nil
	}
	return removed, r.service.Delete(ctx, set.ID)
}

package scaleset

import (
	"cmp"
	"context"
	"errors"
	"time"

	actions "github.com/actions/scaleset"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// connect ensures that there is a set, a session on it that is known to be ours, and counts that can be trusted.
func (l *listener) connect(ctx context.Context) error {
	switch {
	case l.session == nil || l.replaceSession:
		return l.reconnect(ctx)
	case l.failures == 0:
		return nil
	}
	err := l.recount(ctx)
	if err == nil {
		l.allowRegistrations()
	}
	return err
}

func (l *listener) reconnect(ctx context.Context) error {
	l.state.pauseRegistrations()
	if err := l.closeSession(ctx); err != nil {
		return err
	}
	if err := l.ensureSet(ctx); err != nil {
		return err
	}
	if err := l.openSession(ctx, l.set.ID); err != nil {
		return err
	}
	l.replaceSession, l.lastMessage, l.mayReplay, l.confirmedAt, l.labels = false, 0, true, time.Now(), labelsUnchecked
	clear(l.counts.waiting) // The events that ended these may have been lost with the old session.
	l.allowRegistrations()
	// With no statistics, the last counts stand until a message brings some.
	l.acceptRecount(cmp.Or(l.session.Statistics(), l.set.Statistics))
	l.findMissedOffers(ctx)
	return nil
}

func (l *listener) allowRegistrations() {
	l.state.update(func(s *sharedState) {
		s.heldSet = l.set.ID
		if p := s.demand.Problem; p != nil && p.Reason == v1alpha1.ReasonSessionHeldElsewhere {
			s.demand.Problem = nil
		}
	})
}

func (l *listener) ensureSet(ctx context.Context) error {
	set, groupID, err := l.findSet(ctx)
	if err == nil && set == nil {
		set, err = l.createSet(ctx, groupID)
	}
	if err != nil {
		return err
	}
	if l.set != nil && l.set.ID != set.ID {
		l.offers = nil
		l.state.update(func(s *sharedState) { s.demand.ResetAt = time.Now() })
	}
	l.set = set
	return nil
}

// findSet returns the set, or nil if its group has none of that name.
func (l *listener) findSet(ctx context.Context) (set *actions.RunnerScaleSet, groupID int, err error) {
	if groupID, err = l.service.GroupID(ctx, l.options.Group); err == nil {
		set, err = l.service.Find(ctx, groupID, l.options.Name)
	}
	return set, groupID, err
}

func (l *listener) createSet(ctx context.Context, groupID int) (*actions.RunnerScaleSet, error) {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	set, err := l.service.Create(ctx, &actions.RunnerScaleSet{
		Name: l.options.Name, RunnerGroupID: groupID, Labels: l.wantedLabels(),
		// A runner that lives for one job would download the update before every job.
		RunnerSetting: actions.RunnerSetting{DisableUpdate: true},
	})
	if err == nil {
		l.createdSet = set.ID
		l.log.Info("Created the scale set", "id", set.ID, "labels", labelsMissing(set.Labels, nil))
	}
	return set, err
}

func (l *listener) openSession(ctx context.Context, setID int) (err error) {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	switch l.session, err = l.service.OpenSession(ctx, setID, l.options.Owner); {
	case err == nil:
		l.log.Info("Opened the scale set's session", "id", setID)
	case errors.Is(err, github.ErrSessionHeld):
		return problem.New(v1alpha1.ReasonSessionHeldElsewhere, "Scale set %q already has a session, so this pool gets no jobs and starts no runners. "+
			"A session left by a crash expires by itself, and the operator keeps trying.", l.options.Name).
			WithFix("If this lasts for minutes, another pool, cluster or ARC owns the set: remove that one, " +
				"or replace this pool with one whose spec.scaling.scaleSet.name differs. Before you uninstall ARC, read docs/hand-over.md.")
	}
	return err
}

func (l *listener) closeSession(ctx context.Context) error {
	if l.session == nil {
		return nil
	}
	if err := l.session.Close(ctx); err != nil {
		return err
	}
	l.session = nil
	l.log.Info("Closed the scale set's session")
	return nil
}

// withGrace returns a context that outlasts ctx by stopTimeout, unless ctx has already ended. A creation that is cut
// off may still take effect, and could then not be undone.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	if ctx.Err() != nil {
		return ctx, func() {}
	}
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		github.Sleep(lasting, stopTimeout)
		cancel()
	})
	return lasting, func() { stop(); cancel() }
}

// deleteOwnSet proves that nobody else holds the set by opening a new session. One that we had may have lapsed.
func (l *listener) deleteOwnSet(ctx context.Context) error {
	if err := l.closeSession(ctx); err != nil {
		return err
	}
	set, _, err := l.findSet(ctx)
	if err != nil && problem.From(err, "").Reason == v1alpha1.ReasonRunnerGroupNotFound {
		set, err = l.set, nil // The set that we knew, if any, may have outlived its group.
	}
	if err != nil || set == nil {
		return err
	}
	if err := l.openSession(ctx, set.ID); errors.Is(err, github.ErrGone) {
		return nil
	} else if err != nil {
		return err
	}
	return l.deleteHeldSet(ctx, set.ID, "the pool is being deleted")
}

func (l *listener) deleteHeldSet(ctx context.Context, id int, reason string) error {
	if err := l.closeSession(ctx); err != nil {
		return err
	}
	if err := l.service.Delete(ctx, id); err != nil {
		return err
	}
	l.log.Info("Deleted the scale set", "id", id, "reason", reason)
	return nil
}

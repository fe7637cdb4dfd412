package scaleset

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	actions "github.com/actions/scaleset"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// connect sees to it that there is a set with our labels, a session on it, and figures that can be trusted.
func (l *listener) connect(ctx context.Context) error {
	if l.session != nil && !l.spent && l.counted.IsZero() {
		if err := l.recount(ctx); err != nil {
			return err
		}
	}
	if l.session == nil || l.spent {
		if err := l.reconnect(ctx); err != nil {
			return err
		}
	}
	if l.labelsChecked {
		return nil
	}
	return l.syncLabels(ctx)
}

func (l *listener) reconnect(ctx context.Context) error {
	if err := l.closeSession(ctx); err != nil {
		return err
	}
	if err := l.ensureSet(ctx); err != nil {
		return err
	}
	if err := l.openSession(ctx, l.set.ID); err != nil {
		return err
	}
	l.spent, l.labelsChecked, l.lastMessage = false, false, 0
	for _, figures := range []*actions.RunnerScaleSetStatistic{l.session.Statistics(), l.set.Statistics} {
		if figures != nil {
			l.countAfresh(figures)
			return nil
		}
	}
	l.count(&l.figures) // With none given, the last ones stand until a message brings more.
	return nil
}

func (l *listener) ensureSet(ctx context.Context) error {
	groupID, err := l.service.GroupID(ctx, l.options.Group)
	if err != nil {
		return err
	}
	set, err := l.service.Find(ctx, groupID, l.options.Name)
	if err == nil && set == nil {
		set, err = l.createSet(ctx, groupID)
	}
	if err != nil {
		return err
	}
	if l.set != nil && l.set.ID != set.ID {
		l.offers = nil
	}
	l.set = set
	l.board.foundSet(set.ID)
	return nil
}

func (l *listener) createSet(ctx context.Context, groupID int) (*actions.RunnerScaleSet, error) {
	ctx, cancel := seeThrough(ctx, l.timing.farewell)
	defer cancel()
	return l.service.Create(ctx, &actions.RunnerScaleSet{
		Name: l.options.Name, RunnerGroupID: groupID, Labels: l.wantedLabels(),
		// A runner that lives for one job would download the update before every job.
		RunnerSetting: actions.RunnerSetting{DisableUpdate: true},
	})
}

func (l *listener) openSession(ctx context.Context, setID int) error {
	ctx, cancel := seeThrough(ctx, l.timing.farewell)
	defer cancel()
	var err error
	if l.session, err = l.service.OpenSession(ctx, setID, l.options.Owner); errors.Is(err, github.ErrSessionHeld) {
		return problem.New(v1alpha1.ReasonSessionHeldElsewhere, "Scale set %q already has a session, so this pool hears of no jobs. "+
			"One left by a crash expires by itself, and the operator keeps trying. If this lasts for minutes, another pool, "+
			"cluster or ARC owns the set: remove that one, or replace this pool with one whose spec.scaling.scaleSet.name differs.", l.options.Name)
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
	return nil
}

// seeThrough returns a context that outlasts ctx by grace, unless ctx has already ended. A creation that is cut off
// may still take effect, and could then not be undone.
func seeThrough(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	if ctx.Err() != nil {
		return ctx, func() {}
	}
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		waitUntil(lasting, time.Now().Add(grace))
		cancel()
	})
	return lasting, func() { stop(); cancel() }
}

func (l *listener) wantedLabels() []actions.Label {
	var labels []actions.Label
	for _, name := range append([]string{l.options.Name}, l.options.Labels...) {
		if label := (actions.Label{Name: name}); !hasSetLabel(labels, label) {
			labels = append(labels, label)
		}
	}
	return labels
}

// syncLabels runs only while we hold the session, so that a set that someone else owns is left as it is.
func (l *listener) syncLabels(ctx context.Context) error {
	wanted := l.wantedLabels()
	if len(setLabelsMissing(wanted, l.set.Labels))+len(setLabelsMissing(l.set.Labels, wanted)) > 0 {
		updated, err := l.service.Update(ctx, l.set.ID, &actions.RunnerScaleSet{
			Name: l.set.Name, RunnerGroupID: l.set.RunnerGroupID, Labels: wanted, RunnerSetting: l.set.RunnerSetting, CreatedOn: l.set.CreatedOn,
		})
		switch {
		case err == nil:
			l.set.Labels = updated.Labels
		case errors.Is(err, github.ErrGone), problem.From(err, "").Reason != v1alpha1.ReasonGitHubRefused:
			return err
		} // Otherwise GitHub will not have these labels, and the set still serves jobs under those that it has.
	}
	var notice *problem.Problem
	if dropped := setLabelsMissing(wanted, l.set.Labels); len(dropped) > 0 {
		notice = problem.New(v1alpha1.ReasonLabelsDropped, "GitHub did not keep the labels %.500s on scale set %q, so jobs that ask for them "+
			"do not reach this pool. Write runs-on: %s, use a pool with spec.scaling.queue, or upgrade GitHub Enterprise Server to 3.21.",
			strings.Join(dropped, ", "), l.options.Name, l.options.Name)
	}
	l.labelsChecked = true
	l.board.update(func(d *demand.Demand) { d.Notice = notice })
	return nil
}

func hasSetLabel(labels []actions.Label, label actions.Label) bool {
	return slices.ContainsFunc(labels, func(other actions.Label) bool { return strings.EqualFold(other.Name, label.Name) })
}

// setLabelsMissing names the labels that are not among others.
func setLabelsMissing(labels, others []actions.Label) []string {
	var names []string
	for _, label := range labels {
		if !hasSetLabel(others, label) {
			names = append(names, label.Name)
		}
	}
	return names
}

// deleteSet proves that nobody else holds the set by opening a new session. One that we had may have lapsed unseen.
func (l *listener) deleteSet(ctx context.Context) error {
	if err := l.closeSession(ctx); err != nil {
		return err
	}
	set, err := l.findSet(ctx)
	if err != nil || set == nil {
		return err
	}
	if err := l.openSession(ctx, set.ID); errors.Is(err, github.ErrGone) {
		return nil
	} else if err != nil {
		return err
	}
	if err := l.closeSession(ctx); err != nil {
		return err
	}
	if err := l.service.Delete(ctx, set.ID); err != nil {
		return err
	}
	l.board.loseSet(set.ID)
	return nil
}

func (l *listener) findSet(ctx context.Context) (*actions.RunnerScaleSet, error) {
	groupID, err := l.service.GroupID(ctx, l.options.Group)
	switch {
	case err == nil:
		return l.service.Find(ctx, groupID, l.options.Name)
	case problem.From(err, "").Reason == v1alpha1.ReasonRunnerGroupNotFound:
		return l.set, nil // The set that we knew, if any, may have outlived its group.
	default:
		return nil, err
	}
}

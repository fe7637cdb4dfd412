package demand

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/actions/scaleset"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// connect sees to it that there is a set with our labels, a session on it, and figures that can be trusted.
func (l *setListener) connect(ctx context.Context) error {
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

func (l *setListener) reconnect(ctx context.Context) error {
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
	for _, figures := range []*scaleset.RunnerScaleSetStatistic{l.session.Statistics(), l.set.Statistics} {
		if figures != nil {
			l.countAfresh(figures)
			return nil
		}
	}
	l.count(&l.figures) // With none given, the last ones stand until a message brings more.
	return nil
}

func (l *setListener) ensureSet(ctx context.Context) error {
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

func (l *setListener) createSet(ctx context.Context, groupID int) (*scaleset.RunnerScaleSet, error) {
	ctx, cancel := seeThrough(ctx, l.timing.farewell)
	defer cancel()
	return l.service.Create(ctx, &scaleset.RunnerScaleSet{
		Name: l.options.Name, RunnerGroupID: groupID, Labels: l.wantedLabels(),
		// A runner that lives for one job would download the update before every job.
		RunnerSetting: scaleset.RunnerSetting{DisableUpdate: true},
	})
}

func (l *setListener) openSession(ctx context.Context, setID int) error {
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

func (l *setListener) closeSession(ctx context.Context) error {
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

func (l *setListener) wantedLabels() []scaleset.Label {
	var labels []scaleset.Label
	for _, name := range append([]string{l.options.Name}, l.options.Labels...) {
		if label := (scaleset.Label{Name: name}); !hasSetLabel(labels, label) {
			labels = append(labels, label)
		}
	}
	return labels
}

// syncLabels runs only while we hold the session, so that a set that someone else owns is left as it is.
func (l *setListener) syncLabels(ctx context.Context) error {
	wanted := l.wantedLabels()
	if len(setLabelsMissing(wanted, l.set.Labels))+len(setLabelsMissing(l.set.Labels, wanted)) > 0 {
		updated, err := l.service.Update(ctx, l.set.ID, &scaleset.RunnerScaleSet{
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
	l.board.update(func(d *Demand) { d.Notice = notice })
	return nil
}

func hasSetLabel(labels []scaleset.Label, label scaleset.Label) bool {
	return slices.ContainsFunc(labels, func(other scaleset.Label) bool { return strings.EqualFold(other.Name, label.Name) })
}

// setLabelsMissing names the labels that are not among others.
func setLabelsMissing(labels, others []scaleset.Label) []string {
	var names []string
	for _, label := range labels {
		if !hasSetLabel(others, label) {
			names = append(names, label.Name)
		}
	}
	return names
}

// deleteSet proves that nobody else holds the set by opening a new session. One that we had may have lapsed unseen.
func (l *setListener) deleteSet(ctx context.Context) error {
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

func (l *setListener) findSet(ctx context.Context) (*scaleset.RunnerScaleSet, error) {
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

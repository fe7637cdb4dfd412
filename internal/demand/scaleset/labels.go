package scaleset

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	actions "github.com/actions/scaleset"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// labelState says what remains to be done about the set's labels.
type labelState int

const (
	labelsUnchecked labelState = iota
	// labelsOutdated means that GitHub ignored the update, so the set must be created again.
	labelsOutdated
	// labelsSettled means that the labels are right, or that GitHub will not have them.
	labelsSettled
)

const (
	// lastPoll is the length of the poll that tells GitHub to assign no more jobs to a set.
	lastPoll = time.Second
	// deletionInterval lets a set that cannot be deleted serve jobs between the attempts.
	deletionInterval = 5 * time.Minute
)

// syncLabels runs only while we hold the session, so that a set that someone else owns is left as it is.
func (l *listener) syncLabels(ctx context.Context) error {
	if l.labels == labelsUnchecked {
		warning, err := l.updateLabels(ctx)
		if err != nil {
			return err
		}
		l.state.update(func(s *sharedState) { s.demand.Notice = warning })
	}
	if l.labels == labelsOutdated && l.isUnused() && time.Now().After(l.nextDeletion) {
		return l.deleteUnusedSet(ctx)
	}
	return nil
}

// updateLabels asks GitHub for the wanted labels, and returns a warning if the set is left with others.
func (l *listener) updateLabels(ctx context.Context) (warning *problem.Problem, _ error) {
	const reason = v1alpha1.ReasonLabelsDropped
	wanted, name := l.wantedLabels(), l.options.Name
	if l.set.ID == l.createdSet {
		if dropped := labelsMissing(wanted, l.set.Labels); dropped != "" {
			warning = problem.New(reason, "GitHub did not keep the labels %.500s on scale set %q, so jobs that ask for them do not reach this pool.", dropped, name).
				WithFix("Write runs-on: %s, use a pool with spec.scaling.queue, or upgrade GitHub Enterprise Server to 3.21.", name)
		}
	}
	differ := func() bool { return labelsMissing(wanted, l.set.Labels)+labelsMissing(l.set.Labels, wanted) != "" }
	if l.set.ID == l.createdSet || !differ() {
		l.labels = labelsSettled
		return warning, nil
	}

	_, err := l.service.Update(ctx, l.set.ID, &actions.RunnerScaleSet{
		Name: l.set.Name, RunnerGroupID: l.set.RunnerGroupID, Labels: wanted, RunnerSetting: l.set.RunnerSetting, CreatedOn: l.set.CreatedOn,
	})
	if refused := problem.From(err, ""); refused != nil && refused.Reason == v1alpha1.ReasonGitHubRefused && !errors.Is(err, github.ErrGone) {
		// A new set would be refused too, and this one still serves jobs under the labels that it has.
		l.labels = labelsSettled
		return problem.New(reason, "Scale set %q could not be given the labels %.500s. %s", name, labelsMissing(wanted, nil), refused.Message).
			WithFix("Correct spec.labels, or delete the pool and apply it again."), nil
	}
	if err != nil {
		return nil, err
	}
	stored, err := l.service.Get(ctx, l.set.ID)
	if err != nil {
		return nil, err
	}
	if l.set.Labels = stored.Labels; !differ() {
		l.labels = labelsSettled
		l.log.Info("Updated the scale set's labels", "id", l.set.ID, "labels", labelsMissing(wanted, nil))
		return nil, nil
	}
	l.labels = labelsOutdated
	return problem.New(reason, "Scale set %q still gets jobs by its old labels (to add: %.300s; to remove: %.300s), because GitHub does not change a set's labels. "+
		"The operator creates the set again once it has no jobs and no runners.",
		name, cmp.Or(labelsMissing(wanted, l.set.Labels), "none"), cmp.Or(labelsMissing(l.set.Labels, wanted), "none")).
		WithFix("If the pool is never empty, set spec.suspend to true until this condition clears, then set it to false."), nil
}

// awaitsDeletion reports whether the pool is being emptied while the labels are outdated. No message says that the
// last runner has gone, so the set is then recounted often.
func (l *listener) awaitsDeletion() bool {
	return l.labels == labelsOutdated && l.state.currentCapacity() == 0
}

// isUnused reports whether deleting the set would disturb nothing. An idle runner could take a job at any moment.
func (l *listener) isUnused() bool {
	return !l.counts.hasJobs() && l.counts.running()+l.counts.TotalRegisteredRunners == 0
}

// deleteUnusedSet stops new jobs and runners, checks once more that there are none, and deletes the set. The next
// step creates it with the wanted labels.
func (l *listener) deleteUnusedSet(ctx context.Context) error {
	brief, cancel := context.WithCancel(ctx)
	defer cancel()
	defer time.AfterFunc(lastPoll, cancel).Stop()
	// A message is left unacknowledged, for the next poll.
	if message, err := l.poll(brief, 0); message != nil || err != nil && !errors.Is(err, context.Canceled) {
		return err
	}
	if l.state.pauseRegistrations() {
		if err := l.recount(ctx); err != nil {
			return err
		}
		if l.isUnused() {
			l.nextDeletion, l.replaceSession = time.Now().Add(deletionInterval), true
			return l.deleteHeldSet(ctx, l.set.ID, "its labels cannot be changed")
		}
	}
	l.allowRegistrations()
	return nil
}

func (l *listener) wantedLabels() []actions.Label {
	var labels []actions.Label
	for _, name := range append([]string{l.options.Name}, l.options.Labels...) {
		if !hasLabel(labels, name) {
			labels = append(labels, actions.Label{Name: name})
		}
	}
	return labels
}

func hasLabel(labels []actions.Label, name string) bool {
	return slices.ContainsFunc(labels, func(label actions.Label) bool { return strings.EqualFold(label.Name, name) })
}

// labelsMissing lists, with commas, the labels that are not among others.
func labelsMissing(labels, others []actions.Label) string {
	var names []string
	for _, label := range labels {
		if !hasLabel(others, label.Name) {
			names = append(names, label.Name)
		}
	}
	return strings.Join(names, ", ")
}

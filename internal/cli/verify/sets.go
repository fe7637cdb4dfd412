package verify

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	actions "github.com/actions/scaleset"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/github"
)

// triedLengths begin with the longest label that a pool may have.
var triedLengths = []int{255, 128, 64}

func (r *run) checkServiceSignIn(ctx context.Context) (_ Result, err error) {
	if r.groupID, err = r.service.GroupID(ctx, r.Group); err != nil {
		return Result{}, err
	}
	if _, err := r.service.Find(ctx, r.groupID, r.created.id.name); err != nil {
		return Result{}, err
	}
	when, where := "at once", "the same host as the REST API"
	if tries := len(r.replies.to(opSetSignIn)); tries > 1 {
		when = "only on a later try"
	}
	host := r.replies.last(opSetRead).Host
	if github.HostOfURL("//"+host) != github.HostOfURL(r.client.Target().Host.API) {
		where = "a host of its own"
	}
	return passed("It accepted a new token %s. The service is on %s.", when, where).withDetail("The service is at %s.", host), nil
}

func (r *run) checkScaleSet(ctx context.Context) (_ Result, err error) {
	name, label := r.created.id.name, r.created.id.with("first")
	if r.set, err = r.created.createSet(ctx, r.groupID, name, label); err != nil {
		return Result{}, err
	}
	found, err := r.service.Find(ctx, r.groupID, name)
	switch {
	case found == nil || found.ID != r.set.ID:
		return fault("It created the set, but does not find it by name."), err
	case !hasLabel(found, name):
		return fault("It did not keep the set's name as a label."), nil
	case !hasLabel(found, label):
		r.dropsLabels = true
		return warning("It kept the set's name as a label, and dropped the other.").means("Only runs-on with its name reaches it. spec.labels has no effect."), nil
	default:
		return passed("It created the set with both labels, and found it."), nil
	}
}

func hasLabel(set *actions.RunnerScaleSet, name string) bool {
	return slices.ContainsFunc(set.Labels, func(label actions.Label) bool { return strings.EqualFold(label.Name, name) })
}

func (r *run) checkSetUpdate(ctx context.Context) (Result, error) {
	const recreates = "It changes its labels by creating its set again, once that is empty."
	label := r.created.id.with("second")
	reply, err := r.service.Update(ctx, r.set.ID, &actions.RunnerScaleSet{
		Name: r.set.Name, RunnerGroupID: r.groupID, Labels: []actions.Label{{Name: r.set.Name}, {Name: label}}, CreatedOn: r.set.CreatedOn,
	})
	if reasonOf(err) == v1alpha1.ReasonGitHubRefused {
		return warning("It refused the update with %d.", r.replies.last("").Status).means("It must be deleted and applied again to change its labels."), nil
	}
	if err != nil {
		return Result{}, err
	}
	switch stored, err := r.service.Get(ctx, r.set.ID); {
	case err != nil:
		return Result{}, err
	case hasLabel(stored, label):
		return passed("It changed the labels.").means("It changes its labels in place."), nil
	case hasLabel(reply, label):
		return passed("It ignored the new labels, although its reply showed them.").means(recreates), nil
	default:
		return passed("It ignored the new labels, and its reply showed the old ones.").means(recreates), nil
	}
}

func (r *run) checkSetNameLength(ctx context.Context) (Result, error) {
	var poolName, poolLabel int
	if r.Pool != nil {
		poolName = len(r.Pool.ScaleSetName())
		for _, label := range r.Pool.Spec.Labels {
			poolLabel = max(poolLabel, len(label))
		}
	}
	id := r.created.id
	name, err := r.longestAccepted(ctx, poolName, func(text string) (name, label string) { return text, id.with("long") })
	if err != nil {
		return Result{}, err
	}
	label, err := r.longestAccepted(ctx, poolLabel, func(text string) (name, label string) { return id.with("long"), text })
	result := passed("The longest that it accepted, of those tried, were a name of %d characters and a label of %d.", name, label)
	if poolName > name || poolLabel > label {
		result.Status = verdict.Fault
	}
	return result, err
}

// longestAccepted creates and deletes a set with ever shorter text, down to the length of the run's own set.
func (r *run) longestAccepted(ctx context.Context, needed int, place func(text string) (name, label string)) (int, error) {
	shortest := len(r.created.id.with("first"))
	lengths := slices.Sorted(slices.Values(append([]int{needed}, triedLengths...)))
	for _, length := range slices.Backward(slices.Compact(lengths)) {
		if length <= shortest {
			break
		}
		name, label := place(r.created.id.ofLength(length))
		set, err := r.created.createSet(ctx, r.groupID, name, label)
		// A server that does not check the length fails when it stores the text.
		if reasonOf(err) == v1alpha1.ReasonGitHubRefused || err != nil && r.replies.last("").Status == http.StatusInternalServerError {
			continue
		}
		if err == nil {
			err = r.created.deleteSet(ctx, set.ID)
		}
		// Text that was cut short does not count. A server that drops every further label has its warning from scale-set.
		if err != nil || set.Name == name && (hasLabel(set, label) || r.dropsLabels) {
			return length, err
		}
	}
	return shortest, nil
}

func (r *run) setRunnerName() string { return r.created.id.with("member") }

func (r *run) checkSetJIT(ctx context.Context) (_ Result, err error) {
	name := r.setRunnerName()
	if _, err := r.created.registerInSet(ctx, r.set.ID, name); err != nil {
		return Result{}, err
	}
	if r.setRunnerID, err = r.created.registerInSet(ctx, r.set.ID, name); err != nil {
		return Result{}, err
	}
	// The session would lapse during a long wait for the list.
	waited, listed, err := await(ctx, listLag, func() (bool, error) {
		_, found, err := r.client.FindRunner(ctx, name)
		if err == nil && !found {
			err = r.session.Refresh(ctx)
		}
		return found, err
	})
	if !listed {
		return fault("The REST API did not list the runner in %v.", waited), err
	}
	return passed("It registered the runner, replaced it under the same name, and listed it."), nil
}

func (r *run) checkStatistics(ctx context.Context) (Result, error) {
	if err := r.session.Refresh(ctx); err != nil {
		return Result{}, err
	}
	set, err := r.service.Get(ctx, r.set.ID)
	if err != nil {
		return Result{}, err
	}
	ofSession, sessionCounts := describeStatistics(r.session.Statistics())
	ofSet, setCounts := describeStatistics(set.Statistics)
	result := passed("With one runner registered, the session's statistics %s, and the set's %s.", ofSession, ofSet)
	if !sessionCounts && !setCounts {
		// GitHub may count only the runners that have connected.
		result.Status = verdict.Unchecked
	}
	return result, nil
}

func describeStatistics(statistics *actions.RunnerScaleSetStatistic) (_ string, current bool) {
	switch {
	case statistics == nil:
		return "were missing", false
	case statistics.TotalRegisteredRunners == 0:
		return "showed none", false
	default:
		return "showed it", true
	}
}

func (r *run) checkSetRunnerRemoval(ctx context.Context) (Result, error) {
	if err := r.created.removeRunner(ctx, r.setRunnerID); err != nil {
		return Result{}, err
	}
	if err := r.created.removeRunner(ctx, r.setRunnerID); err != nil {
		return Result{}, err
	}
	repeated := r.replies.last(opSetRemoveRunner).Status
	waited, gone, err := await(ctx, listLag, func() (bool, error) {
		runner, _, err := r.service.FindRunner(ctx, r.created.id.with("member"))
		return err == nil && runner.ID != r.setRunnerID, err
	})
	if !gone {
		r.created.outlived = r.created.outlived || err == nil
		return fault("It still had the runner %v after its deletion.", waited), err
	}
	return passed("It deleted the runner, and answered the repeat with %d.", repeated), nil
}

func (r *run) checkSetDeletion(ctx context.Context) (Result, error) {
	if err := r.created.deleteSet(ctx, r.set.ID); err != nil {
		return Result{}, err
	}
	lingered, gone, err := await(ctx, listLag, func() (bool, error) {
		_, err := r.service.Get(ctx, r.set.ID)
		if errors.Is(err, github.ErrGone) {
			return true, nil
		}
		return false, err
	})
	if !gone {
		r.created.mayRemain(r.set.ID)
		r.created.outlived = r.created.outlived || err == nil
		return fault("It still has the set %v after its deletion.", lingered), err
	}
	// A pool keeps trying, so a name that is free a little later is no fault.
	var refusal error
	taken, free, err := await(ctx, listLag, func() (bool, error) {
		if _, refusal = r.created.createSet(ctx, r.groupID, r.set.Name); reasonOf(refusal) == v1alpha1.ReasonGitHubRefused {
			return false, nil
		}
		return refusal == nil, refusal
	})
	switch {
	case !free:
		return Result{}, cmp.Or(err, refusal)
	case lingered+taken > 0:
		return warning("It deleted the set, and accepted its name again only after %v.", lingered+taken).
			means("Its jobs wait that long when it creates its set again with new labels."), nil
	default:
		return passed("It deleted the set, and accepted its name again."), nil
	}
}

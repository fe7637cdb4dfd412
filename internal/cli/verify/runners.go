package verify

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	poolrunner "github.com/runneroperator/runner-operator/internal/runner"
)

// listsBeforeDeletion is how many runner lists a deleted pool reads before it believes that it has no runner left.
const listsBeforeDeletion = 3

var longestRunnerName = len(poolrunner.NewNames(strings.Repeat("x", validation.DNS1123LabelMaxLength), "").New())

func (r *run) runnerName() string { return r.created.id.with("runner") }

func (r *run) checkJIT(ctx context.Context) (_ Result, err error) {
	r.runnerID, err = r.created.register(ctx, r.runnerName(), r.Group)
	return passed("It registered one. %s", chargedTo(r.replies.last(opGenerateJIT))), err
}

// awaitRunner waits until the REST API's answer about a name is as wanted.
func (r *run) awaitRunner(ctx context.Context, name string, wanted func(runner github.Runner, listed bool) bool) (time.Duration, bool, error) {
	return await(ctx, listLag, func() (bool, error) {
		runner, found, err := r.client.FindRunner(ctx, name)
		return err == nil && wanted(runner, found), err
	})
}

func isListed(_ github.Runner, listed bool) bool { return listed }

func (r *run) checkRunnerList(ctx context.Context) (Result, error) {
	waited, found, err := r.awaitRunner(ctx, r.runnerName(), isListed)
	if !found {
		return fault("It did not list the registration in %v.", waited), err
	}
	for range listsBeforeDeletion {
		runners, err := r.client.ListRunners(ctx)
		if err != nil {
			return Result{}, err
		}
		i := slices.IndexFunc(runners, func(runner github.Runner) bool { return runner.ID == r.runnerID })
		switch {
		case i < 0:
			github.Sleep(ctx, retryDelay)
		case runners[i].Online || runners[i].Busy:
			return fault("It lists a runner that never connected as online or busy."), nil
		case !slices.Contains(runners[i].Labels.All(), r.created.label()):
			return fault("It lists the registration without its label."), nil
		case len(runners[i].Labels.All()) > 1:
			return warning("It added labels of its own.").means("Its runners may get jobs that ask only for GitHub's default labels."), nil
		case waited > 0:
			return warning("It listed the registration only after %v.", waited).means("It learns that much later what its runners do."), nil
		default:
			return passed("It listed the registration at once, as offline."), nil
		}
	}
	return fault("It left the registration out of %d whole lists in a row.", listsBeforeDeletion), nil
}

func (r *run) checkNameConflict(ctx context.Context) (Result, error) {
	id, err := r.created.register(ctx, r.runnerName(), r.Group)
	if err != nil {
		return Result{}, err
	}
	earlier := r.runnerID
	r.runnerID = id
	if slices.ContainsFunc(r.replies.to(opGenerateJIT), func(reply github.Reply) bool { return reply.Status == http.StatusConflict }) {
		return passed("It answered 409, and accepted the name once the first runner was deleted."), nil
	}
	if earlier != id {
		err = r.created.removeRunner(ctx, earlier) // The later checks look the runner up by name.
	}
	return warning("It accepted the name twice.").means("A lost reply may leave an offline registration for a while."), err
}

func (r *run) checkRunnerNameLength(ctx context.Context) (Result, error) {
	_, err := r.created.register(ctx, r.created.id.ofLength(longestRunnerName), r.Group)
	return passed("It accepted %d characters.", longestRunnerName), err
}

func (r *run) checkPaging(ctx context.Context) (Result, error) {
	second := r.created.id.ofLength(longestRunnerName)
	if !r.created.hasRunner(second) {
		return unchecked("This needs the second registration, of the check runner-name-length."), nil
	}
	// Others' runners come and go between two pages, so one read proves nothing.
	_, paged, err := await(ctx, listLag, func() (bool, error) {
		runners, err := r.client.FirstRunners(ctx, 2)
		return len(runners) >= 2 && runners[0].ID != runners[1].ID, err
	})
	switch {
	case !paged:
		return fault("With one runner to a page, no second runner could be reached."), err
	case len(r.replies.to(opListRunners)) < 2:
		return unchecked("It ignored the size of the page, so there was no second one."), nil
	default:
		return passed("The first page led to the second."), nil
	}
}

// checkETag tries a few times, because others may change the list or spend the rate limit between two reads.
func (r *run) checkETag(ctx context.Context) (Result, error) {
	const costly = "Each read of the runner list spends the rate limit."
	result := warning("It sent the whole list each time.").means(costly)
	var previous github.Reply
	for range 5 {
		if _, err := r.client.FirstRunners(ctx, 1); err != nil {
			return Result{}, err
		}
		reply := r.replies.last(opListRunners)
		if reply.Status == http.StatusNotModified && previous.Status != 0 {
			if reply.RateLimit.Remaining >= previous.RateLimit.Remaining {
				return passed("It answered 304, and counted nothing."), nil
			}
			result = warning("It answered 304, but the rate limit fell each time. Another client may share it.").means(costly)
		}
		previous = reply
	}
	return result, nil
}

// checkEmptyETag passes either way, because the operator shares an ETag only once it has seen GitHub do so.
func (r *run) checkEmptyETag(ctx context.Context) (Result, error) {
	shared, err := r.client.SharesETagOfEmptyLists(ctx, r.created.id.with("absent"))
	if !shared {
		return passed("Each had its own, so a new token costs 4 requests for each polled repository."), err
	}
	return passed("It answered 304 to the ETag of another empty list."), err
}

func (r *run) checkRunnerLabels(ctx context.Context) (Result, error) {
	hasLabel := func(wanted bool) func(github.Runner, bool) bool {
		return func(runner github.Runner, _ bool) bool {
			return runner.ID == r.runnerID && runner.Labels.HasCustom() == wanted
		}
	}
	// A long-lived runner gets custom labels from config.sh, but those of a JIT registration may be read-only.
	label := r.created.label()
	runner, _, err := r.client.FindRunner(ctx, r.runnerName())
	if err != nil {
		return Result{}, err
	}
	if !runner.Labels.HasCustom() {
		label = r.created.id.with("custom")
		added := false
		if err = r.client.AddLabels(ctx, r.runnerID, []string{label}); err == nil {
			_, added, err = r.awaitRunner(ctx, r.runnerName(), hasLabel(true))
		}
		if err != nil && reasonOf(err) != v1alpha1.ReasonGitHubRefused {
			return Result{}, err
		}
		if !added {
			return unchecked("It gives a JIT registration no custom label, so there was none to remove."), nil
		}
	}
	if err := r.client.RemoveCustomLabels(ctx, r.runnerID); err != nil {
		return Result{}, err
	}
	if waited, done, err := r.awaitRunner(ctx, r.runnerName(), hasLabel(false)); !done {
		return fault("It still listed the label %v after its removal.", waited), err
	}
	if err := r.client.AddLabels(ctx, r.runnerID, []string{label}); err != nil {
		return Result{}, err
	}
	if waited, done, err := r.awaitRunner(ctx, r.runnerName(), hasLabel(true)); !done {
		return fault("It did not list the restored label in %v.", waited), err
	}
	return passed("It removed the label, and restored it."), nil
}

func (r *run) checkRemoval(ctx context.Context) (Result, error) {
	if err := r.created.removeRunner(ctx, r.runnerID); err != nil {
		return Result{}, err
	}
	waited, gone, err := r.awaitRunner(ctx, r.runnerName(), func(_ github.Runner, listed bool) bool { return !listed })
	switch {
	case !gone:
		r.created.outlived = r.created.outlived || err == nil
		return fault("It still listed the runner %v after its deletion.", waited), err
	case waited > 0:
		return passed("It deleted the runner, which left the list after %v.", waited), nil
	default:
		return passed("It deleted the runner, which left the list at once."), nil
	}
}

// checkUnknownRunner repeats this run's own deletion. A made-up id could be someone's runner.
func (r *run) checkUnknownRunner(ctx context.Context) (Result, error) {
	err := r.created.removeRunner(ctx, r.runnerID)
	return passed("It answered %d.", r.replies.last(opRemoveRunner).Status), err
}

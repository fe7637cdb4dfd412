package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	actions "github.com/actions/scaleset"

	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/github"
)

const (
	// cancelTimeout ends before GitHub takes back a job that no runner took, which looks like a cancellation.
	cancelTimeout = 3 * time.Minute
	// replayTimeout is how long a message that GitHub already has may take to come.
	replayTimeout = 10 * time.Second
	// settleTimeout is how long the statistics may take to follow an event.
	settleTimeout = 20 * time.Second
)

const workflowRequest = `
Push this as .github/workflows/verify.yml to a new branch of a repository that the runner group admits:

on: push
jobs:
  verify:
    runs-on: %s
    steps: [{run: "true"}]

No runner will take the job. Waiting up to %v for it.
`

// job is what is known of the user's job.
type job struct {
	event actions.JobMessageBase
	// offer is the message that offered it, and assignment the one that assigned it. Neither is acknowledged at first.
	offer, assignment    *github.Message
	requested, cancelled bool
}

// awaitMessage returns the first message that is wanted, unacknowledged, or nil. It acknowledges the others.
func (r *run) awaitMessage(ctx context.Context, timeout time.Duration, wanted func(*github.Message) bool) (*github.Message, error) {
	for end := time.Now().Add(timeout); time.Now().Before(end); {
		next := time.Now().Add(time.Second) // A service that does not hold polls must not be asked in a tight loop.
		message, err := r.poll(ctx, min(time.Until(end), pollTimeout))
		switch {
		case err != nil && !errors.Is(err, github.ErrNoMessage):
			return nil, err
		case message != nil && wanted(message):
			return message, nil
		case message != nil:
			if err := r.acknowledge(ctx, message); err != nil {
				return nil, err
			}
		}
		if !github.Sleep(ctx, time.Until(next)) {
			return nil, ctx.Err()
		}
	}
	return nil, nil
}

func offers(m *github.Message) bool    { return len(m.JobAvailableMessages) > 0 }
func assigns(m *github.Message) bool   { return len(m.JobAssignedMessages) > 0 }
func completes(m *github.Message) bool { return len(m.JobCompletedMessages) > 0 }

func countsJob(statistics *actions.RunnerScaleSetStatistic) bool {
	return statistics != nil && statistics.TotalAssignedJobs > 0
}

func (r *run) checkJobAnnounced(ctx context.Context) (Result, error) {
	if !r.job.requested {
		r.job.requested = true
		r.say(workflowRequest, r.set.Name, r.JobTimeout)
	}
	message, err := r.awaitMessage(ctx, r.JobTimeout, func(m *github.Message) bool { return m.Unreadable || offers(m) || assigns(m) })
	how := "assigned the job directly"
	switch {
	case message == nil:
		return unchecked("No job came in %v. If you pushed one, the runner group may exclude its repository.", r.JobTimeout), err
	case message.Unreadable:
		return fault("It sent a message that the operator cannot read."), nil
	case assigns(message):
		r.job.assignment, r.job.event = message, message.JobAssignedMessages[0].JobMessageBase
	default:
		r.job.offer, r.job.event, how = message, message.JobAvailableMessages[0].JobMessageBase, "offered the job"
	}
	if r.job.event.QueueTime.IsZero() {
		return passed("It %s, with no queueTime.", how), nil
	}
	return passed("It %s, with its queueTime.", how), nil
}

func (r *run) checkJobAcquired(ctx context.Context) (Result, error) {
	if r.job.offer == nil {
		return passed("It made no offer, since it assigns jobs itself."), nil
	}
	if err := r.acknowledge(ctx, r.job.offer); err != nil {
		return Result{}, err
	}
	if _, err := r.replaceSession(ctx); err != nil {
		return Result{}, err
	}
	repeated, err := r.awaitMessage(ctx, replayTimeout, offers)
	if err != nil {
		return Result{}, err
	}
	request := r.job.event.RunnerRequestID
	onOffer, _ := r.service.Offers(ctx, r.set.ID) // The operator too takes a failure to mean that there is no list.
	listed := slices.Contains(onOffer, request)
	found := fmt.Sprintf("It %s the offer to a new session, and %s it.", didOrNot(repeated != nil, "repeated", "repeat"), didOrNot(listed, "listed", "list"))
	if repeated == nil && !listed {
		return fault("%s", found), nil
	}
	if _, err := r.session.Acquire(ctx, []int64{request}); err != nil {
		return Result{}, err
	}
	if r.job.assignment, err = r.awaitMessage(ctx, pollTimeout, assigns); r.job.assignment == nil {
		return fault("%s It did not assign the acquired job.", found), err
	}
	return passed("%s It assigned the acquired job.", found), nil
}

func didOrNot(did bool, past, infinitive string) string {
	if did {
		return past
	}
	return "did not " + infinitive
}

// awaitCount renews the session until its statistics do, or do not, count a job.
func (r *run) awaitCount(ctx context.Context, counted bool) (bool, error) {
	_, done, err := await(ctx, settleTimeout, func() (bool, error) {
		err := r.session.Refresh(ctx)
		return err == nil && countsJob(r.session.Statistics()) == counted, err
	})
	return done, err
}

func (r *run) checkJobCounted(ctx context.Context) (Result, error) {
	inSession, err := r.awaitCount(ctx, true)
	inMessage := countsJob(r.job.assignment.Statistics)
	result := passed("The message %s the job, and the renewed session %s it.", didOrNot(inMessage, "counted", "count"), didOrNot(inSession, "counted", "count"))
	if !inMessage && !inSession {
		result.Status, result.Meaning = verdict.Warning, "It counts the job events instead, for up to ten minutes a job."
	}
	return result, err
}

func (r *run) checkJobListed(ctx context.Context) (Result, error) {
	event, status := r.job.event, ""
	repository := event.OwnerName + "/" + event.RepositoryName
	if !github.IsFullName(repository) {
		return unchecked("The message names no repository."), nil
	}
	waited, listed, err := await(ctx, settleTimeout, func() (bool, error) {
		runs, err := r.client.ActiveRuns(ctx, repository)
		i := slices.IndexFunc(runs, func(run github.WorkflowRun) bool { return run.ID == event.WorkflowRunID })
		if i < 0 {
			return false, err
		}
		status = runs[i].Status
		jobs, err := r.client.RunJobs(ctx, repository, event.WorkflowRunID)
		return slices.ContainsFunc(jobs, func(j github.WorkflowJob) bool { return j.Status == "queued" && slices.Contains(j.Labels, r.set.Name) }), err
	})
	if !listed {
		return fault("It did not list the job as queued in %v.", waited), err
	}
	if !slices.Contains([]string{"pending", "waiting", "queued", "in_progress"}, status) {
		status = "active" // The report quotes no text of GitHub's.
	}
	return passed("It listed the job as queued, in a run that is %s.", status), nil
}

// checkMessageReplay registers a runner between two deliveries, which shows whether the second has new statistics.
func (r *run) checkMessageReplay(ctx context.Context) (Result, error) {
	if _, err := r.created.registerInSet(ctx, r.set.ID, r.created.id.with("replay")); err != nil {
		return Result{}, err
	}
	if _, err := r.replaceSession(ctx); err != nil {
		return Result{}, err
	}
	current, first := r.session.Statistics(), r.job.assignment.Statistics
	replayed, err := r.awaitMessage(ctx, replayTimeout, assigns)
	switch {
	case err != nil:
		return Result{}, err
	case replayed == nil && countsJob(current):
		return passed("It dropped the unacknowledged message, but the new session counted the job."), nil
	case replayed == nil:
		return fault("It dropped the unacknowledged message, and the new session counted no job."), nil
	}
	age := "of unknown age"
	if again := replayed.Statistics; again != nil && first != nil && current != nil && *current != *first {
		if *again == *current {
			age = "that were current"
		} else if *again == *first && countsJob(first) {
			age = "from its first delivery"
		}
	}
	return passed("It sent the unacknowledged message again, with statistics %s.", age), r.acknowledge(ctx, replayed)
}

func (r *run) checkJobCancelled(ctx context.Context) (Result, error) {
	r.say("\nNow cancel the workflow run. Waiting up to %v for that.\n", cancelTimeout)
	message, err := r.awaitMessage(ctx, cancelTimeout, completes)
	if message == nil {
		return unchecked("No cancellation was announced in %v.", cancelTimeout), err
	}
	if assigns(message) || offers(message) {
		return unchecked("It took the job back and sent it again before anyone cancelled it."), nil
	}
	r.job.cancelled = true
	finished := message.JobCompletedMessages[0].FinishTime
	when := "It announced the cancellation, without its time."
	if delay := r.now().Sub(finished).Round(time.Second); !finished.IsZero() && delay <= 5*time.Second {
		when = "It announced the cancellation within five seconds."
	} else if !finished.IsZero() {
		when = fmt.Sprintf("It announced the cancellation %v late, so that does not end a waiting poll.", delay)
	}
	if err := r.acknowledge(ctx, message); err != nil {
		return Result{}, err
	}
	if uncounted, err := r.awaitCount(ctx, false); !uncounted {
		return warning("%s It went on counting the job.", when).means("It keeps a spare runner for as long as such a job is counted."), err
	}
	return passed("%s It stopped counting the job.", when), nil
}

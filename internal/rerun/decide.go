package rerun

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/jobs"
)

// Observed is what GitHub shows of a run.
type Observed struct {
	// Run is nil if it has been deleted.
	Run *github.Run
	// Latest holds the jobs of its latest attempt, and All those of every attempt. Both are nil unless needsJobs.
	Latest, All []github.WorkflowJob
	// ByOperator is set if no person started the latest attempt. It is then most likely the rerun of another loss.
	ByOperator bool
	// ClockAhead is how far GitHub's clock is ahead of ours.
	ClockAhead time.Duration
}

// Plan says what becomes of each of a run's losses.
type Plan struct {
	Waiting []Loss
	Decided []Decision
	// Rerun holds the losses that one request reruns: that of JobID or, if JobID is zero, that of all failed jobs.
	Rerun []Loss
	JobID int64
}

// needsJobs is false while a run goes on whose jobs have been seen, so that waiting costs one conditional request.
func needsJobs(losses []Loss, run *github.Run) bool {
	return run != nil && (run.Ended() || slices.ContainsFunc(losses, func(l Loss) bool { return l.Attempt != run.Attempt }))
}

// candidate is a loss that may be rerun, with its job as the latest attempt lists it.
type candidate struct {
	Loss
	job *github.WorkflowJob
}

// Decide says what to do about the losses of one run.
func Decide(policy Policy, losses []Loss, seen Observed, now time.Time) Plan {
	d := decider{policy: policy, losses: losses, Observed: seen, now: now}
	d.ByOperator = d.ByOperator || slices.ContainsFunc(losses, d.rerunByEarlierLeader)
	var ready []candidate
	for _, loss := range losses {
		loss.run = seen.Run
		switch job, decision := d.examine(&loss); {
		case decision != nil:
			d.plan.Decided = append(d.plan.Decided, *decision)
		case job == nil:
			d.plan.Waiting = append(d.plan.Waiting, loss)
		default:
			ready = append(ready, candidate{loss, job})
		}
	}
	d.chooseRequest(ready)
	return d.plan
}

type decider struct {
	policy Policy
	losses []Loss
	Observed
	now  time.Time
	plan Plan
}

// examine returns the job if it may be rerun now, or a decision, or neither if the loss must wait.
func (d *decider) examine(l *Loss) (*github.WorkflowJob, *Decision) {
	if d.Run == nil {
		return nil, new(l.decide(jobs.RerunJobNotFound, "The run has been deleted."))
	}
	if !d.listsAgree() {
		return nil, nil
	}
	lost := l.findIn(d.All, d.policy.OneJob, d.ClockAhead)
	if lost == nil {
		// A job that has just started may not name its runner yet.
		if d.Run.Ended() || slices.ContainsFunc(d.All, func(j github.WorkflowJob) bool { return j.ID == l.JobID && j.RunnerName != "" }) {
			l.forgetName()
		}
		return nil, nil
	}
	if lost.Conclusion == "success" {
		return nil, new(l.decide(jobs.RerunNotFailed, "It succeeded after all."))
	}
	current, decision := d.followAttempts(l, lost)
	if decision != nil || current == nil || !d.Run.Ended() || current.Status != github.StatusCompleted {
		return nil, decision
	}
	switch failures := d.earlierFailures(lost); {
	case d.cancelled():
		return nil, new(l.decide(jobs.RerunCanceled, "The run, or a job in it, was cancelled."))
	case failures >= d.policy.Attempts:
		return nil, new(l.decide(jobs.RerunAttemptsUsedUp, "It has been tried %d times, and spec.rerun.attempts is %d.", failures+1, d.policy.Attempts))
	case d.now.Add(d.ClockAhead).Sub(d.Run.UpdatedAt) > staleAfter:
		return nil, new(l.decide(jobs.RerunTooLate, "The run ended over %.0f hours ago.", staleAfter.Hours()))
	default:
		return current, nil
	}
}

// listsAgree is false if there are no jobs to judge by, or if a new attempt began between two reads.
func (d *decider) listsAgree() bool {
	newer := func(j github.WorkflowJob) bool { return j.Attempt > d.Run.Attempt }
	return len(d.Latest) > 0 && len(d.All) > 0 && !slices.ContainsFunc(d.Latest, newer) && !slices.ContainsFunc(d.All, newer)
}

// followAttempts returns the lost job as the latest attempt lists it. A newer attempt ends the wait, unless an operator
// started it for another loss and it left this job out.
func (d *decider) followAttempts(l *Loss, lost *github.WorkflowJob) (*github.WorkflowJob, *Decision) {
	l.Attempt = max(l.Attempt, lost.Attempt)
	current, ranAgain := d.inLatestAttempt(lost)
	switch {
	case ranAgain && l.asked:
		return nil, new(l.decide(jobs.RerunStarted, "Attempt %d runs it again.", d.Run.Attempt))
	case ranAgain:
		return nil, new(l.decide(jobs.RerunAlreadyStarted, "A newer attempt (%d) has taken it up.", d.Run.Attempt))
	case d.Run.Attempt < l.Attempt:
		// GitHub does not show the attempt yet that we started.
		return nil, nil
	case d.Run.Attempt > l.Attempt && !d.ByOperator:
		return nil, new(l.decide(jobs.RerunNewerAttempt, "Somebody else has started a newer attempt (%d).", d.Run.Attempt))
	case d.Run.Attempt > l.Attempt:
		l.Attempt, l.refusedSince = d.Run.Attempt, time.Time{}
	}
	return current, nil
}

// inLatestAttempt returns the latest attempt's entry for a job, or else whether the job has run again. An attempt that
// has just begun may show neither.
func (d *decider) inLatestAttempt(lost *github.WorkflowJob) (current *github.WorkflowJob, ranAgain bool) {
	current = find(d.Latest, func(j *github.WorkflowJob) bool { return sameJob(j, lost) })
	return current, current == nil && d.Run.Attempt > lost.Attempt &&
		(d.Run.Ended() || find(d.Latest, func(j *github.WorkflowJob) bool { return j.Name == lost.Name }) != nil)
}

// rerunByEarlierLeader is true if the latest attempt reruns a stored loss: a leader was killed before it could say so.
func (d *decider) rerunByEarlierLeader(l Loss) bool {
	lost := l.findIn(d.All, d.policy.OneJob, d.ClockAhead)
	if lost == nil || !l.restored {
		return false
	}
	_, ranAgain := d.inLatestAttempt(lost)
	return ranAgain && d.Run.Attempt == max(l.Attempt, lost.Attempt)+1
}

// earlierFailures counts the attempts in which a job of this name failed before, or was cancelled by fail-fast. GitHub
// keeps that count for every operator, so none has to store it.
func (d *decider) earlierFailures(lost *github.WorkflowJob) int {
	attempts := sets.New[int]()
	for i := range d.All {
		job := &d.All[i]
		if job.Name == lost.Name && job.Attempt < lost.Attempt && (failed(job) || d.failedFast(job)) &&
			find(d.All, func(first *github.WorkflowJob) bool { return first.Attempt < job.Attempt && sameJob(first, job) }) == nil {
			attempts.Insert(job.Attempt)
		}
	}
	return attempts.Len()
}

// cancelled reports whether anything but fail-fast has cancelled a job. The run's conclusion may hide that behind a failure.
func (d *decider) cancelled() bool {
	return d.Run.Conclusion == "cancelled" || find(d.Latest, func(job *github.WorkflowJob) bool {
		return job.Conclusion == "cancelled" && !d.failedFast(job)
	}) != nil
}

func (d *decider) failedFast(job *github.WorkflowJob) bool {
	return find(d.All, func(cause *github.WorkflowJob) bool { return d.cancelledBecauseOf(job, cause) }) != nil
}

// chooseRequest reruns all failed jobs at once if the losses account for each of them. Otherwise it reruns one job, and
// the other losses wait for the end of that attempt.
func (d *decider) chooseRequest(ready []candidate) {
	again := slices.DeleteFunc(slices.Clone(d.Latest), func(j github.WorkflowJob) bool { return !failed(&j) && j.Conclusion != "cancelled" })
	together := len(again) > 1 && !slices.ContainsFunc(again, func(j github.WorkflowJob) bool { return !d.accountsFor(ready, &j) })
	// An earlier request may not show yet, and only one for a single job is safe to repeat.
	unsettled := slices.ContainsFunc(ready, func(c candidate) bool { return d.now.Before(c.settledAt) })
	for _, c := range ready {
		switch {
		case together && unsettled:
			d.plan.Waiting = append(d.plan.Waiting, c.Loss)
		case together:
			d.plan.Rerun = append(d.plan.Rerun, c.Loss)
		case !failed(c.job):
			d.plan.Decided = append(d.plan.Decided, c.decide(jobs.RerunNotFailed, "GitHub shows it as %.20q, not as failed.", c.job.Conclusion))
		case d.plan.JobID == 0 || d.plan.JobID == c.job.ID:
			d.plan.JobID, d.plan.Rerun = c.job.ID, append(d.plan.Rerun, c.Loss)
		default:
			d.plan.Waiting = append(d.plan.Waiting, c.Loss)
		}
	}
}

// accountsFor reports whether a job is one of the losses, or one of the pool's that fail-fast cancelled because of them.
func (d *decider) accountsFor(ready []candidate, job *github.WorkflowJob) bool {
	return slices.ContainsFunc(ready, func(c candidate) bool {
		ours := d.policy.Names.Owns(job.RunnerName) || job.RunnerName == "" && slices.Equal(job.Labels, c.job.Labels)
		return job.ID == c.job.ID && failed(job) || ours && d.cancelledBecauseOf(job, c.job)
	})
}

func failed(job *github.WorkflowJob) bool {
	return job.Conclusion == "failure" || job.Conclusion == "timed_out"
}

// cancelledBecauseOf recognizes fail-fast, which the API does not name. It acts at once, so a matrix whose jobs all went
// on for a while was cancelled by a person. Only a lost runner cannot stop when it is told to.
func (d *decider) cancelledBecauseOf(job, cause *github.WorkflowJob) bool {
	return cancelledAfter(job, cause, failFastTime) &&
		(slices.ContainsFunc(d.losses, func(l Loss) bool { return l.Runner == job.RunnerName }) ||
			find(d.All, func(first *github.WorkflowJob) bool { return cancelledAfter(first, cause, failFastStart) }) != nil)
}

// cancelledAfter reports whether a job was cancelled soon after another of its matrix had failed. GitHub calls the jobs
// of a matrix "test (a)" and "test (b)", unless the workflow says otherwise.
func cancelledAfter(job, cause *github.WorkflowJob, within time.Duration) bool {
	matrix, _, inMatrix := strings.Cut(cause.Name, " (")
	delay := job.CompletedAt.Sub(cause.CompletedAt)
	return job.Conclusion == "cancelled" && failed(cause) && inMatrix && strings.HasPrefix(job.Name, matrix+" (") &&
		delay > -clockSlack && delay < within
}

// sameJob holds for a job and a later attempt's copy of it, whose ID may differ.
func sameJob(a, b *github.WorkflowJob) bool {
	return a.ID == b.ID || a.Name == b.Name && a.RunnerName == b.RunnerName && a.StartedAt.Equal(b.StartedAt) && a.CompletedAt.Equal(b.CompletedAt)
}

func find(listed []github.WorkflowJob, matches func(*github.WorkflowJob) bool) *github.WorkflowJob {
	for i := range listed {
		if matches(&listed[i]) {
			return &listed[i]
		}
	}
	return nil
}

// answered returns the losses that still wait, and all decisions, once GitHub has answered the plan's request to rerun
// an attempt. The error comes with the answer.
func (p Plan) answered(answer github.RerunAnswer, err error, attempt int, now time.Time) ([]Loss, []Decision) {
	for _, l := range p.Rerun {
		switch {
		case answer == github.RerunStarted:
			p.Decided = append(p.Decided, l.decide(jobs.RerunStarted, "Attempt %d runs it again.", attempt+1))
			continue
		case answer == github.RerunUnknown:
			l.asked, l.settledAt = true, now.Add(apiLag)
		case answer != github.RerunRefused:
		case l.refusedSince.IsZero():
			// Somebody else was probably faster, which the next read shows.
			l.refusedSince, l.settledAt = now, now.Add(apiLag)
		case now.Sub(l.refusedSince) > 2*apiLag:
			p.Decided = append(p.Decided, l.decide(jobs.RerunRefused, "%s", err))
			continue
		}
		p.Waiting = append(p.Waiting, l)
	}
	for i := range p.Waiting {
		if l := &p.Waiting[i]; answer == github.RerunStarted && l.named() {
			l.Attempt, l.refusedSince = attempt+1, time.Time{}
		}
	}
	return p.Waiting, p.Decided
}

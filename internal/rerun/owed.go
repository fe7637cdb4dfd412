package rerun

import (
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/times"
)

// Owed holds the lost jobs of one pool until each is decided. Its zero value holds none.
//
// A reconcile calls Finish if a check has ended, then Add, and then Next unless a check is in flight.
type Owed struct {
	losses []Loss
	// expected are the losses that have no record yet. Only the next leader acts on them.
	expected  []v1alpha1.OwedRerun
	decisions []Decision
	// decided holds the records of the latest decisions, because a record comes again when it is amended.
	decided   []string
	notBefore time.Time
}

// Restore takes in what an earlier leader stored.
func (o *Owed) Restore(hints []v1alpha1.OwedRerun, now time.Time) {
	for _, hint := range hints[:min(len(hints), v1alpha1.MaxOwedReruns)] {
		loss := Loss{OwedRerun: hint, restored: true, settledAt: now.Add(apiLag)}
		loss.Repository, loss.RunID, loss.JobID = "", 0, 0
		if hint.LostAt.After(now) {
			loss.LostAt = wholeSeconds(now)
		}
		loss.name(hint.Repository, hint.RunID, hint.JobID)
		o.losses = append(o.losses, loss)
	}
}

// Hints returns what the status should keep for a restart.
func (o *Owed) Hints() (hints []v1alpha1.OwedRerun) {
	for i := range o.losses {
		hints = append(hints, o.losses[i].OwedRerun)
	}
	hints = append(hints, o.expected...)
	return hints[:min(len(hints), v1alpha1.MaxOwedReruns)]
}

// Expect takes in all losses whose records are not due yet, so that they are stored as soon as their pods go.
func (o *Owed) Expect(policy Policy, open []jobs.OpenLoss) {
	o.expected = nil
	for i := range open {
		loss := lossOf(&open[i].Record, open[i].SeenAt)
		if _, rejected := policy.rejects(&loss, open[i].SeenAt); !rejected && !o.knows(loss.Record) {
			o.expected = append(o.expected, loss.OwedRerun)
		}
	}
}

// Add takes in the record of a job, if it was lost and is not known yet.
func (o *Owed) Add(policy Policy, record *jobs.Record, now time.Time) {
	if policy.Attempts == 0 || record.Result != jobs.Lost || o.knows(record.Key) {
		return
	}
	loss := lossOf(record, now)
	if !loss.named() && policy.HasSource {
		loss.checkAt = now.Add(min(policy.Period, noticeLag))
	}
	switch decision, rejected := policy.rejects(&loss, now); {
	case rejected:
		o.record(decision)
	case len(o.losses) >= v1alpha1.MaxOwedReruns:
		o.record(loss.decide(jobs.RerunTooMany, "%d lost jobs of the pool wait for their rerun already.", len(o.losses)))
	default:
		o.losses = append(o.losses, loss)
		o.decisions = append(o.decisions, loss.decide(jobs.RerunPending, "GitHub allows that once the whole run has ended."))
	}
}

func lossOf(record *jobs.Record, seenAt time.Time) Loss {
	loss := Loss{OwedRerun: v1alpha1.OwedRerun{
		Record: record.Key, Runner: record.Pod, Cause: v1alpha1.LossCause(record.Cause), LostAt: wholeSeconds(seenAt),
	}}
	// Without an ID, the names come from the pod's annotations, which anyone who may edit the pod can write.
	if record.ID != "" {
		loss.name(record.Repository, record.RunID, restID(record.ID))
	}
	return loss
}

func (o *Owed) knows(record string) bool {
	return o.indexOf(record) >= 0 || slices.Contains(o.decided, record)
}

// wholeSeconds returns a time as the status keeps it.
func wholeSeconds(t time.Time) metav1.Time { return metav1.NewTime(t.Truncate(time.Second)) }

// restID returns zero for the UUID that a scale set gives a job.
func restID(id string) int64 {
	number, _ := strconv.ParseInt(id, 10, 64)
	return number
}

// Next returns the losses to check now: those of one run, or all whose job is to be searched for. With none, it returns
// when to ask again, or the zero time. Reported is the latest job of each runner, according to the source of demand.
func (o *Owed) Next(policy Policy, reported map[string]demand.Job, now time.Time) (check []Loss, again time.Time) {
	for i := range o.losses {
		if l := &o.losses[i]; !l.named() {
			job := reported[l.Runner]
			l.name(job.Repository, job.RunID, restID(job.ID))
			if len(policy.Repositories) == 0 {
				l.addLeads(reported)
			}
		}
	}
	o.losses = slices.DeleteFunc(o.losses, func(l Loss) bool {
		decision, rejected := policy.rejects(&l, now)
		if rejected {
			o.record(decision)
		}
		return rejected
	})
	if len(o.losses) == 0 {
		return nil, time.Time{}
	}
	first := slices.MinFunc(o.losses, func(a, b Loss) int { return a.dueAt().Compare(b.dueAt()) })
	if due := times.Later(first.dueAt(), o.notBefore); now.Before(due) {
		return nil, due
	}
	return slices.DeleteFunc(slices.Clone(o.losses), func(l Loss) bool {
		return l.RunID != first.RunID || l.Repository != first.Repository || !l.named() && l.searched
	}), time.Time{}
}

func (l *Loss) dueAt() time.Time {
	if !l.named() && l.searched {
		// Only the source of demand can still name the job.
		return l.LostAt.Add(nameTimeout + time.Second)
	}
	return l.checkAt
}

// Result is what came of a check.
type Result struct {
	Waiting []Loss
	Decided []Decision
	// Problem is why the check failed, if it did.
	Problem *problem.Problem
}

// Finish takes in the result of a check.
func (o *Owed) Finish(policy Policy, result Result, now time.Time) {
	o.notBefore = now.Add(checkInterval)
	for _, loss := range result.Waiting {
		i := o.indexOf(loss.Record)
		loss.checkAt, loss.denied = now.Add(policy.pollInterval(now.Sub(loss.LostAt.Time))), nil
		switch failure := result.Problem; {
		case failure != nil && failure.Reason == v1alpha1.ReasonRerunNotPermitted:
			loss.checkAt, loss.denied = times.Later(loss.checkAt, now.Add(min(policy.Period, maxPollInterval))), failure
		case failure != nil:
			loss.checkAt, loss.denied = times.Later(loss.checkAt, failure.RetryAt), o.losses[i].denied
		case loss.named() != o.losses[i].named():
			loss.checkAt = now
		}
		o.losses[i] = loss
	}
	for _, decision := range result.Decided {
		o.losses = slices.DeleteFunc(o.losses, func(l Loss) bool { return l.Record == decision.Loss.Record })
		o.record(decision)
	}
}

// Problem returns RerunNotPermitted while a rerun waits for the permission.
func (o *Owed) Problem() *problem.Problem {
	for i := range o.losses {
		if denied := o.losses[i].denied; denied != nil {
			return denied
		}
	}
	return nil
}

// Decisions returns those that were made since it was last called.
func (o *Owed) Decisions() []Decision {
	decisions := o.decisions
	o.decisions = nil
	return decisions
}

func (o *Owed) record(decision Decision) {
	o.decisions = append(o.decisions, decision)
	o.decided = append(o.decided[max(0, len(o.decided)-v1alpha1.MaxOwedReruns):], decision.Loss.Record)
}

func (o *Owed) indexOf(record string) int {
	return slices.IndexFunc(o.losses, func(l Loss) bool { return l.Record == record })
}

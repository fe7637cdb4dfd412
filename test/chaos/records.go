package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

// This file judges the records of jobs. The manual states its exception: the window around a leader that was killed or
// lost its lease.

const (
	// recordWindow is how long before its end such a leader may have heard of a job, or logged it.
	recordWindow = 30 * time.Second
	// resultWindow is how long the manual lets a record wait for an end that GitHub has not reported.
	resultWindow = 2 * time.Minute
)

// leaderLoss is a leader's end that left it no time to store its last records. A frozen leader ends when it is frozen,
// and may log again until it exits.
type leaderLoss struct{ from, to time.Time }

// recordFacts is all that the judge needs.
type recordFacts struct {
	logged, amended []rig.LoggedJob
	reports         map[jobOnRunner]reportTimes
	losses          []leaderLoss
}

func (r *recorder) recordLeaderLoss(from time.Time) {
	r.record(func(h *history) { h.leaderLosses = append(h.leaderLosses, leaderLoss{from, time.Now()}) })
}

// checkRecords returns how many of the reported jobs have exactly one record, and how many do not within the window.
func (w *world) checkRecords() (once, inWindow int) {
	past := w.read()
	facts := recordFacts{w.LoggedJobs(), w.AmendedJobs(), w.reports.read(past.poolEnds), past.leaderLosses}
	hasSource := func(runner string) bool {
		return slices.ContainsFunc(w.pools, func(k kind) bool { return k.name == poolOf(runner) && k.has(queue|scaleSet) })
	}
	once, inWindow, findings := facts.judge(slices.DeleteFunc(w.GitHub.Jobs(), func(job fakegithub.Job) bool { return !hasSource(job.RunnerName) }))
	for _, f := range findings {
		w.found(f)
	}
	if once == 0 {
		w.found(finding{violation: wrongRecord, text: "no job that a source reported has a record"})
	}
	return once, inWindow
}

func (f *recordFacts) judge(jobs []fakegithub.Job) (once, inWindow int, findings []finding) {
	byPod := map[string][]rig.LoggedJob{}
	for _, r := range f.logged {
		if i := slices.IndexFunc(f.amended, func(a rig.LoggedJob) bool { return a.Key == r.Key }); i >= 0 {
			r.ID = cmp.Or(r.ID, f.amended[i].ID)
		}
		byPod[r.Pod] = append(byPod[r.Pod], r)
	}
	for _, job := range jobs {
		reported, records := f.reports[jobOnRunner{job.ID, job.RunnerName}], recordsOf(job, byPod[job.RunnerName])
		switch {
		case len(records) <= 1 && reported.first.IsZero():
		case len(records) == 1:
			once++
		case len(records) == 0 && f.wasWaiting(job, reported), len(records) > 1 && f.wereNotStored(records):
			inWindow++
		default:
			findings = append(findings, finding{violation: wrongRecord, subject: job.RunnerName, text: fmt.Sprintf(
				"job %d has %d records. It began on %s at %s, was first reported at %s, and ended as %s at %s", job.ID, len(records),
				job.RunnerName, timeOfDay(job.StartedAt), timeOfDay(reported.first), job.Outcome, timeOfDay(job.CompletedAt))})
		}
	}
	return once, inWindow, findings
}

// recordsOf picks a job's records from those of its pod. One that no source has named is known by its run, or by being
// that of a one-job pod.
func recordsOf(job fakegithub.Job, ofPod []rig.LoggedJob) []rig.LoggedJob {
	return slices.DeleteFunc(slices.Clone(ofPod), func(r rig.LoggedJob) bool {
		if r.ID != "" {
			return jobNumber(r.ID) != job.ID
		}
		return r.RunID != job.RunID && r.Key != r.Pod
	})
}

// jobNumber reads the fake's ID of a job from the REST API's or from a scale set's, which ends in it.
func jobNumber(id string) int64 {
	number, _ := strconv.ParseInt(id[strings.LastIndex(id, "-")+1:], 10, 64)
	return number
}

// wasWaiting is true if a leader was lost after it had heard of the job, and before the job's record was due.
func (f *recordFacts) wasWaiting(job fakegithub.Job, reported reportTimes) bool {
	return slices.ContainsFunc(f.losses, func(loss leaderLoss) bool {
		if reported.ended.IsZero() {
			// No later leader heard of its end either, so the record waited for the source.
			return reported.first.Before(loss.to) && job.CompletedAt.Before(loss.to.Add(recordWindow)) && job.CompletedAt.After(loss.from.Add(-resultWindow))
		}
		return reported.ended.Before(loss.to) && reported.ended.After(loss.from.Add(-recordWindow))
	})
}

// wereNotStored is true if all but one of the records were logged in the window of a leader's loss.
func (f *recordFacts) wereNotStored(records []rig.LoggedJob) bool {
	outside := 0
	for _, r := range records {
		// The log's times are whole seconds.
		if !slices.ContainsFunc(f.losses, func(loss leaderLoss) bool {
			return r.LoggedAt.After(loss.from.Add(-recordWindow-time.Second)) && !r.LoggedAt.After(loss.to)
		}) {
			outside++
		}
	}
	return outside <= 1
}

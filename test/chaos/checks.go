package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// result is one row of the table.
type result struct {
	seed  uint64
	pools int
	// hit counts the faults that found something to hit.
	faults, hit int
	// lost counts the jobs that a fault killed itself.
	ran, lost int
	// Two documented exceptions: the calls of a frozen leader, and the registrations of a restored pool.
	excusedCreations, excusedOrphans int
	// restartRaces counts the jobs lost to the third, on pods with restartPolicy Always.
	restartRaces int
	// rerun counts the lost jobs that ran again, and unstored those that a fault kept from being stored for that.
	rerun, unstored int
	// recorded counts the reported jobs with one record, and inRecordWindow those that a lost leader left with none or two.
	recorded, inRecordWindow int

	recoveries []recovery
	findings   []finding
	took       time.Duration
}

// check lets the pools become idle, deletes them, and checks all that has happened.
func (w *world) check(ctx context.Context) (result, error) {
	got := result{seed: w.seed, pools: len(w.pools)}
	w.logf("The last jobs end")
	w.GitHub.ReleaseAll()
	w.awaitReruns(ctx)
	w.awaitBacklog(ctx)
	if w.expectNone(ctx, w.idleViolations); ctx.Err() != nil {
		return got, ctx.Err()
	}
	w.expectNone(ctx, w.surplusVolumes)
	got.excusedOrphans = w.pruneRestored(ctx)

	w.logf("The pools are deleted")
	if err := w.deletePools(ctx); err != nil {
		return got, err
	}
	// A pool must go even though pods on a dead node cannot.
	gone := w.expectNone(ctx, w.poolsLeft)
	w.Node.RecoverNodes()
	if gone {
		w.expectNone(ctx, w.leftovers)
	}

	got.ran, got.lost, got.restartRaces = w.checkJobs()
	got.rerun, got.unstored = w.checkReruns()
	got.recorded, got.inRecordWindow = w.checkRecords()
	got.excusedCreations = w.checkCreations(ctx)
	w.checkLeases()
	for _, o := range w.Operators() {
		if report := crashIn(o.Log()); report != "" {
			w.found(finding{violation: crash, text: "in the log of " + o.Name + "\n" + report})
		}
	}
	past := w.read()
	got.recoveries, got.findings, got.took, got.faults = past.recoveries, past.findings, time.Since(w.began), len(past.faultPeriods)
	got.hit = len(slices.DeleteFunc(past.faultPeriods, func(e faultPeriod) bool { return e.hits == 0 }))
	return got, ctx.Err()
}

// awaitBacklog waits for as long as the queue shrinks, so that the time for cleanup starts when the work is done.
func (w *world) awaitBacklog(ctx context.Context) {
	queued := func() int { return w.GitHub.JobCounts().Queued }
	for left := queued(); left > 0; left = queued() {
		if !await(ctx, w.recovery, func() bool { return queued() < left }) {
			return
		}
	}
}

// expectNone waits for a search to find nothing, and otherwise reports what it still finds.
func (w *world) expectNone(ctx context.Context, search func(context.Context) ([]finding, error)) bool {
	var left []finding
	var err error
	none := await(ctx, w.cleanup, func() bool {
		if left, err = search(ctx); err == nil && len(left) == 0 {
			return true
		}
		sleep(ctx, 2*pollInterval)
		return false
	})
	if ctx.Err() != nil {
		return false
	}
	if err != nil {
		left = []finding{{violation: stuck, text: "the cluster cannot be read: " + err.Error()}}
	}
	for _, f := range left {
		if f.subject != "" {
			f.text += "\n" + w.describePool(ctx, w.poolNamed(f.subject))
		}
		w.found(f)
	}
	return none
}

// poolNamed returns the pool that has this name, or that a runner of this name belongs to.
func (w *world) poolNamed(name string) string {
	if slices.ContainsFunc(w.pools, func(k kind) bool { return k.name == name }) {
		return name
	}
	return poolOf(name)
}

// pruneRestored returns how many registrations it had to remove. Any that stay are found as orphans later.
func (w *world) pruneRestored(ctx context.Context) (pruned int) {
	for _, r := range w.read().restored {
		left := slices.DeleteFunc(w.GitHub.Runners(), func(runner fakegithub.Runner) bool { return !strings.HasPrefix(runner.Name, r.oldPrefix) })
		pruned += len(left)
		if err := w.prune(ctx, r); err != nil {
			w.found(finding{violation: orphan, subject: r.name, text: err.Error()})
		}
	}
	return pruned
}

func (w *world) checkJobs() (ran, lost, restartRaces int) {
	past, removals := w.read(), w.GitHub.Removals()
	restarts := func(runner string) bool {
		return slices.ContainsFunc(w.pools, func(k kind) bool { return k.name == poolOf(runner) && k.has(restarting) })
	}
	for _, job := range w.GitHub.Jobs() {
		switch {
		case job.Outcome == fakegithub.Succeeded, job.Outcome == fakegithub.Failed && slices.Contains(past.failedJobs, job.ID):
			ran++
		case job.Outcome == "" || job.Outcome == fakegithub.Cancelled:
			// The first was reported as stuck, and a recovery probe cancelled the second.
		case slices.ContainsFunc(past.disruptions, func(d disruption) bool { return d.accountsFor(job) }):
			lost++
		case restarts(job.RunnerName) && lostToRestartRace(job, removals, past.delays):
			restartRaces++
		default:
			w.found(finding{violation: killedJob, at: job.CompletedAt, subject: job.RunnerName, text: fmt.Sprintf(
				"job %d began on %s at %s, and ended as %s at %s", job.ID, job.RunnerName, timeOfDay(job.StartedAt), job.Outcome, timeOfDay(job.CompletedAt))})
		}
	}
	return ran, lost, restartRaces
}

var violatingPod = regexp.MustCompile(`^pod \S+/(\S+) `)

func (w *world) checkCreations(ctx context.Context) (excused int) {
	createdAt, resumptions := w.activity().createdAt, slices.Clone(w.read().resumptions)
	for _, message := range w.MaxRunnersViolations(ctx) {
		pod := violatingPod.FindStringSubmatch(message)[1]
		if excuseCreation(resumptions, createdAt[pod]) {
			excused++
		} else {
			w.found(finding{violation: overMaxRunners, at: createdAt[pod], subject: poolOf(pod), text: message + ", at " + timeOfDay(createdAt[pod])})
		}
	}
	return excused
}

var crashMark = regexp.MustCompile(`(?m)^(WARNING: DATA RACE|panic: |fatal error: )|Observed a panic`)

// crashIn returns the first race report or panic in a log, recovered or not.
func crashIn(log string) string {
	const mostBytes = 6000
	at := crashMark.FindStringIndex(log)
	if at == nil {
		return ""
	}
	return log[at[0]:min(at[0]+mostBytes, len(log))]
}

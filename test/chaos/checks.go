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
	// struck counts the faults that found something to strike.
	faults, struck int
	// lost counts the jobs that a fault killed itself.
	ran, lost int
	// Two stated limits: the calls of a frozen leader, and the registrations of a restored pool.
	excusedOverCap, excusedOrphans int
	// restartRaces counts the jobs lost to the third limit, that of restartPolicy Always.
	restartRaces int

	recoveries []recovery
	findings   []finding
	took       time.Duration
}

// judge lets the pools come to rest, deletes them, and checks all that has happened.
func (w *world) judge(ctx context.Context) (result, error) {
	got := result{seed: w.seed, pools: len(w.pools)}
	w.say("The last jobs end")
	w.GitHub.ReleaseAll()
	w.awaitBacklog(ctx)
	if w.expectNone(ctx, w.unrest); ctx.Err() != nil {
		return got, ctx.Err()
	}
	got.excusedOrphans = w.pruneRestored(ctx)

	w.say("The pools are deleted")
	if err := w.deletePools(ctx); err != nil {
		return got, err
	}
	// A pool must go even though pods on a dead node cannot.
	gone := w.expectNone(ctx, w.poolsLeft)
	w.Node.RecoverNodes()
	if gone {
		w.expectNone(ctx, w.leftovers)
	}

	got.ran, got.lost, got.restartRaces = w.judgeJobs()
	got.excusedOverCap = w.judgeCreations(ctx)
	for _, o := range w.Operators() {
		if report := crashIn(o.Log()); report != "" {
			w.found(finding{breach: crash, text: "in the log of " + o.Name + "\n" + report})
		}
	}
	past := w.read()
	got.recoveries, got.findings, got.took, got.faults = past.recoveries, past.findings, time.Since(w.began), len(past.episodes)
	got.struck = len(slices.DeleteFunc(past.episodes, func(e episode) bool { return e.hits == 0 }))
	return got, ctx.Err()
}

// awaitBacklog waits for as long as the queue shrinks, so that the time for tidying starts when the work is done.
func (w *world) awaitBacklog(ctx context.Context) {
	queued := func() int { return w.GitHub.JobCounts().Queued }
	for left := queued(); left > 0; left = queued() {
		if !await(ctx, w.recovery, func() bool { return queued() < left }) {
			return
		}
	}
}

// expectNone waits for a search to find nothing, and else takes what it still finds for broken promises.
func (w *world) expectNone(ctx context.Context, search func(context.Context) ([]finding, error)) bool {
	var left []finding
	var err error
	none := await(ctx, w.tidying, func() bool {
		if left, err = search(ctx); err == nil && len(left) == 0 {
			return true
		}
		sleep(ctx, 2*tick)
		return false
	})
	if ctx.Err() != nil {
		return false
	}
	if err != nil {
		left = []finding{{breach: stuck, text: "the cluster cannot be read: " + err.Error()}}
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
			w.found(finding{breach: orphan, subject: r.name, text: err.Error()})
		}
	}
	return pruned
}

func (w *world) judgeJobs() (ran, lost, restartRaces int) {
	blows, restartingLogs := w.read().blows, map[string]string{}
	for _, record := range w.Node.Records() {
		if slices.ContainsFunc(w.pools, func(k kind) bool { return k.name == record.Pool && k.has(restarting) }) {
			restartingLogs[record.Name] = record.Log
		}
	}
	for _, job := range w.GitHub.Jobs() {
		switch {
		case job.Outcome == fakegithub.Succeeded:
			ran++
		case job.Outcome == "" || job.Outcome == fakegithub.Cancelled:
			// The one was reported as stuck, and the other withdrawn.
		case slices.ContainsFunc(blows, func(b blow) bool { return b.accountsFor(job) }):
			lost++
		case lostToRestartRace(job, restartingLogs[job.RunnerName]):
			restartRaces++
		default:
			w.found(finding{breach: killedJob, at: job.CompletedAt, subject: job.RunnerName, text: fmt.Sprintf(
				"job %d began on %s at %s, and ended as %s at %s", job.ID, job.RunnerName, clock(job.StartedAt), job.Outcome, clock(job.CompletedAt))})
		}
	}
	return ran, lost, restartRaces
}

// lostToRestartRace holds for a job that met its pod's SIGTERM as it began, on a runner that the kubelet had started
// again after its deregistration. The log is that of a pod with restartPolicy Always, or empty.
func lostToRestartRace(job fakegithub.Job, log string) bool {
	return job.Outcome == fakegithub.RunnerSignalled && job.CompletedAt.Sub(job.StartedAt) < time.Second &&
		strings.Contains(log, "Removed .runner")
}

var violatingPod = regexp.MustCompile(`^pod \S+/(\S+) `)

func (w *world) judgeCreations(ctx context.Context) (excused int) {
	born, thaws := w.activity().born, slices.Clone(w.read().thaws)
	for _, violation := range w.MaxRunnersViolations(ctx) {
		pod := violatingPod.FindStringSubmatch(violation)[1]
		if excuseCreation(thaws, born[pod]) {
			excused++
		} else {
			w.found(finding{breach: overCap, at: born[pod], subject: poolOf(pod), text: violation + ", at " + clock(born[pod])})
		}
	}
	return excused
}

// excuseCreation spends one of the creations that a resumed leader sent, if it did so at that time.
func excuseCreation(thaws []thaw, at time.Time) bool {
	for i := range thaws {
		if t := &thaws[i]; t.creates > 0 && at.After(t.from) && at.Before(t.to) {
			t.creates--
			return true
		}
	}
	return false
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

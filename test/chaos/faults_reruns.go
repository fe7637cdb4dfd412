package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func rerunFaults() []fault {
	fits := func(k kind) bool { return k.has(reruns) && k.max >= 3 }
	return []fault{
		{name: "two jobs of a run are evicted, and the reply to their rerun is lost", inject: loseRerunReply, fits: fits, short: true},
		{name: "two jobs of a run are evicted, and a third fails", inject: loseBesideFailure, fits: fits},
		{name: "a job is evicted, and a person cancels its run", inject: cancelOwedRun, fits: fits},
		{name: "a job is evicted, and a person reruns another first", inject: rerunOtherJobFirst, fits: fits},
		{name: "a job is evicted, and a person reruns it first", inject: rerunFailedJobsFirst, fits: fits},
	}
}

func loseRerunReply(ctx context.Context, in *injection) error {
	defer in.GitHub.AddFault(fakegithub.Fault{
		Operation: fakegithub.OpRerunFailedJobs, Path: "/" + in.pool.repository() + "/", Kind: fakegithub.LoseReply, Count: 1,
	})()
	lost := in.evict(ctx, in.holdRun(ctx, 2))
	in.failReruns(ctx, lost)
	return nil
}

func loseBesideFailure(ctx context.Context, in *injection) error {
	jobs := in.holdRun(ctx, 3)
	in.fail(jobs[0])
	in.failReruns(ctx, in.evict(ctx, jobs[1:]))
	return nil
}

// killAtRerun kills the leader as its rerun reaches GitHub, so that the status still owes it.
func killAtRerun(ctx context.Context, in *injection) error {
	// No other fault deletes a pool that has no token of its own.
	victim := *in
	victim.pool = in.pools[slices.IndexFunc(in.pools, func(k kind) bool { return k.has(reruns) && !k.hasOwnToken() })]
	jobs := victim.holdRun(ctx, 2)
	var lost []int64
	err := killAt(func(in *injection, fire func() bool) func() {
		in.onGitHubRequest.Store(new(func(r *http.Request) {
			if r.Method == http.MethodPost && strings.Contains(r.URL.Path, "/rerun") && !strings.Contains(r.URL.Path, "/jobs/0/") {
				fire()
			}
		}))
		lost = victim.evict(ctx, jobs)
		return func() { in.onGitHubRequest.Store(nil) }
	})(ctx, in)
	in.failReruns(ctx, lost)
	return err
}

// holdRun queues a run whose jobs go on until they are released, and returns them once they clearly run.
func (in *injection) holdRun(ctx context.Context, size int) []int64 {
	specs := make([]fakegithub.JobSpec, size)
	for i := range specs {
		specs[i] = in.pool.job()
		specs[i].Hold, specs[i].Name = true, fmt.Sprint("part ", i)
	}
	_, jobs := in.GitHub.QueueRun(specs...)
	await(ctx, hitTimeout, func() bool {
		return !slices.ContainsFunc(jobs, func(id int64) bool { return in.GitHub.Job(id).RunnerName == "" })
	})
	sleep(ctx, disruptionLag)
	return jobs
}

// evict has the kubelet evict the pods of jobs, and returns the jobs that it hit. It releases the others.
func (in *injection) evict(ctx context.Context, jobs []int64) (hit []int64) {
	for _, id := range jobs {
		pod := &corev1.Pod{}
		if runner := in.GitHub.Job(id).RunnerName; runner != "" && in.Client.Get(ctx, in.Key(runner), pod) == nil {
			if in.recordDisruption(withRerun(fatal)(in.pool, runner)); in.Node.Evict(ctx, pod) == nil {
				in.hits, hit = in.hits+1, append(hit, id)
				continue
			}
		}
		in.GitHub.ReleaseJob(id)
	}
	return hit
}

// failReruns makes the reruns of some jobs fail by themselves. GitHub then accepts a second rerun, which must not come.
func (in *injection) failReruns(ctx context.Context, lost []int64) {
	left := slices.Clone(lost)
	await(ctx, hitTimeout, func() bool {
		for _, job := range in.GitHub.Jobs() {
			if i := slices.Index(left, job.RerunOf); i >= 0 && job.Status == fakegithub.InProgress {
				in.fail(job.ID)
				left = slices.Delete(left, i, i+1)
			}
		}
		sleep(ctx, 2*pollInterval)
		return len(left) == 0
	})
	for _, id := range left {
		in.GitHub.ReleaseJob(id)
	}
}

func (in *injection) fail(job int64) {
	in.record(func(h *history) { h.failedJobs = append(h.failedJobs, job) })
	in.GitHub.FailJob(job)
}

// withRerun marks a disruption as one of the causes that rerun lists by default.
func withRerun(effect func(kind, string) disruption) func(kind, string) disruption {
	return func(k kind, pod string) disruption {
		d := effect(k, pod)
		d.rerun = k.has(reruns)
		return d
	}
}

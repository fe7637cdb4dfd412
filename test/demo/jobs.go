package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// loseJob turns reruns on, and has the kubelet evict a pod in the middle of its job.
func (w *walkthrough) loseJob(ctx context.Context) error {
	w.caption(`The pool gets "rerun: {}", and one more job starts.`)
	if err := w.EditPool(ctx, w.name, func(pool *v1alpha1.GithubActionRunner) { pool.Spec.Rerun = &v1alpha1.Rerun{} }); err != nil {
		return err
	}
	id := w.GitHub.QueueJob(w.job("deploy"))
	var running view
	err := w.watch(ctx, "the job to run", func(v view) bool {
		running = v
		return v.settledAt(1) && v.allPods[0].Annotations[v1alpha1.AnnotationJob] != ""
	})
	if err != nil {
		return err
	}

	w.caption("Its node runs out of disk, and evicts the pod. The operator has GitHub run the job again.")
	w.lost++
	if err := w.Node.EvictForDisk(ctx, running.allPods[0]); err != nil {
		return err
	}
	isRerun := func(job fakegithub.Job) bool {
		return job.RunID == w.GitHub.Job(id).RunID && job.ID != id && job.Status == fakegithub.InProgress
	}
	err = w.watch(ctx, "the job to run again", func(v view) bool {
		return slices.ContainsFunc(w.GitHub.Jobs(), isRerun) && v.settledAt(1) && v.pool.Status.Busy == 1
	})
	if err != nil {
		return err
	}
	return w.shrink(ctx)
}

// listJobs keeps the pool's table for the end. Stopping the operator saves waiting for its next batch of records.
func (w *walkthrough) listJobs(ctx context.Context) error {
	w.caption("The operator restarts. The pool's history of jobs stays.")
	operator := w.Operators()[0]
	if err := operator.Stop(); err != nil {
		return err
	}
	if err := operator.Start(ctx); err != nil {
		return err
	}
	var table strings.Builder
	args := []string{"jobs", w.pool.Name, "-n", w.pool.Namespace}
	fmt.Fprintln(&table, "$ kubectl gar", strings.Join(args, " "))
	if cli.Run(ctx, slices.Concat([]string{"kubectl-gar", "--kubeconfig", w.Cluster.AdminKubeconfig}, args), nil, &table, &table) != 0 {
		return fmt.Errorf("listing the jobs failed:\n%s", &table)
	}
	if !hasDemandSource(&w.pool.Spec) {
		table.WriteString("> With no scale set or queue, a pool learns no names or results from GitHub.\n")
	}
	w.tables = append(w.tables, table.String())
	return nil
}

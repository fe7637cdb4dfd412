package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

const (
	heading = `
          jobs at GitHub          pods   kubectl get gar
   TIME   QUEUED RUNNING DONE     ALL    DESIRED CURRENT READY BUSY UP-TO-DATE  REASON`
	rowFormat = "  %4.1fs   %6d %7d %4d     %3d    %s"

	// rowInterval is the least time between rows, but for the last of a step.
	rowInterval = 700 * time.Millisecond
	// faultTimeout is how long a pool may report a fault before the demo gives up on it.
	faultTimeout = 8 * time.Second
)

// harmlessReasons are those under which a pool still works, or soon will.
var harmlessReasons = []v1alpha1.Reason{
	v1alpha1.ReasonNotLimited, v1alpha1.ReasonAtMaxRunners, v1alpha1.ReasonLimitedBySchedule, v1alpha1.ReasonDeleting,
}

// row is one line of the table.
type row struct {
	queued, running, done, pods int
	// status is the pool's columns.
	status string
}

// view is the state of a pool at one moment.
type view struct {
	row
	// pool is nil once it is gone.
	pool    *v1alpha1.GithubActionRunner
	allPods []*corev1.Pod
}

func (w *walkthrough) observe(ctx context.Context) (view, error) {
	pods, err := w.Pods(ctx, w.name)
	if err != nil {
		return view{}, err
	}
	jobs := w.GitHub.JobCounts()
	v := view{allPods: pods, row: row{
		queued: jobs.Queued, running: jobs.Running, done: jobs.Succeeded - w.earlierJobs, pods: len(pods), status: "(gone)",
	}}
	pool, err := w.Pool(ctx, w.name)
	if err != nil {
		return v, client.IgnoreNotFound(err)
	}
	status := pool.Status
	v.pool = pool
	v.status = fmt.Sprintf("%7d %7d %5d %4d %10d  %s", status.Desired, status.CurrentSize, status.Ready, status.Busy, status.UpToDate,
		cmp.Or(rig.Condition(pool, v1alpha1.ConditionScalingLimited).Reason, "-"))
	return v, nil
}

// watch prints a row as things change, until done reports true. It gives up on a pool that keeps reporting a fault.
func (w *walkthrough) watch(ctx context.Context, what string, done func(view) bool) error {
	var fault string
	healthyAt := time.Now()
	err := w.WaitFor(ctx, what, func() (bool, error) {
		v, err := w.observe(ctx)
		if err != nil {
			return false, err
		}
		over := done(v)
		if v.row != w.lastRow && (over || time.Since(w.lastRowAt) >= rowInterval) {
			w.lastRow, w.lastRowAt = v.row, time.Now()
			w.printf(rowFormat, time.Since(w.began).Seconds(), v.queued, v.running, v.done, v.pods, v.status)
		}
		if limit, faulty := v.fault(); !faulty {
			healthyAt = time.Now()
		} else if time.Since(healthyAt) > faultTimeout {
			fault = fmt.Sprintf("pool %s does not work. Its status says %s: %s", w.pool.Name, limit.Reason, limit.Message)
		}
		return fault != "" || over, nil
	})
	if fault != "" {
		return errors.New(fault)
	}
	return err
}

func (v view) fault() (metav1.Condition, bool) {
	if v.pool == nil {
		return metav1.Condition{}, false
	}
	limit := rig.Condition(v.pool, v1alpha1.ConditionScalingLimited)
	return limit, limit.Status == metav1.ConditionTrue && !slices.Contains(harmlessReasons, v1alpha1.Reason(limit.Reason))
}

// settledAt reports whether the pool has just so many pods, all online and up to date, and its status agrees.
func (v view) settledAt(size int) bool {
	if v.pool == nil || v.pool.Status.ObservedGeneration != v.pool.Generation {
		return false
	}
	status := v.pool.Status
	return v.pods == size && status.Desired == size && status.CurrentSize == size && status.Ready == size && status.UpToDate == size
}

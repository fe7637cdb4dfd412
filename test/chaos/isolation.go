package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

const (
	// isolationPools is how many pools an operator has on each of two GitHubs.
	isolationPools = 10
	isolationJobs  = 60
	// isolationInterval spreads the jobs over several of the operator's timeouts.
	isolationInterval = 500 * time.Millisecond
	allowedDelay      = time.Second
)

// deployment is an operator with half of its pools on another GitHub.
type deployment struct {
	*rig.Env
	other           *fakegithub.Server
	healthy, others []kind
	waits           []time.Duration
}

// isolation compares two operators, of which one has a GitHub that hangs. They take turns job by job, so that the
// machine's load falls on both alike.
func isolation(ctx context.Context, cluster *rig.Cluster, out io.Writer) error {
	var control, hanging deployment
	for _, s := range []*deployment{&control, &hanging} {
		defer s.close()
		if err := s.open(ctx, cluster); err != nil {
			return err
		}
	}
	if err := hanging.hang(ctx); err != nil {
		return err
	}
	var inFlight []int
	for i := range isolationJobs {
		turns := []*deployment{&control, &hanging}
		if i/isolationPools%2 == 1 {
			slices.Reverse(turns)
		}
		for _, s := range turns {
			if err := s.timeJob(ctx, s.healthy[i%isolationPools]); err != nil {
				return err
			}
		}
		inFlight = append(inFlight, hanging.other.Counts().InFlight)
	}

	table := newTable(out)
	fmt.Fprintln(table, "THE OTHER HALF'S GITHUB\tJOBS\tMEDIAN START\t90TH PERCENTILE\tSLOWEST")
	fmt.Fprintln(table, "works\t"+control.row())
	fmt.Fprintln(table, "hangs\t"+hanging.row())
	_ = table.Flush()
	delay := percentile(hanging.waits, 50) - percentile(control.waits, 50)
	fmt.Fprintf(out, "\nOf %d pools, %d were on the GitHub that hung, with a median of %d calls hanging. The median job started %+.3fs later.\n",
		2*isolationPools, isolationPools, percentile(inFlight, 50), delay.Seconds())
	switch {
	case percentile(inFlight, 50) == 0:
		return errors.New("no call was hanging, so the run shows nothing")
	case delay > allowedDelay:
		return errBroken
	}
	return errors.Join(control.Check(ctx), hanging.Check(ctx))
}

func (d *deployment) open(ctx context.Context, cluster *rig.Cluster) (err error) {
	if d.Env, err = cluster.NewEnv(ctx, rig.Options{Timeout: longWait}); err != nil {
		return err
	}
	if d.other, err = fakegithub.Listen(fakegithub.Options{}); err != nil {
		return err
	}
	operator, err := d.StartOperator(ctx, rig.OperatorOptions{WebhookSecret: rigtest.WebhookSecret, Env: map[string]string{"GITHUB_HOSTS": d.other.URL}})
	if err != nil {
		return err
	}
	d.GitHub.SetWebhook(fakegithub.Webhook{URL: rigtest.WebhookURL(operator), Secret: rigtest.WebhookSecret})

	traits := []trait{jit | scaleSet, jit | queue, oneJobToken | queue}
	for i := range isolationPools {
		healthy, other := kind{fmt.Sprint("healthy", i), 0, 8, traits[i%len(traits)]}, kind{fmt.Sprint("other", i), 0, 8, traits[i%len(traits)]}
		d.healthy, d.others = append(d.healthy, healthy), append(d.others, other)
		elsewhere := other.manifest(d.Namespace)
		elsewhere.Spec.GitHubURL = d.other.URL
		err := errors.Join(install(ctx, d.Env, healthy.manifest(d.Namespace), healthy.setUpGitHub(d.GitHub)), install(ctx, d.Env, elsewhere, other.setUpGitHub(d.other)))
		if err != nil {
			return err
		}
	}
	for _, k := range slices.Concat(d.healthy, d.others) {
		ready := func(pool *v1alpha1.GithubActionRunner) bool {
			return rig.Condition(pool, v1alpha1.ConditionReady).Status == "True"
		}
		if _, err := d.WaitForPool(ctx, k.name, "to be ready", ready); err != nil {
			return err
		}
	}
	return nil
}

func (d *deployment) close() {
	if d.Env != nil {
		d.Close()
	}
	if d.other != nil {
		d.other.Close()
	}
}

// hang also makes the pools there want runners, so that they have more calls to hang in than their lists.
func (d *deployment) hang(ctx context.Context) error {
	d.other.AddFault(hang)
	for _, k := range d.others {
		if err := d.EditPool(ctx, k.name, func(pool *v1alpha1.GithubActionRunner) { pool.Spec.MinRunners = &k.max }); err != nil {
			return err
		}
	}
	return nil
}

// timeJob runs a job on a pool that has no runner yet.
func (d *deployment) timeJob(ctx context.Context, k kind) error {
	next, id := time.Now().Add(isolationInterval), d.GitHub.QueueJob(k.job())
	if err := d.WaitFor(ctx, "a job of "+k.name, func() (bool, error) { return d.GitHub.Job(id).Outcome != "", nil }); err != nil {
		return err
	}
	job := d.GitHub.Job(id)
	d.waits = append(d.waits, job.StartedAt.Sub(job.QueuedAt))
	sleep(ctx, time.Until(next))
	return nil
}

func (d *deployment) row() string {
	return fmt.Sprintf("%d\t%.3fs\t%.3fs\t%.3fs", len(d.waits), percentile(d.waits, 50).Seconds(), percentile(d.waits, 90).Seconds(), slices.Max(d.waits).Seconds())
}

func percentile[T int | time.Duration](values []T, percent int) T {
	return slices.Sorted(slices.Values(values))[len(values)*percent/100]
}

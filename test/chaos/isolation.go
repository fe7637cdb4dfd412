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
)

const (
	// isolationPools is how many pools an operator has on each of two GitHubs.
	isolationPools = 10
	isolationJobs  = 60
	// isolationPace spreads the jobs over several of the operator's timeouts.
	isolationPace = 500 * time.Millisecond
	allowedDelay  = time.Second
)

// site is an operator with half of its pools on another GitHub.
type site struct {
	*rig.Env
	other           *fakegithub.Server
	healthy, others []kind
	waits           []time.Duration
}

// isolation compares two operators, of which one has a GitHub that hangs. They take turns job by job, so that the
// machine's load falls on both alike.
func isolation(ctx context.Context, cluster *rig.Cluster, out io.Writer) error {
	var calm, troubled site
	for _, s := range []*site{&calm, &troubled} {
		defer s.close()
		if err := s.open(ctx, cluster); err != nil {
			return err
		}
	}
	if err := troubled.hang(ctx); err != nil {
		return err
	}
	var hanging []int
	for i := range isolationJobs {
		turns := []*site{&calm, &troubled}
		if i/isolationPools%2 == 1 {
			slices.Reverse(turns)
		}
		for _, s := range turns {
			if err := s.timeJob(ctx, s.healthy[i%isolationPools]); err != nil {
				return err
			}
		}
		hanging = append(hanging, troubled.other.Counts().InFlight)
	}

	table := newTable(out)
	fmt.Fprintln(table, "THE OTHER HALF'S GITHUB\tJOBS\tMEDIAN START\t90TH PERCENTILE\tSLOWEST")
	fmt.Fprintln(table, "works\t"+calm.row())
	fmt.Fprintln(table, "hangs\t"+troubled.row())
	_ = table.Flush()
	delay := percentile(troubled.waits, 50) - percentile(calm.waits, 50)
	fmt.Fprintf(out, "\nOf %d pools, %d were on the GitHub that hung, with a median of %d calls hanging. The median job started %+.3fs later.\n",
		2*isolationPools, isolationPools, percentile(hanging, 50), delay.Seconds())
	switch {
	case percentile(hanging, 50) == 0:
		return errors.New("no call was hanging, so the run shows nothing")
	case delay > allowedDelay:
		return errBroken
	}
	return errors.Join(calm.Check(ctx), troubled.Check(ctx))
}

func (s *site) open(ctx context.Context, cluster *rig.Cluster) (err error) {
	if s.Env, err = cluster.NewEnv(ctx, rig.Options{Timeout: longWait}); err != nil {
		return err
	}
	if s.other, err = fakegithub.Listen(fakegithub.Options{}); err != nil {
		return err
	}
	operator, err := s.StartOperator(ctx, rig.OperatorOptions{WebhookSecret: webhookSecret, Env: map[string]string{"GITHUB_HOSTS": s.other.URL}})
	if err != nil {
		return err
	}
	s.GitHub.SetWebhook(fakegithub.Webhook{URL: webhookURL(operator), Secret: webhookSecret})

	traits := []trait{jit | scaleSet, jit | queue, oneJobToken | queue}
	for i := range isolationPools {
		healthy, other := kind{fmt.Sprint("healthy", i), 0, 8, traits[i%len(traits)]}, kind{fmt.Sprint("other", i), 0, 8, traits[i%len(traits)]}
		s.healthy, s.others = append(s.healthy, healthy), append(s.others, other)
		elsewhere := other.manifest(s.Namespace)
		elsewhere.Spec.GitHubURL = s.other.URL
		err := errors.Join(install(ctx, s.Env, healthy.manifest(s.Namespace), healthy.enrol(s.GitHub)), install(ctx, s.Env, elsewhere, other.enrol(s.other)))
		if err != nil {
			return err
		}
	}
	for _, k := range slices.Concat(s.healthy, s.others) {
		ready := func(pool *v1alpha1.GithubActionRunner) bool {
			return rig.Condition(pool, v1alpha1.ConditionReady).Status == "True"
		}
		if _, err := s.WaitForPool(ctx, k.name, "to be ready", ready); err != nil {
			return err
		}
	}
	return nil
}

func (s *site) close() {
	if s.Env != nil {
		s.Close()
	}
	if s.other != nil {
		s.other.Close()
	}
}

// hang also makes the pools there want runners, so that they have more calls to hang in than their lists.
func (s *site) hang(ctx context.Context) error {
	s.other.AddFault(hang)
	for _, k := range s.others {
		if err := s.EditPool(ctx, k.name, func(pool *v1alpha1.GithubActionRunner) { pool.Spec.MinRunners = &k.max }); err != nil {
			return err
		}
	}
	return nil
}

// timeJob runs a job on a pool that has no runner yet.
func (s *site) timeJob(ctx context.Context, k kind) error {
	next, id := time.Now().Add(isolationPace), s.GitHub.QueueJob(k.job())
	if err := s.WaitFor(ctx, "a job of "+k.name, func() (bool, error) { return s.GitHub.Job(id).Outcome != "", nil }); err != nil {
		return err
	}
	job := s.GitHub.Job(id)
	s.waits = append(s.waits, job.StartedAt.Sub(job.QueuedAt))
	sleep(ctx, time.Until(next))
	return nil
}

func (s *site) row() string {
	return fmt.Sprintf("%d\t%.3fs\t%.3fs\t%.3fs", len(s.waits), percentile(s.waits, 50).Seconds(), percentile(s.waits, 90).Seconds(), slices.Max(s.waits).Seconds())
}

func percentile[T int | time.Duration](values []T, percent int) T {
	return slices.Sorted(slices.Values(values))[len(values)*percent/100]
}

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

const (
	gitHubLatency = 50 * time.Millisecond
	startDelay    = 500 * time.Millisecond
	// waitTimeout bounds each wait, on however slow a machine.
	waitTimeout = 15 * time.Minute
)

// kind is a way to set a pool up.
type kind struct {
	name      string
	ephemeral bool
	// source is its line in spec.scaling.
	source string
}

var (
	scaleSet  = kind{"scale set", true, "scaleSet: {}"}
	webhook   = kind{"webhook", true, "queue: {}"}
	longLived = kind{"long-lived", false, "queue: {}"}
	// noDemandSource follows no jobs.
	noDemandSource = kind{"ephemeral", true, "idleRunners: 0"}

	kinds = []kind{scaleSet, webhook, longLived}
)

func (k kind) needsDeliveries() bool { return k.source == webhook.source }

// The short scaleDownDelay brings a long-lived pool's clean-up into the run.
const poolManifest = `
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata: {name: %s}
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  minRunners: 0
  maxRunners: %d
  ephemeral: %t
  scaling: {scaleDownDelay: 1s, %s}
`

// newEnv returns the environment that the baseline and the operator both get.
func (b *bench) newEnv(ctx context.Context) (*rig.Env, error) {
	env, err := b.cluster.NewEnv(ctx, rig.Options{StartDelay: startDelay, Timeout: waitTimeout})
	if err == nil {
		// The large scenarios pass GitHub's limit on registrations, and would otherwise measure only its window.
		env.GitHub.Set(func(s *fakegithub.Settings) { s.Latency, s.RegistrationLimit = gitHubLatency, 0 })
	}
	return env, err
}

// trial is a new operator with pools that have no runner yet.
type trial struct {
	*rig.Env
	operator *rig.Operator
	pools    []string
	// name is that of its files in the folder profiles.
	name, profiles string
}

// layout is the pools of a trial.
type layout struct {
	kind
	pools, maxRunners int
}

// runTrial gives measure a trial, and fails too if the operator broke a promise meanwhile.
func (b *bench) runTrial(ctx context.Context, name string, pools layout, measure func(*trial) error, flags ...string) error {
	env, err := b.newEnv(ctx)
	if err != nil {
		return err
	}
	defer env.Close()
	t := &trial{Env: env, name: name + " " + pools.name, profiles: b.profiles}
	if err := t.startOperator(ctx, pools.kind, flags...); err != nil {
		return err
	}
	if err := t.addPools(ctx, pools); err != nil {
		return err
	}
	if err := errors.Join(measure(t), t.saveFile("log", []byte(t.operator.Log()))); err != nil {
		return fmt.Errorf("%s: %w", t.name, err)
	}
	if killed := t.KilledJobs(); len(killed) > 0 {
		return fmt.Errorf("%s: %d jobs were killed", t.name, len(killed))
	}
	return t.Check(ctx)
}

// startOperator holds the lease, as every way of installing has it do.
func (t *trial) startOperator(ctx context.Context, k kind, flags ...string) (err error) {
	options := rig.OperatorOptions{LeaderElection: true, Flags: flags}
	if t.profiles == "" {
		options.Env = map[string]string{"PPROF_ADDR": ""}
	}
	if k.needsDeliveries() {
		options.WebhookSecret = rigtest.WebhookSecret
	}
	if t.operator, err = t.StartOperator(ctx, options); err == nil && k.needsDeliveries() {
		t.GitHub.SetWebhook(fakegithub.Webhook{URL: rigtest.WebhookURL(t.operator), Secret: rigtest.WebhookSecret})
	}
	return err
}

func (t *trial) addPools(ctx context.Context, pools layout) error {
	for i := range pools.pools {
		t.pools = append(t.pools, fmt.Sprint("pool-", i))
		if err := t.Apply(ctx, fmt.Sprintf(poolManifest, t.pools[i], pools.maxRunners, pools.ephemeral, pools.source)); err != nil {
			return err
		}
	}
	return t.waitForPools(ctx, "to be ready", func(pool v1alpha1.GithubActionRunner) bool {
		return rig.Condition(&pool, v1alpha1.ConditionReady).Reason == string(v1alpha1.ReasonAvailable)
	})
}

func (t *trial) waitForPools(ctx context.Context, what string, done func(v1alpha1.GithubActionRunner) bool) error {
	return t.WaitFor(ctx, "the pools "+what, func() (bool, error) {
		var pools v1alpha1.GithubActionRunnerList
		err := t.Client.List(ctx, &pools, client.InNamespace(t.Namespace))
		return !slices.ContainsFunc(pools.Items, func(pool v1alpha1.GithubActionRunner) bool { return !done(pool) }), err
	})
}

// waitForNoPod waits until no pod matches a label selector.
func (t *trial) waitForNoPod(ctx context.Context, selector string) error {
	return t.WaitFor(ctx, fmt.Sprintf("no pod to match %q", selector), func() (bool, error) {
		pods, err := t.Cluster.Clientset.CoreV1().Pods(t.Namespace).List(ctx, metav1.ListOptions{LabelSelector: selector, Limit: 1})
		return err == nil && len(pods.Items) == 0 && pods.Continue == "", err
	})
}

// waitUntilEmpty waits until the operator has removed every runner and said so, which is its last write.
func (t *trial) waitUntilEmpty(ctx context.Context) error {
	if err := t.WaitFor(ctx, "the runners to go", func() (bool, error) { return t.GitHub.RunnerCounts().Registered == 0, nil }); err != nil {
		return err
	}
	if err := t.waitForNoPod(ctx, v1alpha1.LabelPool); err != nil {
		return err
	}
	return t.waitForPools(ctx, "to be empty", func(pool v1alpha1.GithubActionRunner) bool {
		return pool.Status.CurrentSize == 0 && pool.Status.Desired == 0
	})
}

// holdJobs queues jobs that run until they are released, so that no runner serves two. Each has a run of its own.
func (t *trial) holdJobs(n int, pool string) []int64 {
	return t.GitHub.QueueJobs(n, fakegithub.JobSpec{Repository: rig.Repository, Labels: []string{pool}, Hold: true})
}

func (t *trial) waitUntilRunning(ctx context.Context, jobs int) error {
	return t.WaitFor(ctx, fmt.Sprintf("%d jobs to run", jobs), func() (bool, error) { return t.GitHub.JobCounts().Running >= jobs, nil })
}

func (t *trial) usage() (usage, error) { return readUsage(t.operator.Process().PID()) }

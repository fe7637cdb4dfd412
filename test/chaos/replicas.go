package main

import (
	"context"
	"fmt"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/runneroperator/runner-operator/internal/demand/webhook"
	"github.com/runneroperator/runner-operator/test/support/controlplane/child"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// replicas keeps two operators running, as a Deployment and its Service would.
type replicas struct {
	env      *rig.Env
	recorder *recorder
	end      context.CancelFunc
	running  sync.WaitGroup
	// service takes the deliveries, and passes them on to the replica that was started last.
	service *httptest.Server
	newest  atomic.Pointer[rig.Operator]

	mu   sync.Mutex
	hook fakegithub.Webhook
}

// operatorOptions gives an operator an App and a webhook server.
func operatorOptions(env *rig.Env) rig.OperatorOptions {
	return rig.OperatorOptions{LeaderElection: true, WebhookSecret: rigtest.WebhookSecret, Env: rigtest.AppVariables(env.GitHub.AddApp(rig.Organization))}
}

func startReplicas(ctx context.Context, env *rig.Env, log *recorder, reported *reports) (*replicas, error) {
	options := operatorOptions(env)
	for range 2 {
		if _, err := env.NewOperator(ctx, options); err != nil {
			return nil, err
		}
	}
	r := &replicas{env: env, recorder: log, hook: fakegithub.Webhook{Secret: rigtest.WebhookSecret}}
	r.service = reported.relay(func() string { return r.newest.Load().WebhookAddr })
	ctx, r.end = context.WithCancel(ctx)
	for _, o := range env.Operators() {
		r.running.Go(func() { r.supervise(ctx, o) })
	}
	return r, nil
}

func (r *replicas) stop() {
	r.end()
	r.running.Wait()
	r.service.Close()
}

func (r *replicas) supervise(ctx context.Context, o *rig.Operator) {
	defer o.Kill()
	for ; ctx.Err() == nil; sleep(ctx, time.Second) {
		if err := o.Start(ctx); err != nil {
			// It cannot start without the API server. A panic is found in its log.
			o.Kill()
			continue
		}
		o.AllowExit()
		// The newest replica is seldom the leader, so most deliveries are passed on.
		r.newest.Store(o)
		r.editWebhook(func(hook *fakegithub.Webhook) { hook.URL = r.service.URL + webhook.Path })
		select {
		case <-ctx.Done():
		case <-o.Process().Done():
			r.checkExit(o)
		}
	}
}

func (r *replicas) checkExit(o *rig.Operator) {
	const signalled = -1
	switch code, last := o.Process().ExitCode(), child.Tail(o.Log(), 30); {
	case code == 0:
	case code == signalled:
		r.recorder.recordLeaderLoss(time.Now())
	case code == 1 && strings.Contains(last, "leader election lost"):
		r.recorder.recordLeaderLoss(time.Now())
		r.recorder.logf("%s lost its lease and left", o.Name)
	default:
		r.recorder.found(finding{violation: crash, text: fmt.Sprintf("%s exited with %d\n%s", o.Name, code, last)})
	}
}

func (r *replicas) editWebhook(edit func(*fakegithub.Webhook)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	edit(&r.hook)
	r.env.GitHub.SetWebhook(r.hook)
}

// awaitLeader returns the next operator to write the lease, or nil if none does.
func (r *replicas) awaitLeader(ctx context.Context) (leader *rig.Operator) {
	since := time.Now()
	await(ctx, longWait, func() bool {
		var lease coordinationv1.Lease
		if r.env.Client.Get(ctx, r.env.Key(rig.LeaseName), &lease) != nil || !renewedAfter(&lease, since) {
			return false
		}
		for _, o := range r.env.Operators() {
			if strings.HasSuffix(*lease.Spec.HolderIdentity, "@"+o.WebhookAddr) {
				leader = o
			}
		}
		return leader != nil
	})
	return leader
}

func renewedAfter(lease *coordinationv1.Lease, t time.Time) bool {
	return lease.Spec.HolderIdentity != nil && lease.Spec.RenewTime != nil && lease.Spec.RenewTime.After(t)
}

// freeLease spares a run the wait for a dead leader's lease to run out. It leaves a successor's lease alone.
func (r *replicas) freeLease(ctx context.Context, diedAt time.Time) error {
	return retry(ctx, func() error {
		var lease coordinationv1.Lease
		if err := r.env.Client.Get(ctx, r.env.Key(rig.LeaseName), &lease); err != nil || renewedAfter(&lease, diedAt) {
			return err
		}
		lease.Spec.HolderIdentity = new("")
		return r.env.Client.Update(ctx, &lease)
	})
}

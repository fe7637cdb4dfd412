package main

import (
	"context"
	"net/http"
	"regexp"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/runneroperator/runner-operator/test/support/controlplane/child"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

var (
	podCreates    = rig.Match{Verb: "create", Resource: "pods"}
	podPatches    = rig.Match{Verb: "patch", Resource: "pods"}
	podDeletes    = rig.Match{Verb: "delete", Resource: "pods"}
	secretCreates = rig.Match{Verb: "create", Resource: "secrets"}
)

// operatorFaults share a sequence with the writes that land late. Beside a freed lease, those would outlive a leader by
// more than a real lease allows.
func operatorFaults() []fault {
	return []fault{
		{name: "kill -9 once a pod is created", inject: killAt(after(podCreates, always)), short: true},
		{name: "kill -9 once a runner is registered", inject: killAt(before(secretCreates, always)), short: true},
		{name: "kill -9 once a JIT config is stored", inject: killAt(after(secretCreates, always))},
		{name: "kill -9 once a gate is lifted", inject: killAt(after(podPatches, awaitsRunner))},
		{name: "kill -9 while a runner is deregistered", inject: killAt(deregistration)},
		{name: "kill -9 before a pod is deleted", inject: killAt(before(podDeletes, always)), short: true},
		{name: "kill -9 once a pod is deleted", inject: killAt(after(podDeletes, always))},
		{name: "kill -9 while a job is rerun", inject: killAtRerun},
		{name: "kill -9, with the lease left to run out", inject: killOutright},
		{name: "SIGTERM to the leader", inject: terminate, short: true},
		{name: "leader frozen past its lease", inject: freeze},
		{name: "writes that time out, then land", inject: delayPodCreates},
	}
}

// trigger calls fire at some step of the leader's work, until it is removed. Fire reports whether it acted.
type trigger func(in *injection, fire func() bool) (remove func())

// condition picks requests by the name of their object.
type condition func(in *injection, name string) bool

func always(*injection, string) bool { return true }

// awaitsRunner tells the patch that lifts a gate from one that marks a job.
func awaitsRunner(in *injection, name string) bool {
	runner, found := in.GitHub.Runner(name)
	return found && runner.JIT && !runner.Busy
}

// before fires in place of a request.
func before(match rig.Match, when condition) trigger {
	return func(in *injection, fire func() bool) func() {
		return in.Proxy.Inject(rig.Fault{Match: match, Before: func(r rig.Request) {
			if when(in, r.Name) && fire() {
				panic(http.ErrAbortHandler)
			}
		}}).Remove
	}
}

// after fires between a request's effect and its reply.
func after(match rig.Match, when condition) trigger {
	return func(in *injection, fire func() bool) func() {
		return in.Proxy.Inject(rig.Fault{Match: match, After: func(r rig.Request) {
			if r.Status < http.StatusMultipleChoices && when(in, r.Name) {
				fire()
			}
		}}).Remove
	}
}

var runnerPath = regexp.MustCompile(`/(runners|agents)/\d+$`)

// deregistration fires as the removal of a runner reaches GitHub, which then carries it out.
func deregistration(in *injection, fire func() bool) func() {
	in.onGitHubRequest.Store(new(func(r *http.Request) {
		if r.Method == http.MethodDelete && runnerPath.MatchString(r.URL.Path) {
			fire()
		}
	}))
	return func() { in.onGitHubRequest.Store(nil) }
}

// onTrigger does something to the leader when a trigger fires, and returns the leader if it did.
func (in *injection) onTrigger(ctx context.Context, set trigger, act func(*rig.Operator)) *rig.Operator {
	leader := in.replicas.awaitLeader(ctx)
	if leader == nil {
		return nil
	}
	var taken, done atomic.Bool
	remove := set(in, func() bool {
		if taken.Swap(true) {
			return false
		}
		act(leader)
		in.recordLeaderOutage()
		done.Store(true)
		return true
	})
	defer remove()
	if !await(ctx, hitTimeout, done.Load) && !taken.Swap(true) {
		return nil
	}
	await(ctx, longWait, done.Load)
	in.hits++
	return leader
}

// recordLeaderOutage also covers a deregistration that is in flight, which GitHub carries out a moment later.
func (in *injection) recordLeaderOutage() {
	now := time.Now()
	in.record(func(h *history) {
		h.delays = append(h.delays, deletionDelay{from: now, to: now.Add(5 * gitHubLatency)})
	})
}

func killAt(set trigger) func(context.Context, *injection) error {
	return func(ctx context.Context, in *injection) error {
		if in.onTrigger(ctx, set, (*rig.Operator).Kill) == nil {
			return nil
		}
		diedAt := time.Now()
		// What it had sent lands first, as it would within a lease.
		sleep(ctx, 500*time.Millisecond)
		return in.replicas.freeLease(ctx, diedAt)
	}
}

func killOutright(ctx context.Context, in *injection) error {
	if leader := in.replicas.awaitLeader(ctx); leader != nil {
		leader.Kill()
		in.recordLeaderOutage()
		in.hits++
	}
	return nil
}

func terminate(ctx context.Context, in *injection) error {
	var process *child.Process
	leader := in.onTrigger(ctx, after(podCreates, always), func(o *rig.Operator) {
		process = o.Process()
		process.Signal(syscall.SIGTERM)
	})
	if leader != nil && !await(ctx, in.cleanup, func() bool { return !process.Running() }) && ctx.Err() == nil {
		in.found(finding{violation: stuck, text: leader.Name + " kept running after SIGTERM"})
		process.Kill()
	}
	return nil
}

// freeze stops the leader amid its creations, and lets it go on once the other replica is at work.
func freeze(ctx context.Context, in *injection) error {
	leader := in.onTrigger(ctx, after(podCreates, always), (*rig.Operator).Freeze)
	if leader == nil {
		return nil
	}
	defer in.recordLeaderLoss(time.Now())
	in.replicas.awaitLeader(ctx)
	sleep(ctx, 2*time.Second)

	its := podCreates
	its.Operator = leader.Name
	sent, resumed := len(in.Proxy.Requests(its)), time.Now()
	in.logf("%s is resumed", leader.Name)
	leader.Resume()
	sleep(ctx, in.faultDuration)
	t := resumption{from: resumed, to: time.Now(), creates: len(in.Proxy.Requests(its)) - sent}
	in.record(func(h *history) { h.resumptions = append(h.resumptions, t) })
	return nil
}

// delayPodCreates cuts the leader off from its pod creations, which land when it has had time to try again.
func delayPodCreates(ctx context.Context, in *injection) error {
	const delay = 3 * time.Second
	in.replicas.awaitLeader(ctx)
	late := in.Proxy.Inject(rig.Fault{Match: podCreates, Delay: delay})
	await(ctx, hitTimeout, func() bool { return late.Hits() > 2 })
	late.Remove()
	in.Proxy.CutConnections()
	in.hits = late.Hits()
	sleep(ctx, delay)
	return nil
}

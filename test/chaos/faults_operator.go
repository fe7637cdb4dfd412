package main

import (
	"context"
	"net/http"
	"strings"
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

// operatorFaults share a lane with the writes that land late. Beside a freed lease, those would outlive a leader by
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
		{name: "kill -9, with the lease left to run out", inject: killOutright},
		{name: "SIGTERM to the leader", inject: terminate, short: true},
		{name: "leader frozen past its lease", inject: freeze},
		{name: "writes that time out, then land", inject: landLate},
	}
}

// trap calls spring at some step of the leader's work, until it is removed. Spring reports whether it acted.
type trap func(s *strike, spring func() bool) (remove func())

// condition picks requests by the name of their object.
type condition func(s *strike, name string) bool

func always(*strike, string) bool { return true }

// awaitsRunner tells the patch that lifts a gate from one that marks a job.
func awaitsRunner(s *strike, name string) bool {
	runner, found := s.GitHub.Runner(name)
	return found && runner.JIT && !runner.Busy
}

// before springs in place of a request.
func before(match rig.Match, when condition) trap {
	return func(s *strike, spring func() bool) func() {
		return s.Proxy.Inject(rig.Fault{Match: match, Before: func(r rig.Request) {
			if when(s, r.Name) && spring() {
				panic(http.ErrAbortHandler)
			}
		}}).Remove
	}
}

// after springs between a request's effect and its reply.
func after(match rig.Match, when condition) trap {
	return func(s *strike, spring func() bool) func() {
		return s.Proxy.Inject(rig.Fault{Match: match, After: func(r rig.Request) {
			if r.Status < http.StatusMultipleChoices && when(s, r.Name) {
				spring()
			}
		}}).Remove
	}
}

// deregistration springs as the removal of a runner reaches GitHub, which then carries it out.
func deregistration(s *strike, spring func() bool) func() {
	s.atGitHub.Store(new(func(r *http.Request) {
		if r.Method == http.MethodDelete && (strings.Contains(r.URL.Path, "/runners/") || strings.Contains(r.URL.Path, "/agents/")) {
			spring()
		}
	}))
	return func() { s.atGitHub.Store(nil) }
}

// ambush does something to the leader when a trap springs, and returns the leader if it did.
func (s *strike) ambush(ctx context.Context, set trap, act func(*rig.Operator)) *rig.Operator {
	leader := s.replicas.awaitLeader(ctx)
	if leader == nil {
		return nil
	}
	var taken, done atomic.Bool
	remove := set(s, func() bool {
		if taken.Swap(true) {
			return false
		}
		act(leader)
		done.Store(true)
		return true
	})
	defer remove()
	if !await(ctx, strikeWait, done.Load) && !taken.Swap(true) {
		return nil
	}
	await(ctx, longWait, done.Load)
	s.hits++
	return leader
}

func killAt(set trap) func(context.Context, *strike) error {
	return func(ctx context.Context, s *strike) error {
		if s.ambush(ctx, set, (*rig.Operator).Kill) == nil {
			return nil
		}
		diedAt := time.Now()
		// What it had sent lands first, as it would within a lease.
		sleep(ctx, 500*time.Millisecond)
		return s.replicas.freeLease(ctx, diedAt)
	}
}

func killOutright(ctx context.Context, s *strike) error {
	if leader := s.replicas.awaitLeader(ctx); leader != nil {
		leader.Kill()
		s.hits++
	}
	return nil
}

func terminate(ctx context.Context, s *strike) error {
	var process *child.Process
	leader := s.ambush(ctx, after(podCreates, always), func(o *rig.Operator) {
		process = o.Process()
		process.Signal(syscall.SIGTERM)
	})
	if leader != nil && !await(ctx, s.tidying, func() bool { return !process.Running() }) && ctx.Err() == nil {
		s.found(finding{breach: stuck, text: leader.Name + " kept running after SIGTERM"})
		process.Kill()
	}
	return nil
}

// freeze stops the leader amid its creations, and lets it go on once the other replica is at work.
func freeze(ctx context.Context, s *strike) error {
	leader := s.ambush(ctx, after(podCreates, always), (*rig.Operator).Freeze)
	if leader == nil {
		return nil
	}
	s.replicas.awaitLeader(ctx)
	sleep(ctx, 2*time.Second)

	its := podCreates
	its.Operator = leader.Name
	sent, resumed := len(s.Proxy.Requests(its)), time.Now()
	s.say("%s is resumed", leader.Name)
	leader.Resume()
	sleep(ctx, s.faultLasts)
	t := thaw{from: resumed, to: time.Now(), creates: len(s.Proxy.Requests(its)) - sent}
	s.record(func(a *annals) { a.thaws = append(a.thaws, t) })
	return nil
}

// landLate cuts the leader off from its pod creations, which land when it has had time to try again.
func landLate(ctx context.Context, s *strike) error {
	const delay = 3 * time.Second
	s.replicas.awaitLeader(ctx)
	late := s.Proxy.Inject(rig.Fault{Match: podCreates, Delay: delay})
	await(ctx, strikeWait, func() bool { return late.Hits() > 2 })
	late.Remove()
	s.Proxy.CutConnections()
	s.hits = late.Hits()
	sleep(ctx, delay)
	return nil
}

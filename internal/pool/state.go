// Package pool decides what a pool does next: its size, and which runners to add, replace or remove. Values go in and
// values come out: it has no client, no clock and no goroutine.
//
// A reconcile calls State.Observe, Decide and State.Begin. State.Finish follows whenever an action ends. State holds
// only what can be learned again, so losing it in a restart breaks no promise.
package pool

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/volumes"
)

// Observed is what the cluster and GitHub show of a pool.
type Observed struct {
	Settings Settings
	// Hash is that of the spec which the pool serves jobs from. That is the current one, unless there is a Candidate.
	Hash string
	// Proven is set if that spec is known to have brought a runner online.
	Proven    bool
	Candidate Candidate
	// HintedVersion is the runner version that the status has kept for that spec, from before a restart.
	HintedVersion string
	// FallbackHash is that of the current fallback placement, if there is one.
	FallbackHash string
	// WasYielding is set if the status says that the pool yields. It counts only after a restart.
	WasYielding bool
	// HintedBursts is the recent demand that the status has kept. It counts only after a restart.
	HintedBursts []Bursts
	// Epoch changes when the spec or the credentials do, which ends every backoff.
	Epoch string
	// DeletedAt is set once the pool is being deleted.
	DeletedAt time.Time

	// Pods are the pool's pods in the informer, and DeletedPods those that it saw deleted since the last reconcile.
	Pods, DeletedPods []runner.Pod
	Listing           github.Listing
	Demand            demand.Demand
	Cache             volumes.Observed
	JobPods           JobPods

	// Connected is set while there are credentials to call GitHub with.
	Connected bool
	// Frozen is the error, such as an invalid spec, for which the pool must keep the runners that it has.
	Frozen *problem.Problem
	// Unprepared is set while something that new pods need is still being put in place.
	Unprepared bool
	// Overloaded is set while the operator has its most calls to the API server in flight, over all pools.
	Overloaded bool
	// Explain asks for Plan.Runners.
	Explain bool
}

// Snapshot is what Decide reads. It is valid until the State is used again.
type Snapshot struct {
	Observed
	*State
}

// State is what a pool remembers between reconciles. It is not safe for concurrent use.
type State struct {
	names  runner.Names
	random *rand.Rand
	// firstSeen is when this operator first saw the pool.
	firstSeen time.Time

	// runners keeps its order, so that equal histories give equal plans.
	runners []*member
	byName  map[string]*member
	// observations counts the calls to Observe.
	observations uint64

	epoch  string
	spec   specState
	canary canaryState
	// creates, registrations and starts are the backoffs of the three steps that bring a runner online.
	creates, registrations, starts runner.Retry

	lists   listState
	timers  timers
	volumes volumes.Store

	placement placementState
	yield     yieldState
	bursts    burstState
	// queued is the source's latest count of waiting jobs.
	queued int
	// changedAt is when the pool last changed in a way that makes more change likely.
	changedAt time.Time
	// burstUntil is that of the last plan.
	burstUntil time.Time

	events []Event
}

// member is a runner, and how far it has been told of the informer and the runner list.
type member struct {
	runner.Runner
	// cachedIn is the last observation in which the informer had the pod.
	cachedIn uint64
	listedAt time.Time

	scheduling    scheduling
	jobPodHadNode bool
	// failedCanary is set for a canary whose try has been counted as failed.
	failedCanary bool
}

// specState is what is known of the spec that the pool serves jobs from.
type specState struct {
	hash string
	// proven is set once a runner of the spec has worked.
	proven bool
	// seenOnline is the same on the stricter evidence that a Canary pool asks for.
	seenOnline bool
	// previous is the hash of the spec that served until a canary proved this one.
	previous string
	// batchSize is how many starts may be in flight. Each success adds one, so it doubles with each batch.
	batchSize int
	// version is what a list gave, at versionAt, for a runner of the spec. A hinted version has no time.
	version   string
	versionAt time.Time
	// quote is what the status shows of a failed start's output.
	quote heldQuote
}

// listState is what the runner lists have shown so far.
type listState struct {
	at time.Time
	// empty counts the lists in a row that showed none of the pool's runners while it knew of none, and had no pod.
	empty int
	// deniedSince is set while GitHub denies the credentials.
	deniedSince time.Time
	// connectTime is how long after its container's start the latest runner was listed online.
	connectTime time.Duration
}

// NewState returns the state of a pool. The pods named in initial were there when this operator became the leader:
// they count toward maxRunners even if its informer is behind.
func NewState(names runner.Names, random *rand.Rand, initial []string, now time.Time) *State {
	s := &State{names: names, random: random, firstSeen: now, byName: map[string]*member{}}
	s.spec.batchSize = firstBatchSize
	for _, name := range initial {
		s.add(runner.Discovered(name, now))
	}
	return s
}

func (s *State) add(r runner.Runner) *member {
	m := &member{Runner: r}
	s.runners = append(s.runners, m)
	s.byName[r.Name] = m
	s.lists.empty = 0
	return m
}

// Observe applies what was observed to each runner.
func (s *State) Observe(seen Observed, now time.Time) Snapshot {
	s.observations++
	s.observeCandidate(&seen)
	s.observeSpec(&seen, now)
	for i := range seen.Pods {
		m := s.memberFor(seen.Pods[i].Name, now)
		m.cachedIn = s.observations
		s.apply(m, runner.PodCached{Pod: &seen.Pods[i]}, now)
	}
	for i := range seen.DeletedPods {
		s.apply(s.memberFor(seen.DeletedPods[i].Name, now), runner.PodDeleted{Pod: &seen.DeletedPods[i]}, now)
	}
	s.observeScheduling(&seen, now)
	s.observeYield(&seen, now)
	newList := seen.Listing.WholeAt().After(s.lists.at)
	if newList {
		s.addOrphans(seen.Listing, now)
	}
	for _, m := range s.runners {
		s.observeRunner(m, &seen, now)
	}
	s.observeCanaries(&seen, now)
	s.observeLists(seen.Listing, newList, now)

	if seen.Demand.Queued > s.queued {
		s.changedAt = now
	}
	s.queued = seen.Demand.Queued
	s.expireStartBackoff(now)
	s.observeVolumes(&seen, now)
	s.observeBursts(&seen, now)
	s.runners = slices.DeleteFunc(s.runners, func(m *member) bool {
		// An informer that still has the pod would bring the runner back, and the source may yet count its job.
		forget := m.NothingLeft() && m.cachedIn != s.observations && !ranUnreportedJob(m, &seen, now)
		if forget {
			delete(s.byName, m.Name)
		}
		return forget
	})
	return Snapshot{Observed: seen, State: s}
}

func (s *State) memberFor(pod string, now time.Time) *member {
	if m := s.byName[pod]; m != nil {
		return m
	}
	return s.add(runner.Discovered(pod, now))
}

func (s *State) observeSpec(seen *Observed, now time.Time) {
	if seen.Hash != s.spec.hash {
		s.spec = specState{hash: seen.Hash, batchSize: firstBatchSize, version: seen.HintedVersion}
	}
	if seen.Proven {
		s.spec.proven, s.spec.seenOnline = true, true
	}
	if seen.Epoch != s.epoch {
		s.epoch, s.changedAt, s.lists.deniedSince = seen.Epoch, now, time.Time{}
		s.creates, s.registrations, s.starts = runner.Retry{}, runner.Retry{}, runner.Retry{}
		s.timers.endGivingWay()
		for _, m := range s.runners {
			s.apply(m, runner.SpecChanged{}, now)
		}
	}
}

func (s *State) addOrphans(list github.Listing, now time.Time) {
	var orphans []string
	for name := range list.Runners {
		if s.names.Owns(name) && s.byName[name] == nil {
			orphans = append(orphans, name)
		}
	}
	slices.Sort(orphans)
	for _, name := range orphans {
		s.add(runner.Orphan(name, now))
	}
}

func (s *State) observeRunner(m *member, seen *Observed, now time.Time) {
	if m.cachedIn != s.observations {
		s.apply(m, runner.PodNotCached{}, now)
	}
	if entry := seen.Listing.Entry(m.Name); entry.At.After(m.listedAt) {
		if m.listedAt = entry.At; entry.Online && isAwaited(m) && m.Run.Activity == runner.Connecting {
			s.lists.connectTime = min(entry.At.Sub(m.Run.StartedAt), longestListInterval)
		}
		s.apply(m, runner.Listed{Entry: entry.Runner, Found: entry.Found, At: entry.At}, now)
		if entry.Online && !entry.FromService && m.CanRun() && m.Pod.Hash == s.spec.hash {
			s.spec.version, s.spec.versionAt = entry.Version, now
		}
	}
	if job, named := seen.Demand.Jobs[m.Name]; named || m.Job.Running {
		before := m.Job.Job
		s.apply(m, runner.JobReported{Job: job}, now)
		s.recordJob(m, before)
	}
	// A deleted pool may be gone before its source reports.
	awaitsSource := seen.Settings.HasSource && seen.DeletedAt.IsZero() && now.Before(m.ResultDeadline())
	if m.Run.Outcome == runner.InDoubt && !awaitsSource {
		s.apply(m, runner.ResultMissing{}, now)
	}
	if m.StartOverdue(seen.Settings.StartTimeout, seen.listedAt(m)) {
		s.apply(m, runner.StartTimedOut{Timeout: seen.Settings.StartTimeout}, now)
	}
	if !s.spec.proven && m.Pod.Hash == s.spec.hash {
		s.spec.proven = m.State().Online()
	}
}

func (s *State) observeLists(list github.Listing, isNew bool, now time.Time) {
	s.lists.deniedSince = since(s.lists.deniedSince, list.Problem.Denied(), now)
	if !isNew {
		return
	}
	s.lists.at = list.WholeAt()
	s.lists.empty++
	for _, m := range s.runners {
		if _, listed := list.Runners[m.Name]; listed && m.PodState != runner.NotOwned || isLeftOver(m, s.lists.at) {
			s.lists.empty = 0
			return
		}
	}
}

// isLeftOver is true whatever a list shows: a runner that has a pod may be missing from any number of them.
func isLeftOver(m *member, at time.Time) bool {
	return m.PodState != runner.NotOwned && (m.MayBeRegistered() || m.Counts(at))
}

// expireStartBackoff forgets failed starts once the pool has not tried for a while, so that they slow no later burst.
func (s *State) expireStartBackoff(now time.Time) {
	trying := func(m *member) bool {
		state := m.State()
		return state == runner.Starting || state == runner.Stuck || m.Counts(now) && m.Run.Outcome == runner.FailedStart
	}
	if s.starts.Failing() && now.After(s.starts.At.Add(startBackoffTTL)) && !slices.ContainsFunc(s.roster().scaled(), trying) {
		s.starts = runner.Retry{}
	}
}

// Begin records that a plan is being carried out, and returns its actions with every new runner named. Each must be
// followed by Finish.
func (s *State) Begin(plan Plan, now time.Time) []runner.Action {
	s.volumes.Begin(plan.Volumes)
	s.timers, s.yield, s.burstUntil = plan.timers, plan.yield, plan.BurstUntil
	for i := range plan.Actions {
		a := &plan.Actions[i]
		for a.Runner == "" {
			if name := s.names.Draw(s.random.IntN); s.byName[name] == nil {
				a.Runner = name
				s.add(runner.New(name, now))
			}
		}
		a.Began = now
		s.volumes.BeginLease(&a.Lease, a.Runner, now)
		s.apply(s.byName[a.Runner], runner.ActionBegan{Action: a}, now)
		switch {
		case a.Rule == ruleCanary:
		case a.Type == runner.Create:
			s.creates.Try(now)
			s.starts.Try(now)
		case a.Type == runner.Register:
			s.registrations.Try(now)
		}
	}
	return plan.Actions
}

// Finish takes in the result of an action.
func (s *State) Finish(a runner.Action, result runner.Result, now time.Time) {
	s.apply(s.byName[a.Runner], runner.ActionEnded{Action: &a, Result: result}, now)
	s.finishLease(&a, &result, now)

	retry := &s.creates
	if a.Type == runner.Register {
		retry = &s.registrations
	}
	switch {
	case a.Type != runner.Create && a.Type != runner.Register:
	case a.Rule == ruleCanary:
		s.onCanaryCallEnded(s.byName[a.Runner], &a, result, now)
	case result.Problem != nil:
		retry.Fail(a.Type.Backoff(), runner.Failure{Key: s.names.Prefix(), Problem: result.Problem, Began: a.Began, Ended: now})
		s.spec.batchSize = firstBatchSize
	case result.Pod != nil:
		*retry = runner.Retry{}
		s.spec.batchSize = min(s.spec.batchSize+1, maxBatchSize)
	}
}

package pool_test

import (
	"slices"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/volumes"
)

const (
	yieldAfter = 3 * time.Minute
	setSize    = 10
)

func yieldingSet(t *testing.T) *nodes {
	n := onNodes(t, pool.Size{Max: setSize})
	n.Settings.YieldAfter, n.firstChoice = yieldAfter, plenty
	return n
}

func (n *nodes) isOpen() bool { return n.plan.Capacity == setSize }

func (n *nodes) yields() bool { return n.plan.Summary.Yield.Notice != nil }

// always fails the test in any second from now on in which the capacity is none of these.
func (n *nodes) always(capacities ...int) {
	n.eachSecond = func() {
		n.t.Helper()
		if !slices.Contains(capacities, n.plan.Capacity) || n.yields() == n.isOpen() {
			n.t.Fatalf("the capacity is %d, want one of %v\n%+v", n.plan.Capacity, capacities, n.plan.Summary)
		}
	}
}

var causesOfYielding = map[v1alpha1.Reason]func(*nodes){
	v1alpha1.ReasonUnschedulable:   func(n *nodes) { n.firstChoice = 2 },
	v1alpha1.ReasonQuotaExceeded:   func(n *nodes) { n.quota = 2 },
	v1alpha1.ReasonImagePullFailed: func(n *nodes) { n.broken = problem.New(v1alpha1.ReasonImagePullFailed, "no such image") },
	v1alpha1.ReasonStartsFailing:   func(n *nodes) { n.broken = problem.New(v1alpha1.ReasonStartsFailing, "it exits") },
	v1alpha1.ReasonStartDelayed:    func(n *nodes) { n.startTime = time.Hour },
	v1alpha1.ReasonConfigMissing:   func(n *nodes) { n.Frozen = problem.New(v1alpha1.ReasonConfigMissing, "no such Secret") },
}

func TestASetThatCannotStartRunnersYieldsUntilItCan(t *testing.T) {
	for reason, fail := range causesOfYielding {
		t.Run(string(reason), func(t *testing.T) {
			n := yieldingSet(t)
			n.Demand.Queued = 2
			n.run(time.Minute)
			fail(n)
			n.Demand.Queued = 3
			n.always(setSize)
			n.run(yieldAfter - time.Second)
			n.eachSecond = nil
			n.within(10*time.Second, "the set yields", n.yields)
			n.always(2)

			// GitHub moves the jobs on, and the pool removes their pods.
			n.Demand.Queued = 0
			n.run(20 * time.Minute)
			if sum := n.plan.Summary; !slices.ContainsFunc(sum.Limits, func(p *problem.Problem) bool { return p.Reason == reason }) && reason != v1alpha1.ReasonStartDelayed {
				t.Errorf("the limits are %v", sum.Limits)
			}
			n.restart()
			n.run(time.Minute)

			n.firstChoice, n.quota, n.broken, n.startTime, n.Frozen, n.eachSecond = plenty, plenty, nil, 20*time.Second, nil, nil
			n.within(38*time.Second, "the set reopens", n.isOpen)
			n.always(setSize)
			n.run(15 * time.Minute)
			if len(n.Pods) != 2 {
				t.Errorf("the pool is left with %+v", n.Pods)
			}
		})
	}
}

func TestAFixIsNoticedSoonWheneverItComes(t *testing.T) {
	for wait := range 20 {
		n := yieldingSet(t)
		causesOfYielding[v1alpha1.ReasonStartsFailing](n)
		n.Demand.Queued = 1
		n.run(10*time.Minute + time.Duration(2*wait)*time.Second)
		n.broken = nil
		n.within(25*time.Second, "the set reopens", n.isOpen)
	}
}

func TestTheCapacityFallsAsTheLastJobsEnd(t *testing.T) {
	n := yieldingSet(t)
	n.Demand.Queued = 3
	n.run(time.Minute)
	n.firstChoice, n.Demand.Queued = 0, 1
	n.within(yieldAfter+5*time.Second, "the set yields", n.yields)
	n.Demand.Queued = 0
	for left := 2; left >= 0; left-- {
		n.endJob()
		n.always(left)
		n.run(time.Minute)
	}
	n.firstChoice, n.eachSecond = plenty, nil
	n.within(6*time.Second, "the set reopens", n.isOpen)
}

func TestJobsThatMoveOnBeforeYieldAfterDoNotHideTheTrouble(t *testing.T) {
	n := yieldingSet(t)
	n.firstChoice, n.Demand.Queued = 0, 4
	n.run(time.Minute)
	n.Demand.Queued = 0
	n.within(yieldAfter-time.Minute+5*time.Second, "the set yields", n.yields)
	if n.plan.Capacity != 0 || len(n.Pods) != 1 {
		t.Errorf("the capacity is %d, with %+v", n.plan.Capacity, n.Pods)
	}
}

func TestASlowAutoscalerIsNoReasonToYield(t *testing.T) {
	n := yieldingSet(t)
	n.firstChoice, n.Demand.Queued, n.startTime = 0, setSize, 20*time.Second
	n.always(setSize)
	for range setSize {
		n.run(yieldAfter - 30*time.Second)
		n.firstChoice++
	}
	n.run(10 * time.Minute)
}

func TestANodeThatComesLateIsGivenTimeToPullTheImage(t *testing.T) {
	n := yieldingSet(t)
	n.firstChoice, n.Demand.Queued, n.startTime = 0, 1, yieldAfter-time.Minute
	n.always(setSize)
	n.run(yieldAfter - time.Minute)
	n.firstChoice = 1
	n.run(10 * time.Minute)
}

func TestOneBadNodeHoldsASetBackOnlyUntilAnotherPodStarts(t *testing.T) {
	n := yieldingSet(t)
	n.Demand.Queued = 1
	n.run(2 * time.Second)
	// The cluster leaves this pod as it is.
	n.edit(n.Pods[0].Name, func(p *runner.Pod) { p.Nominated = true })
	n.within(yieldAfter+10*time.Second, "another pod takes the job", n.noJobWaits)
	n.always(setSize)
	n.run(5 * time.Minute)
	if len(n.created) != 2 {
		t.Errorf("the pool made %+v", n.created)
	}
}

func TestAPartlyFullClusterKeepsItsPlacesFilledWithoutReopening(t *testing.T) {
	n := yieldingSet(t)
	n.firstChoice, n.Demand.Queued = 4, 6
	n.within(yieldAfter+10*time.Second, "the set yields", n.yields)
	n.Demand.Queued = 0
	n.always(2, 3, 4)
	check := n.eachSecond
	n.eachSecond = func() {
		check()
		// GitHub has a backlog.
		n.Demand.Queued = max(n.Demand.Queued, n.plan.Capacity-n.Demand.Running)
	}
	for round := range 20 {
		n.run(time.Minute)
		if n.Demand.Running != 4 {
			t.Fatalf("in round %d, %d jobs run", round, n.Demand.Running)
		}
		for range 1 + round%2 {
			n.endJob()
		}
	}
	n.run(time.Minute)
	n.firstChoice, n.eachSecond = plenty, nil
	n.within(6*time.Second, "the set reopens", n.isOpen)
}

func TestASetReopensWhenItsClusterHasRoomToSpare(t *testing.T) {
	n := yieldingSet(t)
	n.firstChoice, n.Demand.Queued = 4, 5
	n.within(yieldAfter+10*time.Second, "the set yields", n.yields)
	n.Demand.Queued = 0
	for range 4 {
		n.endJob()
	}
	n.within(30*time.Second, "the set reopens", n.isOpen)
}

func TestASetWithAFallbackYieldsOnlyWhenThatFailsToo(t *testing.T) {
	n := withFallback(t, pool.Size{Max: setSize})
	n.Settings.YieldAfter = time.Minute
	n.always(setSize)
	n.fallBack(2)
	n.run(10 * time.Minute)
	n.fallback, n.Demand.Queued, n.eachSecond = 2, 1, nil
	n.within(time.Minute+5*time.Second, "the set yields", n.yields)
	n.firstChoice = plenty
	n.within(6*time.Second, "the set reopens", n.isOpen)
}

func TestASetWithoutYieldAfterNeverYields(t *testing.T) {
	n := onNodes(t, pool.Size{Max: setSize})
	n.Demand.Queued = 1
	n.always(setSize)
	n.run(10 * time.Minute)
	n.Demand.Queued = 0
	n.within(time.Minute, "the pool is at zero", func() bool { return len(n.Pods) == 0 })
}

func TestARunnerWhoseJobPodHasNoNodeIsNoWorkingCapacity(t *testing.T) {
	n := yieldingSet(t)
	jobPod := func(i int, placed bool) pool.JobPod {
		pod := pool.JobPod{Name: n.Pods[i].Name + "-workflow", Runner: n.Pods[i].Name, HasNode: placed}
		if !placed {
			pod.Unschedulable, pod.UnschedulableSince = noNode, n.now
		}
		return pod
	}
	n.Demand.Queued = 2
	n.within(time.Minute, "the jobs are taken", n.noJobWaits)
	n.JobPods = pool.JobPods{jobPod(0, true), jobPod(1, false)}
	n.run(time.Minute)
	// Runners still start, which is no sign that jobs do.
	n.Demand.Queued = 1
	n.within(yieldAfter-time.Minute+2*time.Second, "the set yields", n.yields)
	// One job runs, and one is the probe.
	n.always(2)
	n.JobPods = n.JobPods[:1]
	n.run(10 * time.Minute)

	n.JobPods, n.eachSecond = append(n.JobPods, jobPod(2, true)), nil
	n.within(time.Second, "the set reopens", n.isOpen)
}

func TestAFailingCanaryIsNoReasonToYield(t *testing.T) {
	for reason, fail := range causesOfYielding {
		if reason == v1alpha1.ReasonConfigMissing {
			continue
		}
		n := yieldingSet(t)
		n.Settings.Canary, n.Proven, n.Demand.Queued = true, true, 2
		n.run(time.Minute)
		fail(n)
		n.Candidate = pool.Candidate{Hash: "candidate", Admitted: true}
		n.always(setSize)
		n.run(15 * time.Minute)
		if n.plan.Summary.Canary.Failure == nil {
			t.Errorf("with %s, the canary has not failed", reason)
		}
	}
}

func TestGoingBackFromAFailedCanaryIsNoReasonToYield(t *testing.T) {
	for _, reason := range []v1alpha1.Reason{v1alpha1.ReasonUnschedulable, v1alpha1.ReasonStartDelayed} {
		t.Run(string(reason), func(t *testing.T) {
			n := yieldingSet(t)
			n.Settings.Canary, n.Proven, n.Demand.Queued = true, true, 2
			n.run(time.Minute)
			causesOfYielding[reason](n)
			n.Candidate = pool.Candidate{Hash: "candidate", Admitted: true}
			n.always(setSize)
			n.run(yieldAfter + time.Minute)
			n.Candidate = pool.Candidate{}
			n.run(2 * yieldAfter)
		})
	}
}

func TestASetAsksForNoJobForTheLastPlaceWhileACanaryIsStuckInIt(t *testing.T) {
	n := yieldingSet(t)
	n.Settings.Canary, n.Proven, n.Demand.Queued, n.firstChoice = true, true, setSize-1, setSize-1
	n.run(time.Minute)
	n.Candidate = pool.Candidate{Hash: "candidate", Admitted: true}
	n.always(setSize)
	n.run(yieldAfter - time.Second)
	n.eachSecond = nil
	n.within(5*time.Second, "the set gives up the place", func() bool { return n.plan.Capacity == setSize-1 })
	n.wantLimit(v1alpha1.ReasonAtMaxRunners)
	// A failed canary gives its place to a job, so a job must be able to come.
	n.within(2*time.Minute+5*time.Second, "the set offers the place again", n.isOpen)
}

func TestACanaryInThePlaceOfTheLastStuckPodDoesNotHideTheTrouble(t *testing.T) {
	n := yieldingSet(t)
	n.Settings.Canary, n.Proven, n.Demand.Queued, n.firstChoice = true, true, setSize-1, setSize-1
	n.run(time.Minute)
	n.Demand.Queued = 1
	n.always(setSize)
	n.run(time.Minute)
	for _, hash := range []string{"candidate", "corrected"} {
		n.Candidate = pool.Candidate{Hash: hash, Admitted: true}
		n.run(30 * time.Second)
		if n.count(func(p runner.Pod) bool { return p.Hash == hash }) != 1 {
			t.Fatalf("no canary has taken the place: %+v", n.Pods)
		}
	}
	n.eachSecond = nil
	n.within(yieldAfter-2*time.Minute+5*time.Second, "the set yields", n.yields)
	n.always(setSize - 1)
	n.run(20 * time.Minute)
	n.firstChoice, n.eachSecond = plenty, nil
	n.within(30*time.Second, "the set reopens", n.isOpen)
}

func TestASpecChangeDoesNotOfferThePlaceThatAStuckCanaryStillHas(t *testing.T) {
	for name, next := range map[string]pool.Candidate{"corrected": {Hash: "corrected", Admitted: true}, "taken back": {}} {
		t.Run(name, func(t *testing.T) {
			n := yieldingSet(t)
			n.Settings.Canary, n.Proven, n.Demand.Queued, n.firstChoice = true, true, setSize-1, setSize-1
			n.run(time.Minute)
			n.Candidate = pool.Candidate{Hash: "candidate", Admitted: true}
			n.run(yieldAfter + 5*time.Second)
			n.Candidate = next
			if n.after(0); n.plan.Capacity != setSize-1 {
				t.Errorf("the set asks for %d jobs, with room for %d", n.plan.Capacity, setSize-1)
			}
		})
	}
}

func TestALowerMaxRunnersThatRemovesTheStuckPodsClearsTheTroubleOnlyAfterYieldAfter(t *testing.T) {
	for fullFor, wantYield := range map[time.Duration]bool{time.Minute: true, yieldAfter + time.Second: false} {
		n := yieldingSet(t)
		n.Demand.Queued = 2
		n.run(time.Minute)
		n.firstChoice, n.Demand.Queued = 0, 2
		n.run(yieldAfter - 10*time.Second)
		n.Settings.Size.Max = 2
		if n.run(fullFor); len(n.Pods) != 2 || n.plan.Capacity != 2 {
			t.Fatalf("the full set asks for %d jobs, with %+v", n.plan.Capacity, n.Pods)
		}
		n.endJob()
		if n.run(5 * time.Second); n.yields() != wantYield {
			t.Errorf("after being full for %s, the set says %+v", fullFor, n.plan.Summary.Yield)
		}
	}
}

func TestAPoolThatALowerMaxRunnersFillsCountsItsTroubleUntilThenHoweverSeldomItLooked(t *testing.T) {
	n := yieldingSet(t)
	n.Demand.Queued = 2
	n.run(time.Minute)
	n.firstChoice, n.Demand.Queued = 0, 2
	n.within(yieldAfter+10*time.Second, "the set yields", n.yields)
	n.now = n.now.Add(yieldAfter - time.Minute)
	n.Settings.Size.Max = 2
	n.run(yieldAfter - time.Minute)
	n.endJob()
	if n.run(5 * time.Second); !n.yields() {
		t.Errorf("the set says %+v", n.plan.Summary.Yield)
	}
}

func TestLateNewsOfARunnerThatEndedBeforeTheTroubleDoesNotClearIt(t *testing.T) {
	n := yieldingSet(t)
	n.Demand.Queued = 1
	n.run(2 * time.Second)
	// Its job is too short for a list to show it.
	name := n.Pods[0].Name
	n.edit(name, func(p *runner.Pod) { p.Phase = runner.Running })
	n.second()
	n.edit(name, func(p *runner.Pod) { p.Phase, p.Deadline, p.RunningContainers = runner.Ended, n.now, "sidecar" })
	n.firstChoice, n.Demand.Queued = 0, 2
	n.run(40 * time.Second)
	n.Demand.Jobs = map[string]demand.Job{name: {ID: "1", StartedAt: n.now.Add(-time.Minute), FinishedAt: n.now, Succeeded: true}}
	n.within(yieldAfter-35*time.Second, "the set yields", n.yields)
}

func TestAPodThatHangsOnANodeIsNoProbeBesideACanary(t *testing.T) {
	n := yieldingSet(t)
	n.Settings.Canary, n.Proven, n.Settings.Size.Max, n.Demand.Queued = true, true, 3, 1
	n.run(2 * time.Second)
	// The cluster leaves this pod as it is.
	n.edit(n.Pods[0].Name, func(p *runner.Pod) { p.Nominated = true })
	n.within(yieldAfter+10*time.Second, "another pod takes the job", n.noJobWaits)
	n.firstChoice, n.Demand.Queued = 0, 2
	n.run(time.Minute)
	n.Candidate = pool.Candidate{Hash: "candidate", Admitted: true}
	n.within(yieldAfter-time.Minute+5*time.Second, "the set yields", n.yields)
}

func TestAYieldingSetProbesWithoutAVolumeOnceOneHoldsItsProbeUp(t *testing.T) {
	n := yieldingSet(t)
	n.firstChoice, n.Demand.Queued = 0, 1
	n.within(yieldAfter+5*time.Second, "the set yields", n.yields)
	n.cache(claimOf(n.Pods[0].Name, n.now))
	n.Cache.Listing.Volumes[0].Bound = false
	n.edit(n.Pods[0].Name, func(p *runner.Pod) { p.Cache = volumes.Mount{Claim: volumes.NameFor(p.Name), Blamed: true} })
	n.within(5*time.Second, "the probe is replaced", func() bool { return len(n.created) == 2 })
	if lease := n.created[1].Lease; lease.Kind != volumes.Empty {
		t.Errorf("the next probe gets %+v", lease)
	}
}

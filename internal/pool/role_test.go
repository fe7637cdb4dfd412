package pool_test

import (
	"maps"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/runner"
)

func (f *fixture) wantRoles(want map[string]pool.Role) {
	f.t.Helper()
	f.Explain = true
	f.after(0)
	got := map[string]pool.Role{}
	for _, r := range f.plan.Runners {
		got[r.Name] = r.Role
	}
	if !maps.Equal(got, want) {
		f.t.Errorf("the roles are %v, want %v", got, want)
	}
}

func TestARoleFollowsFromThePodAndThePoolsSpecs(t *testing.T) {
	f := newCanaryPool(t, pool.Size{Min: 2, Max: 3}, "current")
	f.addRunner("outdated", outdated)
	f.addPod("new", ofCandidate, cannotPull)
	f.wantRoles(map[string]pool.Role{"current": pool.RoleServing, "outdated": pool.RoleServing, "new": pool.RoleCanary})
	f.Candidate = pool.Candidate{}
	f.wantRoles(map[string]pool.Role{"current": pool.RoleServing, "outdated": pool.RoleServing, "new": pool.RoleFormerCanary})
}

func TestAPodThatStaysPendingOnTheFirstChoiceBecomesTheProbe(t *testing.T) {
	n := withFallback(t, pool.Size{Max: 3})
	n.fallBack(1)
	n.wantRoles(map[string]pool.Role{n.created[0].Runner: pool.RoleProbe, n.created[1].Runner: pool.RoleServing})
}

func TestNoJobWaitsForAFormerCanary(t *testing.T) {
	f := newCanaryPool(t, pool.Size{Max: 3})
	canary := f.expectPods(0, asCreated, candidateSpec)[0]
	f.Candidate, f.Demand.Queued = pool.Candidate{}, 1
	f.expect(0, "create", "deregister "+canary)
}

func TestAFormerCanaryWithNoNodeDoesNotMakeThePoolFallBack(t *testing.T) {
	n := withFallback(t, pool.Size{Max: 3})
	n.Settings.Canary, n.Proven = true, true
	n.Candidate = pool.Candidate{Hash: "mistyped", Admitted: true, ChangesFirstChoice: true}
	n.run(fallbackAfter + time.Minute)
	n.Candidate = pool.Candidate{}
	if n.run(time.Minute); n.onFallback() || len(n.Pods) > 0 {
		t.Errorf("the placement is %s, with %+v", n.plan.Summary.Fallback.Placement, n.Pods)
	}
}

func TestAJobThatWaitsForThePlaceOfANominatedProbeIsExplained(t *testing.T) {
	n := withFallback(t, pool.Size{Max: 2})
	n.fallBack(1)
	n.edit(n.created[0].Runner, func(p *runner.Pod) { p.Nominated = true })
	n.Demand.Queued = 1
	n.run(time.Minute)
	n.wantLimit(noNode.Reason)
}

func TestAFormerCanaryThatCannotBeRemovedYetIsExplainedAndCostsNoSecondPlace(t *testing.T) {
	f := newCanaryPool(t, pool.Size{Min: 2, Max: 2}, "works")
	f.setBusy("works", true)
	// It may be working under a name of its own, and only the template's hook would protect that job.
	f.addPod("hangs", ofCandidate, func(p *runner.Pod) { p.Hook = runner.TemplateHook })
	f.expect(0)
	f.Candidate.Hash = "corrected"
	f.expect(time.Minute)
	f.wantLimit(v1alpha1.ReasonAtMaxRunners)
}

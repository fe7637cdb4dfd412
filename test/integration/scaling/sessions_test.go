package scaling_test

import (
	"slices"
	"testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// startScaleSet returns an Env in which sessions never time out, with the pool "ci" listening.
func startScaleSet(t *testing.T) (*rigtest.Env, fakegithub.ScaleSet) {
	t.Helper()
	e := scaleSet.start(t)
	e.GitHub.Set(func(s *fakegithub.Settings) { s.SessionTimeout = never })
	e.Apply(scaleSet.pool("ci", 5))
	e.WaitUntilAvailable("ci")
	return e, waitForPoll(e)
}

func waitForPoll(e *rigtest.Env) (set fakegithub.ScaleSet) {
	e.T.Helper()
	e.WaitFor("a poll on the scale set", func() bool {
		set, _ = e.GitHub.ScaleSet("ci")
		return set.Session != nil && set.Session.Polling
	})
	return set
}

func TestASessionLeftByACrashIsWaitedOut(t *testing.T) {
	e, before := startScaleSet(t)
	e.Operator.Kill()
	jobs := e.QueueJobs(2, "ci")
	e.Must(e.Operator.Start(t.Context()))
	e.WaitForCondition("ci", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonSessionHeldElsewhere)

	e.GitHub.DropSession(before.ID)
	e.WaitForSuccess(jobs...)
	e.WaitUntilAvailable("ci")
	if after := waitForPoll(e); after.ID != before.ID {
		t.Errorf("the scale set was replaced: %d, then %d", before.ID, after.ID)
	}
}

func TestASecondOwnersSetIsNeitherChangedNorDeleted(t *testing.T) {
	e := scaleSet.start(t)
	e.GitHub.Set(func(s *fakegithub.Settings) { s.SessionTimeout = never })
	id := e.GitHub.AddScaleSet(fakegithub.ScaleSetSpec{Scope: fakegithub.Org(rig.Organization), Name: "ci", Labels: []string{"ci", "theirs"}})
	e.GitHub.HoldSession(id, "another cluster")
	e.Apply(scaleSet.pool("ci", 5, "labels: [ours]", "drainTimeout: 3s"))
	limited := e.WaitForCondition("ci", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonSessionHeldElsewhere)
	rigtest.AssertMentions(t, limited.Message, `"ci"`, "spec.scaling.scaleSet.name")

	e.DeletePool("ci")
	e.WaitFor("the pool to go", func() bool { return !e.Get("ci", &v1alpha1.GithubActionRunner{}) })
	rigtest.AssertMentions(t, e.WaitForEvent("ci", v1alpha1.ReasonRegistrationsLeft).Message, "scale set was left")
	set, _ := e.GitHub.ScaleSet("ci")
	if set.ID != id || set.Session == nil || set.Session.Owner != "another cluster" || !slices.Equal(set.Labels, []string{"ci", "theirs"}) {
		t.Errorf("the other owner's set is now %+v, with session %+v", set, set.Session)
	}
}

func TestDeletingAPoolThatLostItsNameSparesTheOwnersSet(t *testing.T) {
	e, owned := startScaleSet(t)
	rival := scaleSet
	rival.scaling = "scaleSet: {name: ci}"
	e.Apply(rival.pool("rival", 5, "drainTimeout: 3s"))
	e.WaitForCondition("rival", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonSessionHeldElsewhere)
	e.DeletePool("rival")
	e.WaitFor("the rival to go", func() bool { return !e.Get("rival", &v1alpha1.GithubActionRunner{}) })

	e.WaitForSuccess(e.QueueJobs(1, "ci")...)
	if set := waitForPoll(e); set.ID != owned.ID {
		t.Errorf("the scale set was replaced: %d, then %d", owned.ID, set.ID)
	}
}

func TestAScaleSetPoolMendsWhatGitHubTakesAway(t *testing.T) {
	t.Parallel()
	for name, takeAway := range map[string]func(*fakegithub.Server, int64){
		"the set":     func(gh *fakegithub.Server, set int64) { gh.DeleteScaleSet(set) },
		"the session": func(gh *fakegithub.Server, set int64) { gh.DropSession(set) },
		"its tokens": func(gh *fakegithub.Server, _ int64) {
			gh.ExpireRegistrationTokens()
			gh.ExpireAdminTokens()
			gh.ExpireQueueTokens()
		},
	} {
		t.Run(name, func(t *testing.T) {
			e, set := startScaleSet(t)
			e.Node.SetStartDelay(never)
			jobs := e.QueueJobs(2, "ci")
			e.WaitFor("2 runners to be registered", func() bool { return e.GitHub.RunnerCounts().Registered == 2 })

			takeAway(e.GitHub, set.ID)
			e.Node.SetStartDelay(0)
			e.WaitForSuccess(append(jobs, e.QueueJobs(2, "ci")...)...)
			e.WaitUntilAvailable("ci")
			e.DeletePool("ci")
			e.AssertNothingLeft()
		})
	}
}

func TestJobsAreAcquiredWhereGitHubAsksForThat(t *testing.T) {
	e := scaleSet.start(t)
	e.GitHub.Set(func(s *fakegithub.Settings) { s.RequireAcquire = true })
	e.Apply(scaleSet.pool("ci", 2))
	e.WaitUntilAvailable("ci")
	e.WaitForSuccess(e.QueueJobs(5, "ci")...)
	waitUntilAsleep(e, "ci")
}

func TestShutdownClosesTheSessionAndKeepsTheSet(t *testing.T) {
	e, before := startScaleSet(t)
	e.Must(e.Operator.Stop())
	if set, _ := e.GitHub.ScaleSet("ci"); set.ID != before.ID || set.Session != nil {
		t.Errorf("after shutdown the set is %+v, want set %d with no session", set, before.ID)
	}
}

package scaling_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestAScaleSetPoolRunsJobsDespite(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*rigtest.Env){
		"statistics of zero": func(e *rigtest.Env) {
			e.GitHub.Set(func(s *fakegithub.Settings) {
				s.ZeroStatisticsBesideAssigned, s.GetStatistics = true, fakegithub.StatisticsZero
			})
		},
		"a registration token that is not yet valid": func(e *rigtest.Env) {
			e.GitHub.Set(func(s *fakegithub.Settings) { s.RegistrationTokenDelay = time.Second })
		},
		"a session with no queue": func(e *rigtest.Env) {
			e.GitHub.Set(func(s *fakegithub.Settings) { s.SessionTimeout = never })
			e.GitHub.AddFault(fakegithub.Fault{Operation: fakegithub.OpCreateSession, Kind: fakegithub.OmitField, Field: "messageQueueUrl", Count: 1})
		},
		"an unreadable message": func(e *rigtest.Env) {
			id := e.GitHub.AddScaleSet(fakegithub.ScaleSetSpec{Scope: fakegithub.Org(rig.Organization), Name: "ci"})
			e.GitHub.SendMessage(id, "SomethingNew", "{}")
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := scaleSet.start(t)
			prepare(e)
			e.Apply(scaleSet.pool("ci", 5))
			waitForPoll(e)
			e.WaitForSuccess(e.QueueJobs(2, "ci")...)
		})
	}
}

func TestAPoolWithAClientIDJoinsItsOrganizationsOwnDefaultGroup(t *testing.T) {
	e := rigtest.Start(t)
	e.GitHub.AddEnterprise("acme-corp", rig.Organization)
	app := e.GitHub.AddApp(rig.Organization)
	e.PutSecret("app", map[string]string{v1alpha1.KeyAppID: app.ClientID, v1alpha1.KeyAppPrivateKey: app.PrivateKey})
	e.Apply(rigtest.Manifest("ci", "credentialsRef: {name: app}", "tokenRef: null", "runnerGroup: Default", "ephemeral: true", "minRunners: 1", "maxRunners: 1"))
	e.WaitForSuccess(e.QueueJobs(1, "ci")...)
}

func TestChangedLabelsReachAnIdleScaleSet(t *testing.T) {
	e := scaleSet.start(t)
	e.Apply(scaleSet.pool("ci", 5, "labels: [prod]"))
	waitForPoll(e)
	e.PatchSpec("ci", "labels: [gpu]")
	e.WaitForSuccess(e.QueueJobs(1, "gpu")...)
	if set, _ := e.GitHub.ScaleSet("ci"); !slices.Equal(set.Labels, []string{"ci", "gpu"}) {
		t.Errorf("the labels are %v", set.Labels)
	}
}

func TestSuspendingAPoolWithIdleRunnersAppliesItsLabelsAsItSays(t *testing.T) {
	e := scaleSet.start(t)
	e.Apply(rigtest.Manifest("ci", "ephemeral: true", "minRunners: 1", "maxRunners: 2", "labels: [prod]", "scaling: {scaleSet: {}}"))
	e.WaitForOnline(1)
	e.PatchSpec("ci", "labels: [gpu]")
	degraded := e.WaitForCondition("ci", v1alpha1.ConditionDegraded, v1alpha1.ReasonLabelsDropped)
	rigtest.AssertMentions(t, degraded.Message, "to add: gpu", "to remove: prod", "spec.suspend")
	e.PatchSpec("ci", "suspend: true")
	e.WaitForPool("ci", "free of the warning", func(pool *v1alpha1.GithubActionRunner) bool {
		return rig.Condition(pool, v1alpha1.ConditionDegraded).Reason != string(v1alpha1.ReasonLabelsDropped)
	})
	e.PatchSpec("ci", "suspend: false")
	e.WaitForSuccess(e.QueueJobs(1, "gpu")...)
}

func TestTooManyRegistrationsInOneOrganizationDelayNoOther(t *testing.T) {
	e := scaleSet.start(t)
	e.GitHub.Set(func(s *fakegithub.Settings) { s.RegistrationLimit, s.RegistrationRetryAfter = 1, true })
	e.GitHub.AddOrg("other", "site")
	e.Apply(scaleSet.pool("ci", 5))
	e.Apply(strings.Replace(scaleSet.pool("calm", 5), rig.Organization, "other", 1))
	e.WaitUntilAvailable("ci", "calm")
	e.HoldJobs(2, "ci")
	e.WaitForCondition("ci", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonRateLimited)
	e.WaitForSuccess(e.GitHub.QueueJob(fakegithub.JobSpec{Repository: "other/site", Labels: []string{"calm"}}))
}

func TestAPoolNamesTheBrokerThatAFirewallBlocks(t *testing.T) {
	e := scaleSet.start(t)
	e.GitHub.AddFault(fakegithub.Fault{Host: e.GitHub.BrokerAddr, Kind: fakegithub.DropConnection})
	e.Apply(scaleSet.pool("ci", 5))
	limited := e.WaitForCondition("ci", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonGitHubUnreachable)
	rigtest.AssertMentions(t, limited.Message, e.GitHub.BrokerAddr, "firewall")
}

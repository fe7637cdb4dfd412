package scaling_test

import (
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// claimant is a pool that keeps one runner in the scale set "ci".
const claimant = "{ephemeral: true, minRunners: 1, maxRunners: 3, scaling: {scaleSet: {name: ci}}}"

const olderSecret = "older"

// rivals is two pools named "ci". The older has a token of its own, and is in the namespace that sorts last.
type rivals struct {
	*rigtest.Env
	older, younger string
	setID          int64
}

func startRivals(t *testing.T) *rivals {
	e := rigtest.New(t)
	other := e.Namespace + "-other"
	e.Must(e.AddNamespace(t.Context(), other))
	r := &rivals{Env: e, older: other + "/ci", younger: "ci"}
	e.PutSecret(other+"/"+olderSecret, map[string]string{rig.TokenKey: e.GitHub.AddToken(fakegithub.TokenSpec{})})
	e.StartOperator()

	e.Apply(rigtest.Manifest(r.older, claimant, "tokenRef: {name: "+olderSecret+", key: "+rig.TokenKey+"}"))
	e.WaitUntilAvailable(r.older)
	created := e.Pool(r.older).CreationTimestamp
	e.WaitFor("the next second, since creation times have no finer unit", func() bool { return time.Since(created.Time) > time.Second })
	e.Apply(rigtest.Manifest(r.younger, claimant))
	e.WaitForCondition(r.younger, v1alpha1.ConditionReady, v1alpha1.ReasonSessionHeldElsewhere)
	set, _ := e.GitHub.ScaleSet("ci")
	r.setID = set.ID
	return r
}

// assertOwner checks that the loser names the winner, and that the scale set is still the same.
func (r *rivals) assertOwner(winner, loser string) {
	r.T.Helper()
	r.WaitUntilAvailable(winner)
	lost := r.WaitForCondition(loser, v1alpha1.ConditionReady, v1alpha1.ReasonSessionHeldElsewhere)
	rigtest.AssertMentions(r.T, lost.Message, "Pool "+r.Key(winner).String(), "spec.scaling.scaleSet.name")
	r.assertSetKept()
}

func (r *rivals) assertSetKept() {
	r.T.Helper()
	if set, _ := r.GitHub.ScaleSet("ci"); set.ID != r.setID {
		r.T.Errorf("the scale set was replaced: %d, then %d", r.setID, set.ID)
	}
}

func (r *rivals) waitUntilGone(pool string) {
	r.T.Helper()
	r.WaitFor("pool "+pool+" to go", func() bool { return !r.Get(pool, &v1alpha1.GithubActionRunner{}) })
}

func TestTheOlderOfTwoPoolsKeepsTheirScaleSetAcrossRestarts(t *testing.T) {
	r := startRivals(t)
	r.assertOwner(r.older, r.younger)

	for range 2 {
		// The younger pool is ready first.
		r.Proxy.Inject(rig.Fault{Match: rig.Match{Resource: "secrets", Name: olderSecret}, Delay: 2 * time.Second, Times: 1})
		r.Must(r.Operator.Stop())
		r.Must(r.Operator.Start(t.Context()))
		jobs := r.QueueJobs(3, "ci")
		r.HoldsUntil("the younger pool has no pod", func() bool { return len(r.Pods(r.younger)) == 0 },
			rig.Observed("the jobs to run", func() bool { return r.GitHub.Job(jobs[2]).Status == fakegithub.Completed }), r.Reconciled(r.younger))
		r.WaitForSuccess(jobs...)
		r.assertOwner(r.older, r.younger)
	}
	if sessions := len(r.Calls(fakegithub.OpCreateSession)); sessions != 3 {
		t.Errorf("%d sessions were asked for in three runs of the operator", sessions)
	}
}

func TestAScaleSetPassesToTheYoungerPoolWhileTheOlderCannotServe(t *testing.T) {
	t.Parallel()
	useSecret := func(name string) func(*rivals) {
		return func(r *rivals) { r.PatchSpec(r.older, "tokenRef: {name: "+name+"}") }
	}
	for name, tt := range map[string]struct{ disable, enable func(*rivals) }{
		"suspended": {
			func(r *rivals) { r.PatchSpec(r.older, "suspend: true") },
			func(r *rivals) { r.PatchSpec(r.older, "suspend: false") },
		},
		"GitHub never answers its new token": {
			func(r *rivals) {
				token := r.GitHub.AddToken(fakegithub.TokenSpec{})
				r.GitHub.AddFault(fakegithub.Fault{Credential: token, Kind: fakegithub.DropConnection})
				r.PutSecret(r.Key(r.older).Namespace+"/unanswered", map[string]string{rig.TokenKey: token})
				useSecret("unanswered")(r)
			},
			useSecret(olderSecret),
		},
		"its token is rejected": {
			func(r *rivals) {
				r.PutSecret(r.Key(r.older).Namespace+"/wrong", map[string]string{rig.TokenKey: "ghp_wrong"})
				useSecret("wrong")(r)
			},
			useSecret(olderSecret),
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := startRivals(t)
			tt.disable(r)
			r.WaitUntilAvailable(r.younger)
			r.WaitForSuccess(r.QueueJobs(2, "ci")...)

			tt.enable(r)
			r.assertOwner(r.older, r.younger)
			r.WaitForSuccess(r.QueueJobs(2, "ci")...)
		})
	}
}

func TestAScaleSetGoesOnlyWithTheLastPoolThatNamesIt(t *testing.T) {
	t.Parallel()
	for name, olderFirst := range map[string]bool{"the winner is deleted first": true, "the loser is deleted first": false} {
		t.Run(name, func(t *testing.T) {
			r := startRivals(t)
			first, last := r.younger, r.older
			if olderFirst {
				first, last = last, first
			}
			r.DeletePool(first)
			r.waitUntilGone(first)
			r.WaitUntilAvailable(last)
			r.WaitForSuccess(r.QueueJobs(2, "ci")...)
			r.assertSetKept()
			if strings.Contains(r.Operator.Log(), string(v1alpha1.ReasonRegistrationsLeft)) {
				t.Error("the deleted pool warned of a scale set that another pool uses")
			}

			r.DeletePool(last)
			r.AssertNothingLeft()
		})
	}
	t.Run("both are deleted at once", func(t *testing.T) {
		r := startRivals(t)
		r.DeletePool(r.younger)
		r.DeletePool(r.older)
		r.AssertNothingLeft()
	})
}

func TestAPoolThatGitHubRejectsLearnsNothingOfTheScaleSetsOwner(t *testing.T) {
	r := startRivals(t)
	r.PutSecret("wrong", map[string]string{rig.TokenKey: "ghp_wrong"})
	r.Apply(rigtest.Manifest("guess", claimant, "tokenRef: {name: wrong, key: "+rig.TokenKey+"}"))
	r.WaitForEvent("guess", v1alpha1.ReasonCredentialsRejected)
	r.WaitForCondition("guess", v1alpha1.ConditionReady, v1alpha1.ReasonCredentialsRejected)
	told, err := r.Kubectl("describe", "gar", "guess")
	if r.Must(err); strings.Contains(told, r.Key(r.older).Namespace) || strings.Contains(told, string(v1alpha1.ReasonSessionHeldElsewhere)) {
		t.Errorf("the pool was told of another namespace's pool:\n%s", told)
	}
	r.assertOwner(r.older, r.younger)
}

func TestAPoolStartsNoRunnerWhileARCHoldsTheSession(t *testing.T) {
	e := rigtest.Start(t)
	e.GitHub.Set(func(s *fakegithub.Settings) { s.SessionTimeout = time.Hour })
	id := e.GitHub.AddScaleSet(fakegithub.ScaleSetSpec{Scope: fakegithub.Org(rig.Organization), Name: "ci", Labels: []string{"ci"}})
	e.GitHub.HoldSession(id, "arc-listener")
	jobs := e.QueueJobs(3, "ci")
	e.Apply(rigtest.Manifest("ci", claimant))
	e.WaitForCondition("ci", v1alpha1.ConditionReady, v1alpha1.ReasonSessionHeldElsewhere)
	e.HoldsUntil("the pool has no pod and no runner", func() bool { return len(e.Node.Records())+len(e.Pods("ci"))+e.GitHub.RunnerCounts().Registered == 0 },
		e.GitHubCalls(fakegithub.OpCreateSession, 1), e.Reconciled("ci"))

	e.GitHub.DropSession(id)
	e.WaitForSuccess(jobs...)
}

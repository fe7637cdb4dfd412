package scaling_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

const twinSize = 8

// twin returns the pool of one cluster. Its scale set has the name ci, in a runner group of the pool's name.
func twin(e *rigtest.Env, namespace, name, yieldAfter string) string {
	e.GitHub.AddGroup(fakegithub.Org(rig.Organization), name)
	return rigtest.Manifest(namespace+"/"+name, "ephemeral: true", "minRunners: 0", fmt.Sprint("maxRunners: ", twinSize), "runnerGroup: "+name,
		"scaling: {scaleDownDelay: 0s, scaleSet: {name: ci}, yieldAfter: "+yieldAfter+"}")
}

func setOf(e *rigtest.Env, group string) fakegithub.ScaleSet {
	for _, set := range e.GitHub.ScaleSets() {
		if set.Group == group {
			return set
		}
	}
	return fakegithub.ScaleSet{Capacity: -1}
}

func waitForCapacity(e *rigtest.Env, group string, capacity int) {
	e.T.Helper()
	e.WaitFor(fmt.Sprintf("the set in %s to advertise %d", group, capacity), func() bool { return setOf(e, group).Capacity == capacity })
}

func TestTwoClustersWithOneLabelFailOver(t *testing.T) {
	t.Parallel()
	for name, behavior := range map[string]func(*fakegithub.Settings){
		"GitHub chooses a set by chance":   func(*fakegithub.Settings) {},
		"GitHub prefers the failing set":   func(s *fakegithub.Settings) { s.OldestSetFirst = true },
		"an enterprise server offers jobs": fakegithub.GHES,
	} {
		t.Run(name, func(t *testing.T) {
			e := rigtest.New(t)
			e.GitHub.Set(behavior)
			e.GitHub.Set(func(s *fakegithub.Settings) { s.ReassignAfter = never })
			e.Must(e.AddNamespace(t.Context(), e.Namespace+"-west"))
			e.StartOperator(rig.OperatorOptions{Env: map[string]string{"WATCH_NAMESPACE": e.Namespace}})
			e.StartOperator(rig.OperatorOptions{Env: map[string]string{"WATCH_NAMESPACE": e.Namespace + "-west"}})
			e.Apply(twin(e, e.Namespace, "east", "2s"))
			waitForCapacity(e, "east", twinSize)
			e.Apply(twin(e, e.Namespace+"-west", "west", "1h"))
			waitForCapacity(e, "west", twinSize)

			// The west cannot hold all of these jobs. Once the east's have gone, it removes their pods.
			e.Node.SetFault("east", fakenode.Fault{Unschedulable: fakenode.NoCPU})
			early := e.HoldJobs(twinSize+2, "ci")
			waitForCapacity(e, "east", 0)
			for _, id := range early {
				if e.GitHub.Job(id).ScaleSetID == setOf(e, "east").ID {
					e.GitHub.CancelJob(id)
				}
			}
			e.GitHub.ReleaseAll()
			e.WaitForPods("east", 1)
			e.WaitForCondition("east", v1alpha1.ConditionDegraded, v1alpha1.ReasonYielding)
			e.WaitForCondition("east", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonUnschedulable)
			wantGauge(e, "yielding", "east", 1)
			wantGauge(e, "advertised_capacity", "east", 0)

			// With no reassignment, a job that the east drew would never run.
			late := e.QueueJobs(20, "ci")
			e.WaitForSuccess(late...)
			for _, id := range late {
				if job := e.GitHub.Job(id); !strings.HasPrefix(job.RunnerName, "west-") {
					t.Errorf("job %d ran on %s", id, job.RunnerName)
				}
			}

			e.Node.SetFault("east", fakenode.Fault{})
			returned := time.Now()
			waitForCapacity(e, "east", twinSize)
			t.Logf("the east reopened %s after its nodes returned", time.Since(returned).Round(time.Millisecond))
			held := e.HoldJobs(twinSize+1, "ci")
			e.WaitForJobs(fakegithub.InProgress, held...)
			e.GitHub.ReleaseAll()
			e.WaitForSuccess(held...)
		})
	}
}

func TestASetYieldsForEachCauseAndAcrossARestart(t *testing.T) {
	t.Parallel()
	const image = "ghcr.io/actions/actions-runner:yield"
	for reason, tt := range map[v1alpha1.Reason]struct{ fail, fix func(*rigtest.Env) }{
		v1alpha1.ReasonQuotaExceeded:   {func(e *rigtest.Env) { e.SetPodQuota("0") }, func(e *rigtest.Env) { e.SetPodQuota("9") }},
		v1alpha1.ReasonImagePullFailed: {func(e *rigtest.Env) { e.Node.SetUnpullable(image) }, func(e *rigtest.Env) { e.Node.SetUnpullable() }},
		v1alpha1.ReasonStartsFailing: {
			func(e *rigtest.Env) { e.Node.SetFault("east", fakenode.Fault{ExitCode: new(1)}) },
			func(e *rigtest.Env) { e.Node.SetFault("east", fakenode.Fault{}) },
		},
	} {
		t.Run(string(reason), func(t *testing.T) {
			e := rigtest.Start(t)
			e.Apply(twin(e, e.Namespace, "east", "2s"))
			e.PatchSpec("east", "podTemplateSpec: {spec: {containers: [{name: runner, image: '"+image+"'}]}}")
			e.WaitUntilAvailable("east")
			tt.fail(e)
			job := e.QueueJobs(1, "ci")[0]
			waitForCapacity(e, "east", 0)
			e.GitHub.CancelJob(job)
			e.WaitForCondition("east", v1alpha1.ConditionScalingLimited, reason)
			e.WaitForPool("east", "no job and no capacity", func(pool *v1alpha1.GithubActionRunner) bool {
				return pool.Status.QueuedJobs == 0 && pool.Status.Hints.Known().Yielding && *pool.Status.Capacity == 0
			})

			e.Must(e.Operator.Stop())
			e.Must(e.Operator.Start(t.Context()))
			e.HoldsUntil("the set stays closed", func() bool { return setOf(e, "east").Capacity == 0 },
				rig.Observed("a poll", func() bool { session := setOf(e, "east").Session; return session != nil && session.Polling }), e.Reconciled("east"))

			tt.fix(e)
			waitForCapacity(e, "east", twinSize)
			e.WaitForSuccess(e.QueueJobs(1, "ci")...)
		})
	}
}

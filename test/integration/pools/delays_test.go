package pools

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

func TestAPodThatIsSlowToStartGetsAReasonThatARestartDoesNotReset(t *testing.T) {
	const withInit = "podTemplateSpec: {spec: {initContainers: [{name: fetch, image: tools}], containers: [{name: runner}]}}"
	e := start(t)
	pools := map[string]struct {
		fault         fakenode.Fault
		fields, state string
	}{
		"mount":      {fakenode.Fault{FailedMount: "rpc error: volume is busy"}, "ephemeral: true", "ContainerCreating"},
		"sandbox":    {fakenode.Fault{FailedSandbox: "failed to assign an IP address"}, "ephemeral: false", "ContainerCreating"},
		"init":       {fakenode.Fault{HangInit: true}, withInit, `init container "fetch"`},
		"no-dns-jit": {fakenode.Fault{NoConnection: true}, scaleSet, "container is running"},
		"no-dns":     {fakenode.Fault{NoConnection: true}, "ephemeral: false", "container is running"},
	}
	for pool, tt := range pools {
		e.Node.SetFault(pool, tt.fault)
		e.addPool(pool, tt.fields, "maxRunners: 1")
	}
	for pool, tt := range pools {
		limited := e.WaitForCondition(pool, v1alpha1.ConditionScalingLimited, v1alpha1.ReasonStartDelayed)
		e.assertSays(limited.Message, tt.state)
		if took := limited.LastTransitionTime.Sub(e.Pods(pool)[0].CreationTimestamp.Time); took > time.Minute {
			t.Errorf("pool %s gave its reason after %s", pool, took)
		}
	}

	e.Must(e.Operator.Stop())
	e.Must(e.Operator.Start(t.Context()))
	e.HoldsUntil("the pods stay", func() bool { return len(e.Node.Records()) == len(pools) }, e.RunnerLists(2))
	for pool, tt := range pools {
		e.HoldsUntil("the pod stays", func() bool { return len(e.everMade(pool)) == 1 }, e.Reconciled(pool))
		if limited := rig.Condition(e.Pool(pool), v1alpha1.ConditionScalingLimited); !strings.Contains(limited.Message, tt.state) {
			t.Errorf("after the restart, pool %s says %s: %s", pool, limited.Reason, limited.Message)
		}
	}

	for pool := range pools {
		e.Node.SetFault(pool, fakenode.Fault{})
	}
	for pool := range pools {
		e.recovers(pool, 1)
	}
}

// GitOps tools show a pool whose Ready is false as degraded, and a node autoscaler takes minutes.
func TestAPoolThatWaitsForRoomIsLimitedAndStaysReady(t *testing.T) {
	t.Parallel()
	quota := func(pods string) func(*env) { return func(e *env) { e.SetPodQuota(pods) } }
	node := func(fault fakenode.Fault) func(*env) { return func(e *env) { e.Node.SetFault("ci", fault) } }
	for name, tt := range map[string]struct {
		warm            int
		limit, makeRoom func(*env)
		reason          v1alpha1.Reason
	}{
		"no node at zero":              {0, node(fakenode.Fault{Unschedulable: fakenode.NoCPU}), node(fakenode.Fault{}), v1alpha1.ReasonUnschedulable},
		"no node beside a busy runner": {1, node(fakenode.Fault{Unschedulable: fakenode.NoCPU}), node(fakenode.Fault{}), v1alpha1.ReasonUnschedulable},
		"a quota at zero":              {0, quota("0"), quota("5"), v1alpha1.ReasonQuotaExceeded},
		"a quota beside a busy runner": {1, quota("1"), quota("5"), v1alpha1.ReasonQuotaExceeded},
	} {
		t.Run(name, func(t *testing.T) {
			e := start(t)
			e.addPool("ci", scaleSet, "minRunners: 0")
			e.WaitUntilAvailable("ci")
			jobs := e.hold(tt.warm, "ci")
			tt.limit(e)
			jobs = append(jobs, e.HoldJobs(1, "ci")...)

			ready := func() bool {
				return rig.Condition(e.Pool("ci"), v1alpha1.ConditionReady).Status == metav1.ConditionTrue
			}
			e.HoldsUntil("the pool is Ready", ready, rig.Observed("the reason "+string(tt.reason), func() bool {
				return rig.Condition(e.Pool("ci"), v1alpha1.ConditionScalingLimited).Reason == string(tt.reason)
			}), e.RunnerLists(5), e.Reconciled("ci"))
			same(e, "the outcome", []string{"ReconcileSuccess"}, outcomes(e.Pool("ci")))

			tt.makeRoom(e)
			e.finish(jobs...)
		})
	}
}

package pools

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/controlplane"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/garo"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

var statusWrites = rig.Match{Resource: "githubactionrunners/status"}

// servesAtMaxRunners has a pool with maxRunners 3 run twice as many jobs, and never looks at its status.
func (e *env) servesAtMaxRunners(pool string) {
	e.T.Helper()
	running := e.hold(3, pool)
	waiting := e.HoldJobs(3, pool)
	e.keepsUntil(pool, e.WaitForPods(pool, 3), e.RunnerLists(3))
	e.finish(append(running, waiting...)...)
}

func TestWithEveryStatusWriteRefusedAPoolKeepsMaxRunnersAndServesItsJobs(t *testing.T) {
	e := start(t)
	e.Proxy.Inject(rig.Fault{Match: statusWrites, Refuse: http.StatusUnprocessableEntity})
	for kind, field := range kinds {
		e.run(kind, func(e *env) {
			e.addPool(kind, field, "maxRunners: 3")
			e.servesAtMaxRunners(kind)
			e.assertSays(e.WaitForEvent(kind, v1alpha1.ReasonCRDOutdated).Message, "write the pool's status", "the CRD is out of date")
			same(e, "conditions", nil, e.Pool(kind).Status.Conditions)
		})
	}
}

func TestAStatusConflictIsRetriedAndShowsAsNoError(t *testing.T) {
	e := start(t)
	// These are more than one write retries.
	conflicts := e.Proxy.Inject(rig.Fault{Match: statusWrites, Refuse: http.StatusConflict, Times: 12})
	e.addPool("ci", "minRunners: 2")
	e.recovers("ci", 2)
	same(e, "conflicts", 12, conflicts.Hits())
	e.assertNoWarning("ci")
	if log := e.Operator.Log(); strings.Contains(log, `"level":"error"`) {
		t.Errorf("the operator logged an error:\n%s", log)
	}
}

// garoTemplate is a template as GARO's users write it.
func garoTemplate(pool string) string {
	return fmt.Sprintf("podTemplateSpec: {spec: {containers: [{name: runner, image: %q, envFrom: [{secretRef: {name: %s-regtoken}}], "+
		"env: [{name: GH_ORG, value: acme}, {name: ACTIONS_RUNNER_INPUT_LABELS, value: %[2]s}]}]}}", evryfsImage, pool)
}

// leaveAsGARODoes makes a pool with two working pods, one that is stuck terminating, and a status that says both
// success and error.
func (e *env) leaveAsGARODoes(name string) (working []*corev1.Pod) {
	e.addPool(name, garoTemplate(name), "minRunners: 2")
	pool := e.Pool(name)
	e.Create(garo.RegistrationSecret(pool, e.GitHub.RegistrationToken(fakegithub.Org("acme")), time.Now().Add(time.Hour)))
	pods := []*corev1.Pod{garo.Pod(pool), garo.Pod(pool), garo.Pod(pool)}
	for _, pod := range pods {
		e.Create(pod)
	}
	e.WaitForOnline(3)
	e.Delete(pods[2])
	e.WaitForOnline(2)
	e.Must(e.Client.Status().Patch(e.T.Context(), pool, garo.StatusPatch(3)))
	return pods[:2]
}

func TestUnderGAROsSchema(t *testing.T) {
	old, err := garo.CRD()
	if err != nil {
		t.Fatal(err)
	}
	e := prepare(t, rigtest.Options{OwnCluster: &controlplane.Options{CRD: old}})
	inherited := e.leaveAsGARODoes("inherited")
	job := e.hold(1, "inherited")
	invalid := e.invalidPools()
	e.assertRefused(invalid["quoted-numbers"], "spec.minRunners")
	delete(invalid, "quoted-numbers")
	for _, pool := range invalid {
		e.Must(e.ApplyObject(t.Context(), pool))
	}
	e.StartOperator()

	e.step("a pool keeps to maxRunners, serves its jobs and says that the CRD is out of date", func(e *env) {
		e.addPool("ci", garoTemplate("ci"), "maxRunners: 3")
		e.servesAtMaxRunners("ci")
		e.assertSays(e.WaitForCondition("ci", v1alpha1.ConditionDegraded, v1alpha1.ReasonCRDOutdated).Message, "CRD is out of date")
		e.WaitForEvent("ci", v1alpha1.ReasonCRDOutdated)
	})
	e.step("GARO's pods are taken over, and freed of its finalizer", func(e *env) {
		e.WaitFor("the stuck pod, its registration and the finalizers to go", func() bool {
			pods := e.Pods("inherited")
			held := slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return len(pod.Finalizers) > 0 })
			return !held && len(pods) == 2 && len(e.runners("inherited")) == 2
		})
		e.keepsUntil("inherited", inherited, e.RunnerLists(3))
		e.WaitForCondition("inherited", v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
		same(e, "the outcome", []string{"ReconcileSuccess"}, outcomes(e.Pool("inherited")))
	})
	e.step("each stored invalid spec is named on its pool", func(e *env) {
		e.waitForFault("ttl-in-days", v1alpha1.ReasonInvalidSpec, "spec.minTtl", `"1d"`)
		e.waitForFault("min-above-max", v1alpha1.ReasonInvalidSpec, "spec.minRunners (5) exceeds spec.maxRunners (2)")
		e.waitForFault("renamed", v1alpha1.ReasonConfigMissing, `"renamed-regtoken"`)
		for name := range invalid {
			same(e, "pods of "+name, nil, e.everMade(name))
		}
	})

	current, err := controlplane.CRD()
	e.Must(err)
	e.Must(e.Cluster.InstallCRD(t.Context(), current))
	e.WaitForPool("inherited", "the warning to end", func(pool *v1alpha1.GithubActionRunner) bool {
		return rig.Condition(pool, v1alpha1.ConditionDegraded) == metav1.Condition{}
	})
	same(e, "pods after the new CRD", names(inherited), names(e.settle("inherited", 2)))
	e.finish(job...)
	e.PatchSpec("ttl-in-days", "minTtl: 24h")
	e.settle("ttl-in-days", 1)
	for _, pool := range []string{"ci", "inherited", "ttl-in-days", "min-above-max", "renamed"} {
		e.DeletePool(pool)
	}
	e.AssertNothingLeft()
}

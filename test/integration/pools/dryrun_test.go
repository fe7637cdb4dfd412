package pools

import (
	"net/http"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

const atZero = "{minRunners: 0, ephemeral: true, scaling: {scaleSet: {}}}"

var dryRuns = rig.Match{Verb: rig.VerbDryRun, Resource: "pods"}

func TestAPoolAtZeroIsNotReadyWhileAdmissionWouldRefuseItsPod(t *testing.T) {
	e := start(t)
	// GitHub answers first, which must not make the pool Ready in the meantime.
	answer := make(chan struct{})
	release := sync.OnceFunc(func() { close(answer) })
	defer release()
	e.Proxy.Inject(rig.Fault{Match: dryRuns, Times: 1, Before: func(rig.Request) { <-answer }})
	e.addPool("ci", atZero, "podTemplateSpec: {spec: {serviceAccountName: builder}}")
	e.WaitUntilObserved("ci")
	e.stays("ci", "the pool is not Ready", func() bool {
		return rig.Condition(e.Pool("ci"), v1alpha1.ConditionReady).Status == metav1.ConditionFalse
	})
	release()
	e.waitForFault("ci", v1alpha1.ReasonPodRefused, "dry run", `"builder" not found`)

	e.Create(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "builder"}})
	e.WaitUntilAvailable("ci")
	same(e, "pods ever made", nil, e.everMade("ci"))
}

func TestAPodIsTriedOnceForEachChangeToItAndEachStartOfTheOperator(t *testing.T) {
	e := start(t)
	expect := func(want int) {
		t.Helper()
		e.WaitUntilAvailable("ci")
		e.WaitFor("the dry run", func() bool { return len(e.Proxy.Requests(dryRuns)) >= want })
		e.stays("ci", "there is no other dry run", func() bool { return len(e.Proxy.Requests(dryRuns)) == want })
	}
	e.addPool("ci", atZero)
	expect(1)
	e.PatchSpec("ci", image(newImage))
	expect(2)
	e.WaitUntilAvailable("ci")
	e.Must(e.Operator.Stop())
	e.Must(e.Operator.Start(t.Context()))
	expect(3)
}

func TestAQuotaThatIsFullLimitsAPoolAtZeroAndOneThatNoPodCanMeetIsAFault(t *testing.T) {
	e := start(t)
	e.SetPodQuota("0")
	e.addPool("ci", atZero)
	e.WaitForCondition("ci", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonQuotaExceeded)
	e.WaitUntilAvailable("ci")
	e.SetPodQuota("1")
	e.WaitForCondition("ci", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonNotLimited)

	e.SetQuota("cpu", corev1.ResourceRequestsCPU, "4")
	e.PatchSpec("ci", image(newImage))
	e.waitForFault("ci", v1alpha1.ReasonQuotaExceeded, "must specify requests.cpu")
}

func TestADryRunThatSaysNothingOfThePodLeavesThePoolReady(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]rig.Fault{
		"a webhook has side effects": {Refuse: http.StatusBadRequest, Message: `admission webhook "audit.example" does not support dry run`},
		"a webhook is down":          {Refuse: http.StatusInternalServerError, Message: `failed calling webhook "audit.example"`},
	} {
		t.Run(name, func(t *testing.T) {
			e := start(t)
			fault.Match = dryRuns
			injected := e.Proxy.Inject(fault)
			e.addPool("ci", atZero)
			e.WaitUntilAvailable("ci")
			same(e, "the dry run was refused", true, injected.Hits() > 0)
			e.assertNoWarning("ci")
		})
	}
}

func TestAJobWaitsForNoDryRunAndItsPodOverrulesOne(t *testing.T) {
	e := start(t)
	answer := make(chan struct{})
	defer close(answer)
	e.Proxy.Inject(rig.Fault{Match: dryRuns, Times: 1, Before: func(rig.Request) { <-answer }})
	e.addPool("hangs", atZero)
	e.serve("hangs")
	e.WaitUntilAvailable("hangs")
	answered := slices.ContainsFunc(e.Proxy.Requests(dryRuns), func(r rig.Request) bool { return r.Status != 0 })
	same(e, "the dry run has had an answer", false, answered)

	e.Proxy.Inject(rig.Fault{Match: dryRuns, Refuse: http.StatusForbidden, Message: `admission webhook "odd.example" denied the request`})
	e.addPool("denied", atZero)
	e.waitForFault("denied", v1alpha1.ReasonPodRefused, "odd.example")
	e.serve("denied")
	e.WaitUntilAvailable("denied")
}

func TestARestartFindsNoFaultWithAPoolThatHasItsPods(t *testing.T) {
	e := start(t)
	e.addPool("ci", "minRunners: 1", "maxRunners: 1")
	pods := e.settle("ci", 1)
	e.Proxy.Inject(rig.Fault{Match: dryRuns, Refuse: http.StatusBadRequest, Message: `admission webhook "count.example" denied the request: too many pods`})
	e.restartOperator()
	e.keeps("ci", pods)
	e.WaitUntilAvailable("ci")
	e.assertNoWarning("ci")
}

func TestARestartReportsNoFullQuotaForAPoolThatWantsNoPod(t *testing.T) {
	e := start(t)
	e.addPool("ci", atZero)
	e.WaitUntilAvailable("ci")
	e.SetPodQuota("0")
	before := len(e.Proxy.Requests(dryRuns))
	e.restartOperator()
	e.WaitFor("the dry run", func() bool { return len(e.Proxy.Requests(dryRuns)) > before })
	e.stays("ci", "the pool is at rest and not limited", func() bool {
		limited := rig.Condition(e.Pool("ci"), v1alpha1.ConditionScalingLimited)
		return limited.Status == metav1.ConditionFalse && len(e.Proxy.Requests(dryRuns)) == before+1
	})
	e.assertNoWarning("ci")
}

func TestAPodThatNoQuotaCoversIsAFaultAtZero(t *testing.T) {
	e := start(t)
	e.Proxy.Inject(rig.Fault{
		Match: dryRuns, Refuse: http.StatusForbidden,
		Message: `pods "ci" is forbidden: insufficient quota to match these scopes: [{PriorityClass In [high]}]`,
	})
	e.addPool("ci", atZero)
	e.waitForFault("ci", v1alpha1.ReasonQuotaExceeded, "PriorityClass", "a ResourceQuota that covers")
}

func TestADryRunThatFailsDoesNotClearAKnownRefusal(t *testing.T) {
	e := start(t)
	e.addPool("ci", atZero, "podTemplateSpec: {spec: {serviceAccountName: builder}}")
	e.waitForFault("ci", v1alpha1.ReasonPodRefused, `"builder" not found`)
	outage := e.Proxy.Inject(rig.Fault{Match: dryRuns, Refuse: http.StatusInternalServerError, Message: "etcdserver: leader changed"})
	e.WaitFor("a dry run to fail", func() bool { return outage.Hits() > 0 })
	e.stays("ci", "the pod counts as refused", func() bool {
		return rig.Condition(e.Pool("ci"), v1alpha1.ConditionReady).Reason == string(v1alpha1.ReasonPodRefused)
	})
}

func TestARefusedFallbackPodIsAWarningBeforeThePoolNeedsIt(t *testing.T) {
	e := start(t)
	e.enforce("pods", "object.spec.?nodeSelector[?'capacity'].orValue('') != 'reserved'", &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: "probe"},
		Spec:       corev1.PodSpec{NodeSelector: map[string]string{"capacity": "reserved"}, Containers: []corev1.Container{{Name: "probe", Image: "probe"}}},
	})
	e.addPool("ci", "minRunners: 1", "maxRunners: 1", "fallback: {nodeSelector: {capacity: reserved}}")
	pods := e.settle("ci", 1)
	expectWarning := func() {
		t.Helper()
		e.assertSays(e.WaitForCondition("ci", v1alpha1.ConditionDegraded, v1alpha1.ReasonSpecWarning).Message, "fallback pod", "house rules", "spec.fallback")
		e.WaitUntilAvailable("ci")
	}
	expectWarning()

	e.Must(e.Operator.Stop())
	before := len(e.Proxy.Requests(dryRuns))
	e.Must(e.Operator.Start(t.Context()))
	e.WaitFor("the new operator's dry run", func() bool { return len(e.Proxy.Requests(dryRuns)) > before })
	expectWarning()

	// The pool's own pod fills the quota, which is nothing against the fallback pod.
	e.SetPodQuota("0")
	e.PatchSpec("ci", "fallback: {nodeSelector: {capacity: on-demand}}")
	e.WaitUntilObserved("ci")
	e.WaitFor("the warning to go", func() bool {
		return rig.Condition(e.Pool("ci"), v1alpha1.ConditionDegraded).Status != metav1.ConditionTrue
	})
	e.keeps("ci", pods)
}

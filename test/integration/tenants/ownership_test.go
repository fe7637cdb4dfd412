package tenants

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// labelled is the metadata of someone else's object that bears a pool's label.
func labelled(name, pool string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: map[string]string{v1alpha1.LabelPool: pool}}
}

// assertUntouched fails on each try to change an object of that kind under one of the names.
func assertUntouched(e *rigtest.Env, resource string, names ...string) {
	e.T.Helper()
	for _, write := range e.Proxy.Writes() {
		if write.Resource == resource && slices.Contains(names, write.Name) {
			e.T.Errorf("the operator sent %+v", write)
		}
	}
}

func TestAPoolOverwritesNoObjectThatBearsTheNameOfItsOwn(t *testing.T) {
	e := rigtest.Start(t)
	// Neither is a leftover of its pool: one has another pool's label, and the other has an owner.
	owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "theirs"}}
	e.Create(owner)
	owned := labelled("jit-busy", "jit")
	owned.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: owner.Name, UID: owner.UID}}
	e.Create(&corev1.Secret{ObjectMeta: labelled("token-regtoken", "another"), StringData: map[string]string{"theirs": "kept"}})
	e.Create(&policyv1.PodDisruptionBudget{ObjectMeta: owned, Spec: policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromInt(7))}})
	e.Apply(pool("token", inAcme, withToken) + pool("jit", inAcme, withToken, "ephemeral: true, reconciliationPeriod: 1s"))

	refused(e, "token", v1alpha1.ReasonNameTaken, `Secret "token-regtoken"`)
	job := e.HoldJobs(1, "jit")[0]
	e.WaitForCondition("jit", v1alpha1.ConditionDegraded, v1alpha1.ReasonNoDisruptionBudget)
	e.GitHub.ReleaseJob(job)
	e.DeletePool("token")
	e.DeletePool("jit")
	e.AssertNothingLeft("token-regtoken", "jit-busy")
	assertUntouched(e, "secrets", "token-regtoken")
	assertUntouched(e, "poddisruptionbudgets", "jit-busy")
}

func TestAJITConfigIsNotPutInASecretThatSomeoneElseMadeFirst(t *testing.T) {
	e := rigtest.Start(t)
	taken := make(chan string, 1)
	e.Proxy.Inject(rig.Fault{Match: rig.Match{Verb: "create", Resource: "secrets"}, Times: 1, Before: func(rig.Request) {
		pods, err := e.Env.Pods(t.Context(), "ci")
		if err == nil {
			err = e.Env.PutSecret(t.Context(), pods[0].Name, map[string]string{"theirs": "kept"})
			taken <- pods[0].Name
		}
		if err != nil {
			t.Error(err)
		}
	}})
	e.Apply(pool("ci", inAcme, withToken, "ephemeral: true"))
	e.WaitForEvent("ci", v1alpha1.ReasonNameTaken)
	name := <-taken
	e.DeletePool("ci")
	e.AssertNothingLeft()

	var secret corev1.Secret
	if !e.Get(name, &secret) || len(secret.Data) != 1 || len(secret.OwnerReferences) > 0 {
		t.Errorf("the Secret is now %+v", secret)
	}
	assertUntouched(e, "secrets", name)
}

func TestAPoolAdoptsNoPodAndRemovesNoRunnerThatIsNotItsOwn(t *testing.T) {
	e := rigtest.New(t)
	notOwned := []string{"ci-pod-abcde", "ci-0123abcd-bcdfgh", "ci-owned"}
	var lastID int64
	for _, name := range notOwned {
		lastID = e.GitHub.AddRunner(fakegithub.RunnerSpec{Scope: fakegithub.Org("acme"), Name: name})
	}
	owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "ci"}}
	e.Create(owner)
	for _, name := range notOwned {
		pod := &corev1.Pod{ObjectMeta: labelled(name, "ci"), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "runner", Image: "idle"}}}}
		if name == "ci-owned" {
			pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("ConfigMap"))}
		}
		e.Create(pod)
	}
	// With the label that anyone can set, these pods would count towards the rig's check of maxRunners.
	e.AllowOverMaxRunners = true
	e.StartOperator()
	claim := fmt.Sprintf("podTemplateSpec: {metadata: {annotations: {%s: '%d'}}}", v1alpha1.AnnotationRunnerID, lastID)
	e.Apply(pool("ci", inAcme, withToken, claim))
	e.WaitForReady("ci", 1)
	e.DeletePool("ci")
	e.AssertNothingLeft(notOwned...)

	assertUntouched(e, "pods", notOwned...)
	if pods, runners := len(e.Pods("ci")), len(e.GitHub.Runners()); pods != len(notOwned) || runners != len(notOwned) {
		t.Errorf("%d of the others' pods and %d of their registrations are left", pods, runners)
	}
}

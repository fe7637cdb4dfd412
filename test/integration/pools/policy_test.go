package pools

import (
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// enforce has the API server refuse writes to a resource that break a rule, with a message that does not say why. It
// waits until the probe is refused.
func (e *env) enforce(resource, rule string, probe client.Object) {
	e.enforceSaying(resource, rule, "against the house rules", probe)
}

func (e *env) enforceSaying(resource, rule, message string, probe client.Object) {
	meta := metav1.ObjectMeta{Name: e.Namespace}
	e.Create(&admissionv1.ValidatingAdmissionPolicy{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: e.Namespace}},
			ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{
				Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
				Rule:       admissionv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"v1"}, Resources: []string{resource}},
			}}},
		},
		Validations: []admissionv1.Validation{{Expression: rule, Message: message}},
	}})
	e.Create(&admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: meta.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}})
	e.WaitFor("the policy to take effect", func() bool {
		err := e.Client.Create(e.T.Context(), probe.DeepCopyObject().(client.Object), client.DryRunAll)
		return err != nil && strings.Contains(err.Error(), message)
	})
}

func TestAPolicyAgainstAutoscalerHintsCostsNeitherThePodNorItsBusyLabel(t *testing.T) {
	t.Parallel()
	const hint = "object.metadata.?annotations[?'" + safeToEvict + "'].orValue('')"
	for name, tt := range map[string]struct{ rule, whileIdle string }{
		"any value is refused":  {hint + " == ''", ""},
		"only false is refused": {hint + " != 'false'", "true"},
	} {
		t.Run(name, func(t *testing.T) {
			e := start(t)
			e.enforce("pods", tt.rule, &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: "probe", Annotations: map[string]string{safeToEvict: "false"}},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "probe", Image: "probe"}}},
			})
			job := e.busyPool("ci")
			busy := e.waitForMark(job)
			same(e, "the busy pod's marks", [3]string{"true", "", ""}, marks(busy))
			e.assertBudgetHolds("ci", 1, busy)
			e.finish(job)
			e.WaitFor("the idle pod's marks", func() bool { return marks(e.podOfJob(job)) == [3]string{"", tt.whileIdle, ""} })
			e.assertNoWarning("ci")
		})
	}
}

func TestAPolicyThatRefusesTheDisruptionBudgetShowsInTheStatus(t *testing.T) {
	e := start(t)
	probe := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: "probe"}}
	e.enforce("poddisruptionbudgets", "has(object.spec.maxUnavailable)", probe)
	e.addPool("ci")
	degraded := e.WaitForCondition("ci", v1alpha1.ConditionDegraded, v1alpha1.ReasonNoDisruptionBudget)
	e.assertSays(degraded.Message, "house rules", "spec.disruptionBudget")
	e.PatchSpec("ci", "disruptionBudget: false")
	e.WaitForCondition("ci", v1alpha1.ConditionDegraded, "")
}

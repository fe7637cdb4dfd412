package scaling_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestAPoolWhoseSecretIsMissingAtARestartSaysSoAndRecovers(t *testing.T) {
	t.Parallel()
	for name, scaling := range map[string]string{"scale set": "{scaleSet: {}}", "queue": "{queue: {repositories: [website]}}"} {
		t.Run(name, func(t *testing.T) {
			e := rigtest.Start(t)
			e.Apply(rigtest.Manifest("ci", "{ephemeral: true, minRunners: 0, maxRunners: 1, reconciliationPeriod: 1s}", "scaling: "+scaling))
			e.WaitUntilAvailable("ci")
			e.Must(e.Operator.Stop())
			e.Delete(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: rig.TokenSecret}})
			e.Must(e.Operator.Start(t.Context()))
			e.WaitFor("the reason CredentialsMissing", func() bool {
				e.Must(e.Panics())
				return rig.Condition(e.Pool("ci"), v1alpha1.ConditionReady).Reason == string(v1alpha1.ReasonCredentialsMissing)
			})

			e.PutSecret(rig.TokenSecret, map[string]string{rig.TokenKey: e.Token})
			e.WaitForSuccess(e.QueueJobs(1, "ci")...)
		})
	}
}

package upgrade_test

import (
	"testing"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/controlplane"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestUnderTheFirstRevisionOfTheCRDAPoolWorksAndSaysWhatItLacks(t *testing.T) {
	old, err := controlplane.CRD()
	if err != nil {
		t.Fatal(err)
	}
	old = old.DeepCopy()
	delete(old.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties, "launch")
	e := rigtest.Start(t, rigtest.Options{OwnCluster: &controlplane.Options{CRD: old}})
	e.Apply(`{apiVersion: garo.tietoevry.com/v1alpha1, kind: GithubActionRunner, metadata: {name: ci},
  spec: {organization: acme, credentialsRef: {name: github}, maxRunners: 2}}`)
	rigtest.AssertMentions(t, e.WaitForCondition("ci", v1alpha1.ConditionDegraded, v1alpha1.ReasonCRDOutdated).Message, "spec.launch")
	e.WaitForSuccess(e.QueueJobs(1, "ci")...)
}

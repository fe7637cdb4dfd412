package quota_test

import (
	"testing"

	"github.com/runneroperator/runner-operator/internal/quota"
)

func TestEachMessageOfQuotaAdmissionIsClassified(t *testing.T) {
	for message, want := range map[string]quota.Refusal{
		"exceeded quota: team, requested: pods=1, used: pods=2, limited: pods=2": quota.Full,
		"failed quota: team: must specify requests.cpu for: runner":              quota.NoResources,
		"insufficient quota to match these scopes: [{PriorityClass In [high]}]":  quota.NotCovered,
		"insufficient quota to consume: requests.nvidia.com/gpu":                 quota.NotCovered,
		"status unknown for quota: team, resources: pods":                        quota.Other,
		`violates PodSecurity "restricted:latest"`:                               quota.None,
	} {
		if got := quota.Classify(`pods "quota-b9c9b02f-z2nnpk" is forbidden: ` + message); got != want {
			t.Errorf("%q is refusal %d, want %d", message, got, want)
		}
	}
}

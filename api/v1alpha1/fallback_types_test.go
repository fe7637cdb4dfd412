package v1alpha1

import (
	"encoding/json"
	"testing"
)

func TestAFallbackThatGoCannotReadDoesNotBreakItsPool(t *testing.T) {
	const stored = `{"fallback": {"affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 4294967296}]}}}, "maxRunners": 3}`
	var spec GithubActionRunnerSpec
	if err := json.Unmarshal([]byte(stored), &spec); err != nil || spec.MaxRunners != 3 || spec.Fallback.DecodeError == "" {
		t.Errorf("got %+v, %v", spec, err)
	}
}

func TestAnEmptyFieldOfAFallbackSurvivesAnUpdate(t *testing.T) {
	const stored = `{"nodeSelector":{},"tolerations":[],"affinity":{}}`
	var fallback Fallback
	if err := json.Unmarshal([]byte(stored), &fallback); err != nil {
		t.Fatal(err)
	}
	if written, err := json.Marshal(fallback.DeepCopy()); string(written) != stored {
		t.Errorf("got %s, %v", written, err)
	}
}

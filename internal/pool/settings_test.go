package pool_test

import (
	"strings"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/pool"
)

func parse(spec v1alpha1.GithubActionRunnerSpec) (pool.Settings, error) {
	return pool.ParseSettings(&v1alpha1.GithubActionRunner{Spec: spec})
}

func TestOnlyAPoolWithNoSourceKeepsASpareByDefault(t *testing.T) {
	plain, _ := parse(v1alpha1.GithubActionRunnerSpec{MaxRunners: 5})
	if want := (pool.Size{Min: 1, Idle: 1, Max: 5}); plain.Size != want {
		t.Errorf("with no source the size is %+v, want %+v", plain.Size, want)
	}
	queued, _ := parse(v1alpha1.GithubActionRunnerSpec{MaxRunners: 5, Scaling: &v1alpha1.Scaling{Queue: &v1alpha1.Queue{}}})
	if want := (pool.Size{Min: 1, Max: 5}); queued.Size != want {
		t.Errorf("with a source the size is %+v, want %+v", queued.Size, want)
	}
}

func TestEveryErrorInAStoredPoolIsNamedAtOnce(t *testing.T) {
	settings, err := parse(v1alpha1.GithubActionRunnerSpec{MinRunners: new(3), MaxRunners: 2, MinTTL: "1d", DrainTimeout: "soon"})
	for _, field := range []string{"spec.minRunners", "spec.minTtl", "spec.drainTimeout"} {
		if err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("the error does not name %s: %v", field, err)
		}
	}
	if settings.DrainTimeout != time.Hour {
		t.Errorf("a pool with a bad drainTimeout would be cleaned up after %s, want the default", settings.DrainTimeout)
	}
}

func TestAPeriodOfZeroDoesNotHammerGitHub(t *testing.T) {
	if settings, _ := parse(v1alpha1.GithubActionRunnerSpec{MaxRunners: 1, ReconciliationPeriod: "0s"}); settings.Period != pool.ShortestPeriod {
		t.Errorf("the period is %s, want %s", settings.Period, pool.ShortestPeriod)
	}
}

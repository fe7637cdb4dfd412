package pool_test

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

var fullQuota = runner.Result{Problem: problem.New(v1alpha1.ReasonQuotaExceeded, "exceeded quota: pods, requested: pods=1, used: pods=2, limited: pods=2")}

func withTwoOutdated(t *testing.T) *fixture {
	f := newPool(t, pool.Size{Min: 2, Max: 5})
	f.addRunner("a", jit, outdated)
	f.addRunner("b", jit, outdated)
	return f
}

func TestAFullQuotaCostsARolloutOneRunnerAndNoMore(t *testing.T) {
	f := withTwoOutdated(t)
	f.answer(f.expect(0, "create"), fullQuota)
	f.answer(f.expect(0, "deregister a"), removed)
	f.answer(f.expect(0, "delete a"), runner.Result{Gone: true})
	f.deletePod("a")
	delete(f.runners, "a")
	for range 5 {
		f.answer(f.expect(time.Minute, "create"), fullQuota)
	}
}

func TestARunnerMakesWayWhenTheQuotaHasNoRoomForTheTrialsSecret(t *testing.T) {
	f := withTwoOutdated(t)
	f.made(f.expect(0, "create"), runner.Gated)
	f.answer(f.expect(0, "register"), fullQuota)
	f.expect(0, "deregister a")
}

func TestASpecThatAQuotaWouldNeverAdmitCostsNoRunner(t *testing.T) {
	f := withTwoOutdated(t)
	unfit := problem.New(v1alpha1.ReasonQuotaExceeded, "failed quota: compute: must specify limits.cpu for: runner")
	for range 3 {
		f.answer(f.expect(time.Minute, "create"), runner.Result{Problem: unfit})
	}
}

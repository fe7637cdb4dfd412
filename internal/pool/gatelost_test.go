package pool_test

import (
	"testing"

	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// An earlier operator may have stored its config, and nothing then keeps the runner from starting.
func TestAPodThatLostItsGateIsDeregisteredBeforeItIsDeleted(t *testing.T) {
	f := newPool(t, pool.Size{Max: 1})
	f.Settings.Suspend = true
	f.addPod("a", jit, func(p *runner.Pod) { p.Phase, p.RunnerID, p.GateLost = runner.Gated, 0, true })
	f.answer(f.expect(0, "deregister a"), notFound)
	f.expect(0, "delete a")
}

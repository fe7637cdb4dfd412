package pool_test

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/runner"
)

func TestAPoolWhoseJobsAreTooShortToBeSeenIsNotSlowToStart(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	for _, name := range []string{"a", "b", "c", "d"} {
		f.addPod(name, jit, func(p *runner.Pod) { p.Phase, p.Scheduled = runner.Pending, f.now })
		f.after(0)
		f.after(10 * time.Second)
		f.wantLimit("")
		f.edit(name, func(p *runner.Pod) { p.Phase = runner.Ended })
		f.after(time.Second)
		f.after(5 * time.Second)
		f.deletePod(name)
	}
}

func TestASlowCreateIsNotBlamedOnTheScheduler(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 1})
	create := f.expect(0, "create")
	f.after(7 * time.Second)
	f.made(create, runner.Pending)
	f.after(2 * time.Second)
	f.wantLimit("")
	f.after(7 * time.Second)
	f.wantLimit(v1alpha1.ReasonUnschedulable)
}

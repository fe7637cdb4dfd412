package pool_test

import (
	"slices"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/volumes"
)

func TestAPodThatFailsToStartOnAVolumeIsFollowedByOneWithNone(t *testing.T) {
	f := newPool(t, pool.Size{Min: 1, Max: 3})
	f.addPod("a", mounting, func(p *runner.Pod) {
		p.Phase, p.Cache.Used = runner.Blocked, false
		p.Problem = problem.New(v1alpha1.ReasonInvalidSpec, "failed to create subPath directory")
	})
	f.cache(claimOf("a", f.now))
	actions := slices.Concat(f.after(0), f.after(time.Minute))
	i := slices.IndexFunc(actions, func(a runner.Action) bool { return a.Type == runner.Create })
	if i < 0 || actions[i].Lease.Kind != volumes.Empty {
		t.Errorf("the pool does %+v", actions)
	}
}

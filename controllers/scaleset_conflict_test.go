package controllers

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
)

// Two workers can each observe a pool before either has acted, which no test of the whole operator can arrange.
func TestTwoIdlePoolsDeletedTogetherDoNotLeaveTheScaleSetToEachOther(t *testing.T) {
	r := &Reconciler{pools: &poolRegistry{byKey: map[client.ObjectKey]*poolState{}}}
	var pools []v1alpha1.GithubActionRunner
	for _, name := range []string{"a", "b"} {
		gar := v1alpha1.GithubActionRunner{
			ObjectMeta: metav1.ObjectMeta{Name: name, DeletionTimestamp: new(metav1.Now()), Finalizers: []string{v1alpha1.PoolFinalizer}},
			Spec:       v1alpha1.GithubActionRunnerSpec{Scaling: &v1alpha1.Scaling{ScaleSet: &v1alpha1.ScaleSet{Name: "ci"}}},
		}
		p := &poolState{key: client.ObjectKeyFromObject(&gar)}
		p.priority.Store(int32(serving))
		r.pools.byKey[p.key], pools = p, append(pools, gar)
	}
	observe := func(i int) (*poolState, *observation) {
		p, seen := r.pools.get(client.ObjectKeyFromObject(&pools[i])), &observation{gar: &pools[i], now: time.Now(), client: &github.Client{}}
		seen.DeletedAt = seen.now
		seen.scaleSetConflict = r.resolveConflict(p, seen, pools)
		return p, seen
	}

	for i := range pools {
		p, seen := observe(i)
		if done, _ := p.deleteScaleSet(seen); done {
			t.Errorf("pool %s leaves the scale set to a pool that does not know of its deletion", p.key.Name)
		}
	}
	for _, p := range r.pools.all() {
		p.priority.Store(int32(ineligible))
	}
	for i := range pools {
		if p, seen := observe(i); seen.scaleSetConflict.winner != nil || seen.scaleSetConflict.pending {
			t.Errorf("pool %s does not go on to delete the scale set: %+v", p.key.Name, seen.scaleSetConflict)
		}
	}
}

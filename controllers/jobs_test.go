package controllers

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
)

// lastWord is a source that has heard of a job since the last reconcile. Like a queue, it forgets running jobs as it closes.
type lastWord demand.Demand

func (w *lastWord) Read() demand.Demand { return demand.Demand{Jobs: maps.Clone(w.Jobs)} }

func (*lastWord) SetCapacity(int) {}

func (w *lastWord) Close() <-chan struct{} {
	maps.DeleteFunc(w.Jobs, func(_ string, job demand.Job) bool { return job.FinishedAt.IsZero() })
	released := make(chan struct{})
	close(released)
	return released
}

func TestAPoolThatGoesRecordsWhatItsSourceSaidLast(t *testing.T) {
	started := demand.Job{ID: "7", StartedAt: time.Now()}
	ended := demand.Job{ID: "7", StartedAt: time.Now(), FinishedAt: time.Now(), Succeeded: true, Conclusion: "success"}
	for name, job := range map[string]demand.Job{"its first job has ended": ended, "the end of a job will reach no source": started} {
		pools := &poolRegistry{
			clock: clock.RealClock{}, byKey: map[client.ObjectKey]*poolState{},
			queue: workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]()),
		}
		p := pools.add(&v1alpha1.GithubActionRunner{ObjectMeta: metav1.ObjectMeta{Name: "ci", UID: "uid"}}, nil)
		var log strings.Builder
		p.log = funcr.New(func(_, line string) { log.WriteString(line) }, funcr.Options{})
		p.source.open = &lastWord{Jobs: map[string]demand.Job{p.names.Prefix() + "bcdfgh": job}}

		pools.remove(p.key)
		pools.running.Wait()
		pools.queue.ShutDown()
		if got := strings.Count(log.String(), "Job finished"); got != 1 {
			t.Errorf("%s: %d records, want 1", name, got)
		}
	}
}

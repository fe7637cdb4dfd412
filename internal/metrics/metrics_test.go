package metrics

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"

	"github.com/runneroperator/runner-operator/internal/pool"
)

func TestAJobWhoseWaitIsUnknownCountsAsStartedAndNotAsAWait(t *testing.T) {
	m, key := New(), types.NamespacedName{Namespace: "ci", Name: "web"}
	m.Record(key, pool.Event{Type: pool.JobStarted})
	m.Record(key, pool.Event{Type: pool.JobStarted, Took: time.Minute, Timed: true})

	registry := prometheus.NewRegistry()
	registry.MustRegister(m)
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	var started float64
	var waits uint64
	for _, family := range families {
		switch family.GetName() {
		case prefix + "jobs_started_total":
			started = family.GetMetric()[0].GetCounter().GetValue()
		case prefix + "job_wait_seconds":
			waits = family.GetMetric()[0].GetHistogram().GetSampleCount()
		}
	}
	if started != 2 || waits != 1 {
		t.Errorf("%v starts and %d waits, want 2 and 1", started, waits)
	}
}

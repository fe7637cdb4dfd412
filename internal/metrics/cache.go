package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"

	"github.com/runneroperator/runner-operator/internal/volumes"
)

var (
	cacheVolumes  = gauge("cache_volumes", "Cache volumes, by state.", "state")
	cacheStarts   = gauge("cache_starts_total", "Runners that came online, by the cache volume that they had.", "volume")
	cacheDiscards = gauge("cache_discards_total", "Cache volumes that were deleted, by cause.", "cause")
)

// collectCache emits nothing for a pool that has no cache.
func collectCache(key types.NamespacedName, sum *volumes.Summary, out chan<- prometheus.Metric) {
	if sum == nil {
		return
	}
	emit := func(desc *prometheus.Desc, kind prometheus.ValueType, value int, label string) {
		out <- prometheus.MustNewConstMetric(desc, kind, float64(value), key.Namespace, key.Name, label)
	}
	for state, count := range map[string]int{"in_use": sum.InUse, "free": sum.Free, "deleting": sum.Deleting} {
		emit(cacheVolumes, prometheus.GaugeValue, count, state)
	}
	for _, start := range volumes.Starts {
		emit(cacheStarts, prometheus.CounterValue, sum.Starts[start], string(start))
	}
	for _, cause := range volumes.Causes {
		emit(cacheDiscards, prometheus.CounterValue, sum.Discarded[cause], string(cause))
	}
}

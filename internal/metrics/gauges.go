package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// PoolState is a pool as of its latest reconcile. Gauges are made from it when they are scraped.
type PoolState struct {
	Summary pool.Summary
	// Limited is why jobs may wait, or empty.
	Limited v1alpha1.Reason
	// CanaryFailed is why the current spec has brought no runner online, or empty.
	CanaryFailed v1alpha1.Reason
	RateLimit    github.RateLimit
	// Source is asked at each scrape, since a poll that changes nothing causes no reconcile. It may be nil.
	Source demand.Source
}

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(prefix+name, help, poolLabels(labels...), nil)
}

var (
	runners       = gauge("runners", "Runner pods that count against maxRunners, by state.", "state")
	desired       = gauge("desired_runners", "Runners that the pool should have.")
	desiredSpares = gauge("desired_spare_runners", "Spare runners that scaling.idleWindow asks for.")
	maxRunners    = gauge("max_runners", "The maxRunners in force.")
	queued        = gauge("queued_jobs", "Jobs that wait for the pool.")
	limited       = gauge("scaling_limited", "1 for the reason why jobs may wait. Absent while there is none.", "reason")
	canaryFailed  = gauge("canary_failed", "1 for the reason why the new spec brings no runner online. Absent while there is none.", "reason")
	demandAge     = gauge("demand_age_seconds", "Time since the pool's source of demand last answered.")
	rateLimit     = gauge("github_rate_limit", "Hourly request limit of the pool's credential.")
	rateRemaining = gauge("github_rate_remaining", "Requests that the pool's credential has left this hour.")

	onFallback      = gauge("fallback_active", "1 while new pods get the fallback placement.")
	fallbackRunners = gauge("fallback_runners", "Runner pods that have the fallback placement.")
	yielding        = gauge("yielding", "1 while the scale set asks for fewer jobs, because the pool cannot grow.")
	capacity        = gauge("advertised_capacity", "Jobs at once that the scale set asks GitHub for.")

	gauges = []*prometheus.Desc{runners, desired, maxRunners, queued, limited, canaryFailed, demandAge, rateLimit, rateRemaining, cacheVolumes, cacheStarts, cacheDiscards,
		onFallback, fallbackRunners, yielding, capacity, desiredSpares}
)

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func (s PoolState) collect(key types.NamespacedName, out chan<- prometheus.Metric) {
	emit := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, append([]string{key.Namespace, key.Name}, labels...)...)
	}
	for _, state := range runner.States {
		emit(runners, float64(s.Summary.States[state]), string(state))
	}
	emit(desired, float64(s.Summary.Desired))
	emit(maxRunners, float64(s.Summary.Size.Max))
	collectCache(key, s.Summary.Cache, out)
	if s.Limited != "" {
		emit(limited, 1, string(s.Limited))
	}
	if s.CanaryFailed != "" {
		emit(canaryFailed, 1, string(s.CanaryFailed))
	}
	if fallback := s.Summary.Fallback; fallback.Placement != "" {
		emit(onFallback, oneIf(fallback.Notice != nil))
		emit(fallbackRunners, float64(fallback.Pods))
	}
	if yield := s.Summary.Yield; yield.Capacity != nil {
		emit(yielding, oneIf(yield.Notice != nil))
		emit(capacity, float64(*yield.Capacity))
	}
	if spares := s.Summary.Spares; spares != nil {
		emit(desiredSpares, float64(spares.Desired))
	}
	if s.RateLimit.Known {
		emit(rateLimit, float64(s.RateLimit.Limit))
		emit(rateRemaining, float64(s.RateLimit.Remaining))
	}
	if s.Source != nil {
		emit(queued, float64(s.Summary.Queued))
		if at := s.Source.Read().At; !at.IsZero() {
			emit(demandAge, time.Since(at).Seconds())
		}
	}
}

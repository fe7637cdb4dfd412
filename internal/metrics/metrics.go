// Package metrics publishes the operator's Prometheus metrics. Labels are bounded, and a pool's series end with it.
package metrics

import (
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/version"
)

const prefix = "runner_operator_"

// The namespace is not called "namespace", which Prometheus gives to the operator's own.
func poolLabels(more ...string) []string { return append([]string{"pool_namespace", "pool"}, more...) }

// buildInfo lets a query tell the operator's process and leader metrics from those of other programs.
var buildInfo = prometheus.NewDesc(prefix+"build_info", "1 on every replica, leader or not.", []string{"version"}, nil)

// Metrics is the operator's collector.
type Metrics struct {
	// Unserved is asked at each scrape about the jobs that fit no pool. It may be nil, and must be set before the first.
	Unserved func() (jobs int, longestWait time.Duration)

	jobWait, jobDuration, podStart *prometheus.HistogramVec
	waitStage                      *prometheus.HistogramVec
	failedStarts, lostJobs         *prometheus.CounterVec
	jobsStarted, requests          *prometheus.CounterVec
	jobLabels                      JobLabels
	clock                          clock.PassiveClock

	mu    sync.Mutex
	usage map[types.NamespacedName]*poolUsage
	pools map[types.NamespacedName]PoolState
}

// New returns a collector that is not yet registered.
func New() *Metrics {
	histogram := func(name, help string, buckets ...float64) *prometheus.HistogramVec {
		return prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: prefix + name, Help: help, Buckets: buckets}, poolLabels())
	}
	counter := func(name, help string, labels []string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, labels)
	}
	return &Metrics{
		jobWait: histogram("job_wait_seconds", "Time from a job's queueing to its start, where the source of demand gives both.",
			1, 2, 5, 10, 30, 60, 120, 300, 900, 3600),
		jobDuration: histogram("job_duration_seconds", "Time from a job's start to its end, where the source of demand gives both.",
			10, 30, 60, 120, 300, 600, 1200, 1800, 3600, 10800),
		podStart: histogram("pod_start_seconds", "Time from a pod's creation until its runner is seen online.",
			1, 2, 5, 10, 20, 30, 60, 120, 300, 600),
		waitStage: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: prefix + "job_wait_stage_seconds", Help: "A job's wait, split by how far its pod had come.", Buckets: []float64{1, 5, 15, 60, 300, 900},
		}, poolLabels("stage")),
		jobsStarted:  counter("jobs_started_total", "Jobs that a runner has taken, whether or not their wait is known.", poolLabels()),
		failedStarts: counter("failed_starts_total", "Pods whose runner did not come online.", poolLabels("reason")),
		lostJobs:     counter("lost_jobs_total", "Jobs whose runner died under them.", poolLabels("cause")),
		requests: counter("github_requests_total", "Requests to GitHub. Code 0 means that no answer came.",
			[]string{"operation", "code"}),
		clock: clock.RealClock{},
		usage: map[types.NamespacedName]*poolUsage{},
		pools: map[types.NamespacedName]PoolState{},
	}
}

// Request counts a request to GitHub. The host is no label, because tenants choose it.
func (m *Metrics) Request(_, operation string, status int) {
	m.requests.WithLabelValues(operation, strconv.Itoa(status)).Inc()
}

// Record records something that happened in a pool.
func (m *Metrics) Record(key types.NamespacedName, event pool.Event) {
	seconds := max(0, event.Took.Seconds())
	switch event.Type {
	case pool.CameOnline:
		m.podStart.WithLabelValues(key.Namespace, key.Name).Observe(seconds)
	case pool.JobStarted:
		m.jobsStarted.WithLabelValues(key.Namespace, key.Name).Inc()
		if event.Timed {
			m.jobWait.WithLabelValues(key.Namespace, key.Name).Observe(seconds)
		}
	case pool.JobFinished:
		m.jobDuration.WithLabelValues(key.Namespace, key.Name).Observe(seconds)
	case pool.StartFailed:
		m.failedStarts.WithLabelValues(key.Namespace, key.Name, string(event.Problem.Reason)).Inc()
	case pool.JobLost:
		m.lostJobs.WithLabelValues(key.Namespace, key.Name, string(event.Cause)).Inc()
	}
}

// Set records the state of a pool.
func (m *Metrics) Set(key types.NamespacedName, state PoolState) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// A series that first appears at 1 shows no increase, so the first lost job would raise no alert.
	before, known := m.pools[key]
	if !known {
		m.beginRunnerSeries(key)
	}
	if before.Source == nil && state.Source != nil {
		m.jobsStarted.WithLabelValues(key.Namespace, key.Name)
		m.jobWait.WithLabelValues(key.Namespace, key.Name)
		m.jobDuration.WithLabelValues(key.Namespace, key.Name)
		for _, stage := range jobs.Stages {
			m.waitStage.WithLabelValues(key.Namespace, key.Name, string(stage))
		}
	}
	m.usageOf(key).setRunners(state.Summary.States, m.clock.Now())
	m.pools[key] = state
}

// startFailures are the reasons for which a start fails.
var startFailures = []v1alpha1.Reason{
	v1alpha1.ReasonImagePullFailed, v1alpha1.ReasonConfigMissing, v1alpha1.ReasonStartsFailing,
	v1alpha1.ReasonRunnerNameMismatch, v1alpha1.ReasonRunnerVersionRefused,
	v1alpha1.ReasonLibraryMissing, v1alpha1.ReasonFolderNotWritable,
}

func (m *Metrics) beginRunnerSeries(key types.NamespacedName) {
	m.podStart.WithLabelValues(key.Namespace, key.Name)
	for _, reason := range startFailures {
		m.failedStarts.WithLabelValues(key.Namespace, key.Name, string(reason))
	}
	for _, cause := range runner.Causes {
		m.lostJobs.WithLabelValues(key.Namespace, key.Name, string(cause))
	}
}

// Forget ends every series of a pool.
func (m *Metrics) Forget(key types.NamespacedName) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.pools, key)
	delete(m.usage, key)
	for _, vec := range m.perPool() {
		vec.DeletePartialMatch(prometheus.Labels{"pool_namespace": key.Namespace, "pool": key.Name})
	}
}

func (m *Metrics) perPool() []*prometheus.MetricVec {
	return []*prometheus.MetricVec{
		m.jobWait.MetricVec, m.jobDuration.MetricVec, m.podStart.MetricVec, m.failedStarts.MetricVec, m.lostJobs.MetricVec,
		m.jobsStarted.MetricVec, m.waitStage.MetricVec,
	}
}

// Describe implements prometheus.Collector.
func (m *Metrics) Describe(out chan<- *prometheus.Desc) {
	for _, vec := range m.perPool() {
		vec.Describe(out)
	}
	m.requests.Describe(out)
	out <- buildInfo
	out <- unservedJobs
	out <- unservedWait
	for _, desc := range slices.Concat(gauges, jobCounters) {
		out <- desc
	}
}

// Collect implements prometheus.Collector.
func (m *Metrics) Collect(out chan<- prometheus.Metric) {
	for _, vec := range m.perPool() {
		vec.Collect(out)
	}
	m.requests.Collect(out)
	out <- prometheus.MustNewConstMetric(buildInfo, prometheus.GaugeValue, 1, version.Version)
	m.collectUnserved(out)

	m.mu.Lock()
	pools, usage := maps.Clone(m.pools), m.usageMetrics()
	m.mu.Unlock()
	for _, metric := range usage {
		out <- metric
	}
	for key, state := range pools {
		state.collect(key, out)
	}
}

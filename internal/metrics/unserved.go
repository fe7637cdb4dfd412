package metrics

import "github.com/prometheus/client_golang/prometheus"

// These belong to no pool, since no pool fits the jobs.
var (
	unservedJobs = prometheus.NewDesc(prefix+"unserved_jobs", "Queued jobs that ask for self-hosted runners, and fit no queue pool.", nil, nil)
	unservedWait = prometheus.NewDesc(prefix+"unserved_job_wait_seconds", "The longest that one of those jobs has waited.", nil, nil)
)

func (m *Metrics) collectUnserved(out chan<- prometheus.Metric) {
	if m.Unserved != nil {
		jobs, longestWait := m.Unserved()
		out <- prometheus.MustNewConstMetric(unservedJobs, prometheus.GaugeValue, float64(jobs))
		out <- prometheus.MustNewConstMetric(unservedWait, prometheus.GaugeValue, longestWait.Seconds())
	}
}

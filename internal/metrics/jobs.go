package metrics

import (
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"

	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// originTTL is how long a repository or workflow must have had no job before a new one may take its place.
const originTTL = 24 * time.Hour

var (
	jobsFinished = prometheus.NewDesc(prefix+"jobs_finished_total",
		"Jobs that have ended.", poolLabels("repository", "workflow", "result"), nil)
	runnerSeconds = prometheus.NewDesc(prefix+"runner_seconds_total",
		"Time that runners spent on jobs, by the job's result, or idle or starting.", poolLabels("repository", "workflow", "result"), nil)
	cpuSeconds = prometheus.NewDesc(prefix+"job_requested_cpu_core_seconds_total",
		"The CPU that the pods of finished jobs requested, times the jobs' durations.", poolLabels("repository", "workflow"), nil)
	memorySeconds = prometheus.NewDesc(prefix+"job_requested_memory_byte_seconds_total",
		"The memory that the pods of finished jobs requested, times the jobs' durations.", poolLabels("repository", "workflow"), nil)

	jobCounters = []*prometheus.Desc{jobsFinished, runnerSeconds, cpuSeconds, memorySeconds}
	// withoutJob are the states whose time counts beside that of jobs.
	withoutJob = [...]runner.State{runner.Idle, runner.Starting}
)

// poolUsage holds the counters of one pool's jobs.
type poolUsage struct {
	origins map[origin]*originUsage
	// runners counts those in each state of withoutJob since accruedAt.
	runners   [len(withoutJob)]int
	accruedAt time.Time
}

type originUsage struct {
	counters map[series]*counter
	usedAt   time.Time
}

type series struct {
	desc *prometheus.Desc
	// result is empty for a metric without that label.
	result string
}

// counter shows 0 in its first scrape, because a series that first appears at 1 shows no increase.
type counter struct {
	value   float64
	scraped bool
}

func newPoolUsage() *poolUsage {
	none := &originUsage{counters: map[series]*counter{{cpuSeconds, ""}: {scraped: true}, {memorySeconds, ""}: {scraped: true}}}
	for _, result := range jobs.Results {
		none.counters[series{jobsFinished, resultLabel(result)}] = &counter{scraped: true}
		none.counters[series{runnerSeconds, resultLabel(result)}] = &counter{scraped: true}
	}
	for _, state := range withoutJob {
		none.counters[series{runnerSeconds, string(state)}] = &counter{scraped: true}
	}
	return &poolUsage{origins: map[origin]*originUsage{{}: none}}
}

func resultLabel(result jobs.Result) string { return strings.ToLower(string(result)) }

func (o *originUsage) add(s series, value float64) {
	if o.counters[s] == nil {
		o.counters[s] = &counter{}
	}
	o.counters[s].value += max(0, value)
}

// SetJobLabels turns the optional labels on. It must be called before the first job is recorded.
func (m *Metrics) SetJobLabels(labels JobLabels) { m.jobLabels = labels }

// RecordJobs counts the jobs that have started or finished in a pool.
func (m *Metrics) RecordJobs(key types.NamespacedName, changes jobs.Changes) {
	for i := range changes.Started {
		if stages, known := changes.Started[i].Wait(); known {
			for stage, took := range stages {
				m.waitStage.WithLabelValues(key.Namespace, key.Name, string(jobs.Stages[stage])).Observe(took.Seconds())
			}
		}
	}
	if len(changes.Finished) == 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := range changes.Finished {
		r := &changes.Finished[i]
		seconds, usage := r.Duration().Seconds(), m.usageOf(key).of(m.jobLabels, r, m.clock.Now())
		usage.add(series{jobsFinished, resultLabel(r.Result)}, 1)
		usage.add(series{runnerSeconds, resultLabel(r.Result)}, seconds)
		usage.add(series{cpuSeconds, ""}, r.Totals().CPUCoreSeconds)
		usage.add(series{memorySeconds, ""}, seconds*float64(r.MemoryBytes))
	}
}

// usageOf needs m.mu.
func (m *Metrics) usageOf(key types.NamespacedName) *poolUsage {
	if m.usage[key] == nil {
		m.usage[key] = newPoolUsage()
	}
	return m.usage[key]
}

// of returns the counters for a job. The limit is each pool's own, so that one tenant cannot use up another's.
func (u *poolUsage) of(labels JobLabels, r *jobs.Record, now time.Time) *originUsage {
	o := labels.originOf(r.Repository, r.Workflow)
	if u.origins[o] == nil && !u.makeRoom(labels, now) {
		o = labels.other()
	}
	if u.origins[o] == nil {
		u.origins[o] = &originUsage{counters: map[series]*counter{}}
	}
	u.origins[o].usedAt = now
	return u.origins[o]
}

func (u *poolUsage) makeRoom(labels JobLabels, now time.Time) bool {
	named, other := 0, labels.other()
	for o, usage := range u.origins {
		switch {
		case o == origin{}, o == other:
		case now.Sub(usage.usedAt) > originTTL:
			delete(u.origins, o)
		default:
			named++
		}
	}
	return named < labels.Limit
}

// accrue adds the time that runners have spent without a job.
func (u *poolUsage) accrue(now time.Time) {
	for i, state := range withoutJob {
		u.origins[origin{}].add(series{runnerSeconds, string(state)}, float64(u.runners[i])*now.Sub(u.accruedAt).Seconds())
	}
	u.accruedAt = now
}

func (u *poolUsage) setRunners(states map[runner.State]int, now time.Time) {
	u.accrue(now)
	for i, state := range withoutJob {
		u.runners[i] = states[state]
	}
}

// usageMetrics needs m.mu.
func (m *Metrics) usageMetrics() (all []prometheus.Metric) {
	for key, pool := range m.usage {
		pool.accrue(m.clock.Now())
		for o, usage := range pool.origins {
			for s, c := range usage.counters {
				labels, value := []string{key.Namespace, key.Name, o.repository, o.workflow}, c.value
				if s.result != "" {
					labels = append(labels, s.result)
				}
				if !c.scraped {
					value, c.scraped = 0, true
				}
				all = append(all, prometheus.MustNewConstMetric(s.desc, prometheus.CounterValue, value, labels...))
			}
		}
	}
	return all
}

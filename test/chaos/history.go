package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"
)

// violation is a kind of broken promise, and a column of the table.
type violation string

const (
	killedJob      violation = "job killed by the operator"
	overMaxRunners violation = "pod over maxRunners"
	orphan         violation = "orphan"
	stuck          violation = "stuck"
	slowRecovery   violation = "slow recovery"
	wrongRecord    violation = "missing or repeated record"
	wrongRerun     violation = "wrong or missing rerun"
	crash          violation = "crash"
)

// finding is one broken promise.
type finding struct {
	violation violation
	at        time.Time
	// subject is the name of the pod or pool, by which the operator's log is searched.
	subject string
	text    string
}

// faultPeriod is the time in which one fault is active.
type faultPeriod struct {
	fault string
	// pool is empty for a fault that touches all.
	pool string
	// ended is zero while it is active.
	ended time.Time
	// hits counts the requests or objects that it hit.
	hits int
}

// restoredPool is a pool that came back under a new UID.
type restoredPool struct{ name, oldPrefix string }

// history is all that has happened in a run.
type history struct {
	faultPeriods  []faultPeriod
	disruptions   []disruption
	delays        []deletionDelay
	resumptions   []resumption
	restored      []restoredPool
	leaderLosses  []leaderLoss
	poolEnds      []poolEnd
	interventions []intervention
	// failedJobs were made to fail by themselves, and owed holds the runners whose rerun a status has owed.
	failedJobs []int64
	owed       []string
	recoveries []recovery
	findings   []finding
}

// recorder keeps the history, and prints the fault log.
type recorder struct {
	began time.Time
	out   io.Writer

	mu      sync.Mutex
	history history
}

func newRecorder(out io.Writer) *recorder { return &recorder{began: time.Now(), out: out} }

// logf prints a line with the time of day, which the operator's log has too.
func (r *recorder) logf(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	fmt.Fprintf(r.out, "%s  %s\n", timeOfDay(time.Now()), fmt.Sprintf(format, args...))
}

func timeOfDay(t time.Time) string { return t.UTC().Format("15:04:05.0") }

func (r *recorder) record(change func(*history)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.history)
}

func (r *recorder) read() history {
	r.mu.Lock()
	defer r.mu.Unlock()
	copied := r.history
	copied.faultPeriods = slices.Clone(copied.faultPeriods) // The rest are only appended to.
	return copied
}

func (r *recorder) found(f finding) {
	if f.at.IsZero() {
		f.at = time.Now()
	}
	r.record(func(h *history) { h.findings = append(h.findings, f) })
	headline, _, _ := strings.Cut(f.text, "\n")
	r.logf("BROKEN, %s: %s", f.violation, headline)
}

// recordDisruption takes a disruption without a time to be happening at this moment.
func (r *recorder) recordDisruption(d disruption) {
	if d.at.IsZero() {
		d.at = time.Now()
	}
	r.record(func(h *history) { h.disruptions = append(h.disruptions, d) })
}

// recordDelay records that a pod, or every pod for an empty name, could not be deleted from a time until this moment.
func (r *recorder) recordDelay(pod string, from time.Time) {
	r.record(func(h *history) { h.delays = append(h.delays, deletionDelay{pod, from, time.Now()}) })
}

// begin records that a fault is active, until end is called.
func (r *recorder) begin(fault, pool string) (end func(hits int)) {
	var index int
	r.record(func(h *history) {
		index, h.faultPeriods = len(h.faultPeriods), append(h.faultPeriods, faultPeriod{fault: fault, pool: pool})
	})
	if pool != "" {
		fault += ", in " + pool
	}
	r.logf("+ %s", fault)
	return func(hits int) {
		r.record(func(h *history) { h.faultPeriods[index].ended, h.faultPeriods[index].hits = time.Now(), hits })
		r.logf("- %s (hits: %d)", fault, hits)
	}
}

// lastFault returns the latest fault to have touched a pool, and false if one is still active or none has.
func (h history) lastFault(pool string) (last faultPeriod, over bool) {
	for _, e := range h.faultPeriods {
		switch {
		case e.pool != "" && e.pool != pool:
		case e.ended.IsZero():
			return e, false
		case e.ended.After(last.ended):
			last = e
		}
	}
	return last, !last.ended.IsZero()
}

// Package replay plays a trace of jobs through packages pool and runner on a virtual clock, and measures how long the
// jobs wait and how long runners idle. docs/performance.md describes the method.
package replay

import (
	"cmp"
	"slices"
	"time"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
)

// Job is one row of a trace.
type Job struct {
	// Queued is the time since the trace's origin.
	Queued, Duration time.Duration
}

// Trace holds at least one job, in the order of arrival.
type Trace []Job

// sort orders jobs that arrive together by their duration, so that the order of a file's rows changes no figure.
func (t Trace) sort() {
	slices.SortFunc(t, func(a, b Job) int {
		return cmp.Or(cmp.Compare(a.Queued, b.Queued), cmp.Compare(a.Duration, b.Duration))
	})
}

// Span is the time from the first arrival to the last.
func (t Trace) Span() time.Duration { return t[len(t)-1].Queued - t[0].Queued }

// BusiestHour returns the 60 minutes with the most arrivals, with the first at zero. Jobs that would outlast those
// minutes are cut short.
func (t Trace) BusiestHour() Trace {
	var busiest Trace
	for first, end := 0, 0; first < len(t); first++ {
		for end < len(t) && t[end].Queued-t[first].Queued < time.Hour {
			end++
		}
		if end-first > len(busiest) {
			busiest = t[first:end]
		}
	}
	hour := make(Trace, len(busiest))
	for i, job := range busiest {
		queued := job.Queued - busiest[0].Queued
		hour[i] = Job{Queued: queued, Duration: min(job.Duration, time.Hour-queued)}
	}
	return hour
}

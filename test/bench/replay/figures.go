package replay

import (
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/internal/times"
)

// Served is when a job was queued, began and ended.
type Served struct{ Queued, Started, Ended time.Time }

// Life is when a pod was created, came online and was gone. A time is zero if that has not happened.
type Life struct{ Created, Online, Gone time.Time }

// Figures are what came of a trace.
type Figures struct {
	MeanWait, P90Wait time.Duration
	// Idle is all the time for which pods exist without a job, over the time with one. It counts from the first
	// arrival to the end of the last job. Starting is the part of it before their runners are online.
	Idle, Starting float64
}

// Measure works out the figures, in the same way for a virtual pool and a real one.
func Measure(jobs []Served, pods []Life) Figures {
	from, until := jobs[0].Queued, jobs[0].Ended
	var waits []time.Duration
	var waited, busy float64
	for _, job := range jobs {
		waits = append(waits, job.Started.Sub(job.Queued))
		waited += job.Started.Sub(job.Queued).Seconds()
		busy += job.Ended.Sub(job.Started).Seconds()
		from = times.Earlier(from, job.Queued)
		until = times.Later(until, job.Ended)
	}
	// elapsed gives the seconds of the measured period that had passed at a time.
	elapsed := func(t time.Time) float64 {
		if t.IsZero() || t.After(until) {
			t = until
		}
		return max(0, t.Sub(from).Seconds())
	}
	var existing, starting float64
	for _, pod := range pods {
		existing += elapsed(pod.Gone) - elapsed(pod.Created)
		starting += min(elapsed(pod.Online), elapsed(pod.Gone)) - elapsed(pod.Created)
	}
	slices.Sort(waits)
	return Figures{
		MeanWait: time.Duration(waited / float64(len(jobs)) * float64(time.Second)),
		P90Wait:  waits[(len(waits)*9+9)/10-1],
		Idle:     (existing - busy) / busy, Starting: starting / busy,
	}
}

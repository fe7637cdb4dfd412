package scaleset

import (
	"time"

	actions "github.com/actions/scaleset"

	"github.com/runneroperator/runner-operator/internal/github"
)

const (
	// debouncePerJob, times the assigned jobs, is how long a busy pool lets events collect before it polls again.
	debouncePerJob = 5 * time.Millisecond
	maxDebounce    = 500 * time.Millisecond
	// From burstJobs jobs in a minute, events also collect for a share of the time that runners take to start. The
	// requests of a burst then grow with its jobs, not with its length.
	burstJobs         = 50
	debouncesPerStart = 10
	maxBurstDebounce  = 3 * time.Second
)

// debounceAfter returns how long to wait before the next poll. A quiet pool learns of its next job at once, and so
// does one whose jobs are still arriving. A busy one gets a few messages rather than one for each event.
func (l *listener) debounceAfter(message *github.Message) time.Duration {
	arrivals := len(message.JobAvailableMessages) + len(message.JobAssignedMessages)
	progress := progressEvents(message)
	if arrivals > 0 && len(progress) == 0 || isFull(message) {
		return 0
	}
	debounce := min(time.Duration(l.counts.TotalAssignedJobs)*debouncePerJob, maxDebounce)
	if max(l.counts.TotalAssignedJobs, len(l.jobs.entries)) >= burstJobs {
		for _, event := range progress {
			if !event.ScaleSetAssignTime.IsZero() {
				debounce = max(debounce, min(event.RunnerAssignTime.Sub(event.ScaleSetAssignTime)/debouncesPerStart, maxBurstDebounce))
			}
		}
	}
	return debounce
}

// progressEvents returns the events about jobs that have started or ended.
func progressEvents(message *github.Message) (events []*actions.JobMessageBase) {
	for _, event := range message.JobStartedMessages {
		events = append(events, &event.JobMessageBase)
	}
	for _, event := range message.JobCompletedMessages {
		events = append(events, &event.JobMessageBase)
	}
	return events
}

// isFull reports whether a message holds all the events that one can, so that more may be waiting.
func isFull(message *github.Message) bool {
	const maxEvents = 50
	return len(message.JobAvailableMessages)+len(message.JobAssignedMessages)+
		len(message.JobStartedMessages)+len(message.JobCompletedMessages) >= maxEvents
}

package scaleset

import (
	"testing"
	"time"

	actions "github.com/actions/scaleset"

	"github.com/runneroperator/runner-operator/internal/github"
)

func TestHowLongAScaleSetDebounces(t *testing.T) {
	assignedAt := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	started := func(after time.Duration) *actions.RunnerScaleSetMessage {
		job := actions.JobMessageBase{ScaleSetAssignTime: assignedAt, RunnerAssignTime: assignedAt.Add(after)}
		return &actions.RunnerScaleSetMessage{JobStartedMessages: []*actions.JobStarted{{JobMessageBase: job}}}
	}
	undated := started(time.Minute)
	undated.JobStartedMessages[0].ScaleSetAssignTime = time.Time{}
	tests := []struct {
		name    string
		jobs    int
		message *actions.RunnerScaleSetMessage
		want    time.Duration
	}{
		{"not at all while jobs arrive", 200, &actions.RunnerScaleSetMessage{JobAssignedMessages: []*actions.JobAssigned{{}}}, 0},
		{"hardly in a quiet pool, however slow its starts", 1, started(time.Minute), 5 * time.Millisecond},
		{"half a second in a burst with quick starts", 200, started(time.Second), 500 * time.Millisecond},
		{"a tenth of a slow start there", 200, started(20 * time.Second), 2 * time.Second},
		{"never over three seconds", 200, started(time.Hour), 3 * time.Second},
		{"a start of unknown length is not slow", 200, undated, 500 * time.Millisecond},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			l := &listener{}
			l.counts.TotalAssignedJobs = tt.jobs
			if got := l.debounceAfter(&github.Message{RunnerScaleSetMessage: *tt.message}); got != tt.want {
				t.Errorf("debounceAfter() = %s, want %s", got, tt.want)
			}
		})
	}
}

package scaleset

import (
	"context"
	"time"

	"github.com/runneroperator/runner-operator/internal/github"
)

const (
	// shortPoll is the length of a poll while jobs wait. On github.com a JobStarted does not end a poll, and comes
	// only with the next one.
	shortPoll = 5 * time.Second
	// shortPollPerSet lengthens it once over 40 sets of a scope wait, so that together they end 8 polls a second.
	// A new job still ends a poll at once.
	shortPollPerSet = time.Second / 8
	// longestShortPoll is under the time after which a pool calls a runner's start slow.
	longestShortPoll = 25 * time.Second
)

func shortPollAmong(waitingSets int) time.Duration {
	return min(max(time.Duration(waitingSets)*shortPollPerSet, shortPoll), longestShortPoll)
}

// endShortPoll calls interrupt when a short poll has lasted long enough, unless ctx ends first.
func (l *listener) endShortPoll(ctx context.Context, interrupt func()) {
	defer l.service.BeginWaiting()()
	began := time.Now()
	// More sets may begin to wait meanwhile.
	if github.Sleep(ctx, shortPoll) && github.Sleep(ctx, shortPollAmong(l.service.Waiting())-time.Since(began)) {
		interrupt()
	}
}

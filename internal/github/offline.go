package github

import (
	"context"
	"time"

	"github.com/runneroperator/runner-operator/internal/backoff"
)

const (
	// offlineGrace is how long a runner is listed offline before the service is asked. Many connect within it.
	offlineGrace = 5 * time.Second
	// offlineCheckTimeout bounds how long a service that hangs can delay the runner list.
	offlineCheckTimeout = 3 * time.Second
)

// offlineCheckInterval spaces out the requests to the service. It grows only while they fail.
var offlineCheckInterval = backoff.Backoff{Base: 5 * time.Second, Max: time.Minute}

// offlineCheck asks the scale set service about the runners of our scale sets that the REST API lists as offline,
// because GitHub does not promise to list an idle one as online.
type offlineCheck struct {
	// since holds, by id, when each of these runners was first listed offline.
	since map[int64]time.Time
	// online holds those that the service last showed online.
	online   map[int64]bool
	next     time.Time
	failures int
}

// run returns the ids, among those of the offline runners, that the service shows online.
func (o *offlineCheck) run(ctx context.Context, s *sharedScope, offline []int64) map[int64]bool {
	now, overdue := time.Now(), false
	since := make(map[int64]time.Time, len(offline))
	for _, id := range offline {
		first, known := o.since[id]
		if !known {
			first = now
		}
		since[id], overdue = first, overdue || now.Sub(first) >= offlineGrace
	}
	answer := o.online // It stands until the next one, so that an outage of the service replaces no runner.
	if overdue && !now.Before(o.next) {
		if fresh, failure := s.onlineAtService(ctx); failure == nil {
			answer, o.failures = fresh, 0
		} else {
			o.failures++
		}
		o.next = time.Now().Add(offlineCheckInterval.Delay(s.id, o.failures+1))
	}
	o.since, o.online = since, map[int64]bool{}
	for _, id := range offline {
		if answer[id] {
			o.online[id] = true
		}
	}
	return o.online
}

func (s *sharedScope) onlineAtService(ctx context.Context) (map[int64]bool, *callError) {
	ctx, cancel := context.WithTimeout(ctx, offlineCheckTimeout)
	defer cancel()
	agents, failure := listFromService[struct {
		ID     int64
		Status any // The service also gives it as a number.
	}](ctx, s, opSetListRunners, "distributedtask/pools/0/agents")
	online := make(map[int64]bool, len(agents))
	for _, agent := range agents {
		online[agent.ID] = agent.Status == "online"
	}
	return online, failure
}

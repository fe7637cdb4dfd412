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
	online           map[int64]bool
	answeredAt, next time.Time
	failures         int
}

// run returns the ids, among those of the offline runners, that the service shows online. A later lookup
// counts too: the lists of a large scope are minutes apart, and each finds most runners offline for the first time.
func (o *offlineCheck) run(ctx context.Context, s *sharedScope, offline []Runner, lookups map[string]Entry) map[int64]bool {
	now, overdue := time.Now(), false
	since := make(map[int64]time.Time, len(offline))
	for _, runner := range offline {
		first, known := o.since[runner.ID]
		if !known {
			first = now
		}
		since[runner.ID], overdue = first, overdue || now.Sub(first) >= offlineGrace
	}
	answer := o.online // It stands until the next one, so that an outage of the service replaces no runner.
	if overdue && !now.Before(o.next) {
		if fresh, failure := s.onlineAtService(ctx); failure == nil {
			answer, o.answeredAt, o.failures = fresh, time.Now(), 0
		} else {
			o.failures++
		}
		o.next = time.Now().Add(offlineCheckInterval.Delay(s.id, o.failures+1))
	}
	o.since, o.online = since, map[int64]bool{}
	for _, runner := range offline {
		online := answer[runner.ID]
		if last := lookups[runner.Name]; last.Found && last.At.After(o.answeredAt) {
			online = last.Online
		}
		if online {
			o.online[runner.ID] = true
		}
	}
	return o.online
}

// agent is a runner as the scale set service shows it. Status and Busy are absent from GitHub's own library.
type agent struct {
	ID     int64
	Name   string
	Status any // The service also gives it as a number.
	Busy   *bool
}

// listAgents reads the scope's runners from the service, or those that a query selects.
func (s *sharedScope) listAgents(ctx context.Context, op *operation, query string) ([]agent, *callError) {
	ctx, cancel := context.WithTimeout(ctx, offlineCheckTimeout)
	defer cancel()
	return listFromService[agent](ctx, s, op, "distributedtask/pools/0/agents?"+query)
}

func (s *sharedScope) onlineAtService(ctx context.Context) (map[int64]bool, *callError) {
	agents, failure := s.listAgents(ctx, opSetListRunners, "")
	online := make(map[int64]bool, len(agents))
	for _, agent := range agents {
		online[agent.ID] = agent.Status == "online"
	}
	return online, failure
}

package main

import (
	"context"
	"net/http"
	"time"

	"github.com/runneroperator/runner-operator/test/support/rig"
)

func apiServerFaults() []fault {
	return []fault{
		{name: "API server restarts", inject: restartAPIServer},
		{name: "watches drop", inject: dropWatches, short: true},
		{name: "watches lag", inject: lagWatches, short: true},
		{name: "writes conflict", inject: spoilRequests(rig.Fault{Refuse: http.StatusConflict}, "update", "patch", "delete"), short: true},
		{name: "API server throttles", inject: spoilRequests(rig.Fault{Refuse: http.StatusTooManyRequests}, "")},
		{name: "API server answers 500", inject: spoilRequests(rig.Fault{Refuse: http.StatusInternalServerError}, "")},
		{name: "writes succeed unanswered", inject: spoilRequests(rig.Fault{LoseReply: true}, "create", "update", "patch", "delete"), short: true},
	}
}

func restartAPIServer(ctx context.Context, s *strike) error {
	s.hits++
	return s.Cluster.RestartAPIServer(ctx)
}

func dropWatches(ctx context.Context, s *strike) error {
	for range 3 {
		sleep(ctx, between(s.random, 0, s.faultLasts/2))
		s.Proxy.DropWatches()
		s.hits++
	}
	return nil
}

func lagWatches(ctx context.Context, s *strike) error {
	lag := s.Proxy.Inject(rig.Fault{Match: rig.Match{Verb: "watch"}, Lag: 700 * time.Millisecond})
	s.Proxy.DropWatches()
	s.hold(ctx, lag.Hits)
	s.linger(ctx)
	lag.Remove()
	s.Proxy.DropWatches()
	return nil
}

// spoilRequests leaves the lease alone, so that the same leader has to cope. An empty verb stands for all.
func spoilRequests(how rig.Fault, verbs ...string) func(context.Context, *strike) error {
	return func(ctx context.Context, s *strike) error {
		var injections []*rig.Injection
		for _, resource := range []string{"pods", "secrets", "poddisruptionbudgets", "githubactionrunners", "githubactionrunners/status"} {
			for _, verb := range verbs {
				how.Match = rig.Match{Verb: verb, Resource: resource}
				injections = append(injections, s.Proxy.Inject(how))
			}
		}
		s.hold(ctx, func() (hits int) {
			for _, injection := range injections {
				hits += injection.Hits()
			}
			return hits
		})
		for _, injection := range injections {
			injection.Remove()
		}
		return nil
	}
}

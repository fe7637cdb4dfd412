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
		{name: "writes conflict", inject: failRequests(rig.Fault{Refuse: http.StatusConflict}, "update", "patch", "delete"), short: true},
		{name: "API server throttles", inject: failRequests(rig.Fault{Refuse: http.StatusTooManyRequests}, "")},
		{name: "API server answers 500", inject: failRequests(rig.Fault{Refuse: http.StatusInternalServerError}, "")},
		{name: "writes succeed, but the replies are lost", inject: failRequests(rig.Fault{LoseReply: true}, "create", "update", "patch", "delete"), short: true},
	}
}

func restartAPIServer(ctx context.Context, in *injection) error {
	in.hits++
	defer in.recordDelay("", time.Now())
	return in.Cluster.RestartAPIServer(ctx)
}

func dropWatches(ctx context.Context, in *injection) error {
	for range 3 {
		sleep(ctx, between(in.random, 0, in.faultDuration/2))
		in.Proxy.DropWatches()
		in.hits++
	}
	return nil
}

func lagWatches(ctx context.Context, in *injection) error {
	began, earlier := time.Now(), len(in.Proxy.Requests(podDeletes))
	lag := in.Proxy.Inject(rig.Fault{Match: rig.Match{Verb: "watch"}, Lag: 700 * time.Millisecond})
	in.Proxy.DropWatches()
	in.hold(ctx, lag.Hits)
	in.waitOut(ctx)
	lag.Remove()
	in.Proxy.DropWatches()
	// A stale cache makes the precondition of a deletion fail.
	for _, r := range in.Proxy.Requests(podDeletes)[earlier:] {
		if r.Status == http.StatusConflict {
			in.recordDelay(r.Name, began)
		}
	}
	return nil
}

// failRequests leaves the lease alone, so that the same leader has to recover. An empty verb matches all.
func failRequests(how rig.Fault, verbs ...string) func(context.Context, *injection) error {
	return func(ctx context.Context, in *injection) error {
		if how.Refuse != 0 {
			how.Before = func(r rig.Request) {
				if r.Verb == podDeletes.Verb && r.Resource == podDeletes.Resource {
					in.recordDelay(r.Name, time.Now())
				}
			}
		}
		var injections []*rig.Injection
		for _, resource := range []string{"pods", "secrets", "poddisruptionbudgets", "persistentvolumeclaims", "configmaps", "githubactionrunners", "githubactionrunners/status"} {
			for _, verb := range verbs {
				how.Match = rig.Match{Verb: verb, Resource: resource}
				injections = append(injections, in.Proxy.Inject(how))
			}
		}
		in.hold(ctx, func() (hits int) {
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

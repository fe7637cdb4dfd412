package controllers

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/demand/queue"
	"github.com/runneroperator/runner-operator/internal/demand/scaleset"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// link is a pool's connection to GitHub.
type link struct {
	// client outlives the Secret that it came from, which a namespace's deletion may take first.
	client *github.Client
	// spare is the last client that worked, kept while its successor has not.
	spare *github.Client
	// opened counts the clients that the pool has had.
	opened int

	source demand.Source
	// scaleSet is source, where that is one.
	scaleSet  *scaleset.Source
	following sourceKey
	// closing is open while the previous source still holds its session.
	closing <-chan struct{}
	// lastDemand bridges the time until a new source has its first figures.
	lastDemand demand.Demand
}

// sourceKey holds all that a source of demand is made from.
type sourceKey struct {
	client               int
	scaleSet, group      string
	queue                bool
	labels, repositories string
	period               time.Duration
}

// connect gives the pool a client for its current credentials, or says why there is none.
func (r *round) connect(ctx context.Context, store *reader) *problem.Problem {
	l := &r.link
	if r.gar.DeletionTimestamp != nil && l.client != nil {
		if l.client.Listing().Problem.Denied() && l.spare != nil {
			l.client.Close()
			l.client, l.spare = l.spare, nil
			l.opened++
		}
		if !l.client.Listing().Problem.Denied() {
			return nil
		}
	}

	target, err := r.Policy.Resolve(ctx, store, r.gar)
	if err == nil && (l.client == nil || l.client.Target() != target) {
		var client *github.Client
		if client, err = r.GitHub.Open(target, r.waker()); err == nil {
			l.replaceClient(client)
		}
	}
	if l.spare != nil && works(l.client) {
		l.spare.Close()
		l.spare = nil
	}
	return problem.From(err, v1alpha1.ReasonCredentialsMissing)
}

func works(client *github.Client) bool {
	listing := client.Listing()
	return !listing.At.IsZero() && !listing.Problem.Denied()
}

func (l *link) replaceClient(client *github.Client) {
	retired := l.client
	if retired != nil && works(retired) {
		retired, l.spare = l.spare, retired
	}
	if retired != nil {
		retired.Close()
	}
	l.client = client
	l.opened++
}

// follow opens the source of demand that the spec asks for, and reports whether that is done.
func (r *round) follow() bool {
	l := &r.link
	key := sourceKey{
		client: l.opened, scaleSet: r.gar.ScaleSetName(), group: r.gar.Spec.RunnerGroup, queue: r.gar.Spec.UsesQueue(),
		labels: strings.Join(r.spec.labels, ","),
	}
	if key.queue {
		key.repositories, key.period = strings.Join(r.gar.Spec.Scaling.Queue.Repositories, ","), r.spec.settings.Period
	}
	if key != l.following && l.source != nil {
		closing := l.source.Close()
		l.source, l.scaleSet, l.closing = nil, nil, closing
		// A scale set has one session, so the next source waits for this one to let go.
		r.inBackground(func(context.Context) func() {
			<-closing
			return func() { l.closing = nil }
		})
	}
	if l.closing != nil {
		return false
	}
	if l.following = key; l.source == nil {
		r.openSource()
	}
	return true
}

func (r *round) openSource() {
	l, settings := &r.link, r.spec.settings
	active, _ := settings.Schedules.Active(r.now)
	capacity := settings.Size.Under(active).Max
	if settings.Suspend || r.gar.DeletionTimestamp != nil {
		capacity = 0
	}
	switch {
	case r.gar.Spec.UsesScaleSet():
		owner, _ := os.Hostname()
		l.scaleSet = scaleset.Open(l.client, scaleset.Options{
			Name: r.gar.ScaleSetName(), Group: r.gar.Spec.RunnerGroup, Labels: r.spec.labels,
			Owner: owner, Capacity: capacity, Wake: r.waker(),
		})
		l.source = l.scaleSet
	case r.gar.Spec.UsesQueue():
		names, legacy := r.names, r.key.Name+"-pod-"
		l.source = r.Queues.Open(l.client, queue.Options{
			Pool: r.key.String(), Labels: r.spec.labels, Repositories: slices.Clone(r.gar.Spec.Scaling.Queue.Repositories),
			Period: settings.Period, Capacity: capacity, Wake: r.waker(),
			// A wrong guess at one of GARO's names does no harm: a job counts only while its runner has a pod of ours.
			Owns: func(runner string) bool { return names.Owns(runner) || strings.HasPrefix(runner, legacy) },
		})
	default:
		l.lastDemand = demand.Demand{}
	}
}

// demand returns the source's figures.
func (l *link) demand() demand.Demand {
	var latest demand.Demand
	if l.source != nil {
		latest = l.source.Read()
	}
	if !latest.At.IsZero() {
		l.lastDemand = latest
		return latest
	}
	latest.Queued, latest.Running, latest.Jobs = l.lastDemand.Queued, l.lastDemand.Running, l.lastDemand.Jobs
	return latest
}

// close lets go of everything, and returns a channel that is closed once GitHub knows.
func (l *link) close() <-chan struct{} {
	released := l.closing
	if l.source != nil {
		released = l.source.Close()
	}
	for _, client := range []*github.Client{l.client, l.spare} {
		if client != nil {
			client.Close()
		}
	}
	if released == nil {
		done := make(chan struct{})
		close(done)
		return done
	}
	return released
}

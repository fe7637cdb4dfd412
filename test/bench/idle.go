package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// idleTime outlasts the default reconciliationPeriod and a long poll.
const idleTime = 65 * time.Second

// idleUsage is what an operator did and held while its pools had no job.
type idleUsage struct {
	usage
	pods, writes, requests int
}

func (b *bench) fewIdlePools(ctx context.Context) error  { return b.idlePools(ctx, 20, 56) }
func (b *bench) manyIdlePools(ctx context.Context) error { return b.idlePools(ctx, 200, 150) }

// idlePools starts the operators of all runs one after another, and lets them idle side by side.
func (b *bench) idlePools(ctx context.Context, pools int, memoryLimit float64) error {
	results := make([]idleUsage, b.runs*len(kinds))
	trials, ctx := errgroup.WithContext(ctx)
	for i := range results {
		started := make(chan struct{})
		nextMayStart := sync.OnceFunc(func() { close(started) })
		trials.Go(func() error {
			defer nextMayStart()
			return b.runTrial(ctx, fmt.Sprint("idle ", pools), layout{kinds[i%len(kinds)], pools, 10}, func(t *trial) (err error) {
				nextMayStart()
				results[i], err = t.measureIdle(ctx)
				return err
			})
		})
		<-started
	}
	b.logf("%d operators idle for %s", len(results), idleTime)
	if err := trials.Wait(); err != nil {
		return err
	}

	for i, r := range results {
		name, minutes := kinds[i%len(kinds)].name, idleTime.Minutes()
		b.figures.add(name, "pods, with the operator's", asCount, 1, float64(r.pods+1))
		b.figures.add(name, "resident memory", inMiB, memoryLimit, r.resident)
		b.figures.add(name, "of that, not mapped from the binary", inMiB, noTarget, r.private)
		b.figures.add(name, "Kubernetes writes a minute, the lease aside", asRate, 0, float64(r.writes)/minutes)
		b.figures.add(name, "GitHub requests a minute", asCount, noTarget, float64(r.requests)/minutes)
		b.figures.add(name, "operator CPU a minute", inMillis, noTarget, millis(r.cpu)/minutes)
	}
	return nil
}

// measureIdle gives the memory at the end of idleTime, and all else over its length.
func (t *trial) measureIdle(ctx context.Context) (idleUsage, error) {
	t.Proxy.Reset()
	t.GitHub.ResetRequests()
	before, beforeErr := t.usage()
	if err := pause(ctx, idleTime); err != nil {
		return idleUsage{}, err
	}
	after, afterErr := t.usage()
	after.cpu -= before.cpu
	r := idleUsage{usage: after, pods: len(t.Node.Records()), writes: len(t.Proxy.Writes()), requests: t.GitHub.Counts().Total}
	return r, errors.Join(beforeErr, afterErr, t.profileHeap())
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

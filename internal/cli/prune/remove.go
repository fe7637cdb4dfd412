package prune

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/time/rate"

	"github.com/runneroperator/runner-operator/internal/cli/cluster"
	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

const (
	// GitHub allows 180 removals a minute. This rate makes at most 150, and leaves the rest to the operator.
	removalBurst      = 30
	removalsPerSecond = 2
	// maxFailuresInARow is the number of failures after which prune stops.
	maxFailuresInARow = 3
)

// Remover removes orphans, within the rate limit.
type Remover struct {
	Cluster *cluster.Cluster
	// Progress gets a line for each runner and each wait.
	Progress io.Writer
	// MaxWait bounds the time spent waiting for the rate limit, in all.
	MaxWait time.Duration

	waited time.Duration
}

// Remove records each orphan's outcome in it. An error means that some were not dealt with.
func (r *Remover) Remove(ctx context.Context, orphans []Orphan) error {
	limiter := rate.NewLimiter(removalsPerSecond, removalBurst)
	failures, inARow := 0, 0
	for i := range orphans {
		orphan := &orphans[i]
		// A host that states no limit, as GitHub Enterprise Server by default, needs no throttling.
		if orphan.from.Client.RateLimit().Known {
			if err := limiter.Wait(ctx); err != nil {
				return err
			}
		}
		if err := r.removeWithinLimit(ctx, orphan); err != nil {
			return err
		}
		fmt.Fprintf(r.Progress, "[%d/%d] %s\n", i+1, len(orphans), output.Line(orphan.Name+" "+orphan.result()))
		if orphan.Outcome != Failed {
			inARow = 0
			continue
		}
		if failures, inARow = failures+1, inARow+1; inARow == maxFailuresInARow {
			return fmt.Errorf("stopped after %d failures in a row: %s", inARow, orphan.Detail)
		}
	}
	if failures > 0 {
		return fmt.Errorf("%s could not be removed: run this again", output.Count(failures, "registration"))
	}
	return nil
}

func (r *Remover) removeWithinLimit(ctx context.Context, orphan *Orphan) error {
	for {
		if limit := orphan.from.Client.RateLimit(); limit.Low() {
			if err := r.wait(ctx, limit.Reset, "the last tenth of the rate limit is kept for the operator"); err != nil {
				return err
			}
		}
		outcome, detail, err := r.remove(ctx, orphan)
		if err == nil {
			orphan.Outcome, orphan.Detail = outcome, detail
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		limited, ok := errors.AsType[*problem.Problem](err)
		if !ok || limited.RetryAt.IsZero() {
			orphan.Outcome, orphan.Detail = Failed, err.Error()
			return nil
		}
		if err := r.wait(ctx, limited.RetryAt, "GitHub is limiting these credentials"); err != nil {
			return err
		}
	}
}

// remove reads the runner again first. The list may be minutes old, and GitHub would remove a runner that has come online.
func (r *Remover) remove(ctx context.Context, orphan *Orphan) (outcome Outcome, detail string, err error) {
	client := orphan.from.Client
	switch runner, found, err := client.FindRunner(ctx, orphan.Name); {
	case err != nil:
		return "", "", err
	case !found:
		return Gone, "", nil
	case runner.ID != orphan.ID:
		return Spared, "it has registered again", nil
	case inUse(runner) != "":
		return Spared, inUse(runner), nil
	}
	switch pods, err := r.Cluster.PodNames(ctx, orphan.from.PodNamespace, orphan.Name); {
	case err != nil:
		return "", "", fmt.Errorf("cannot confirm that no pod backs it: %w", err)
	case pods.Len() > 0:
		return Spared, "it has a pod", nil
	}
	switch answer, err := client.RemoveRunner(ctx, orphan.ID); {
	case err != nil:
		return "", "", err
	case answer == github.StillBusy:
		return Spared, "it has a job", nil
	default:
		// GitHub answers 204 or 404 for an unknown runner, so only the read above says whether it existed.
		return Removed, "", nil
	}
}

func (r *Remover) wait(ctx context.Context, until time.Time, why string) error {
	delay := max(time.Until(until), time.Second)
	if r.waited += delay; r.waited > r.MaxWait {
		return fmt.Errorf("stopped, as %s: run this again after %s, or raise --max-wait", why, until.UTC().Format(time.TimeOnly+" MST"))
	}
	fmt.Fprintf(r.Progress, "Waiting %s, as %s.\n", delay.Round(time.Second), why)
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(delay):
		return nil
	}
}

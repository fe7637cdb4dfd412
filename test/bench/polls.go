package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

// These scenarios run once, since their time is that of the polls.

const (
	matrixJobs       = 256
	wideRepositories = 200
	// requestedMiB is the memory that the chart requests.
	requestedMiB = 128
	// settleTime lets the polls find the last change that our own job made.
	settleTime = 20 * time.Second
	// sharedTokenTime spans the wide pool's first pass, and the start of its second.
	sharedTokenTime = 100 * time.Second
)

// polled has no webhook, and polls the repository in which trials queue their jobs.
var polled = kind{"polled", true, "queue: {repositories: [" + rig.Repository + "]}"}

func gitHubComLimits(s *fakegithub.Settings) {
	s.RateLimit, s.Secondary = 5000, fakegithub.DocumentedSecondaryLimits()
}

func (b *bench) fewMatrices(ctx context.Context) error { return b.matrices(ctx, 42) }

// manyMatrices fills the job store.
func (b *bench) manyMatrices(ctx context.Context) error { return b.matrices(ctx, 400) }

// matrices watches the polls of a repository that has one running job of ours, and unchanging runs of hosted jobs.
func (b *bench) matrices(ctx context.Context, runs int) error {
	return b.runTrial(ctx, fmt.Sprint("matrices ", runs), layout{polled, 1, 1}, func(t *trial) error {
		t.GitHub.Set(gitHubComLimits)
		// Our own job's steps would change its run.
		t.GitHub.Set(func(s *fakegithub.Settings) { s.StepDuration = 0 })
		for range runs {
			t.GitHub.QueueRun(slices.Repeat([]fakegithub.JobSpec{{Repository: rig.Repository, Labels: []string{"ubuntu-latest"}}}, matrixJobs)...)
		}
		// Runs are read in order, so the others have been read once this job runs.
		t.holdJobs(1, t.pools[0])
		if err := t.waitUntilRunning(ctx, 1); err != nil {
			return err
		}
		if err := t.waitForPools(ctx, "to see the job run", func(pool v1alpha1.GithubActionRunner) bool {
			return pool.Status.Busy == 1 && pool.Status.QueuedJobs == 0
		}); err != nil {
			return err
		}
		if err := pause(ctx, settleTime); err != nil {
			return err
		}
		used, err := t.measureIdle(ctx)
		counts := t.GitHub.Counts()
		b.logf("%s: %+v", t.name, counts)
		b.figures.add(polled.name, "charged requests in 65 s", asCount, 0, float64(counts.QuotaSpent))
		b.figures.add(polled.name, "requests a second", asRate, 9, float64(used.requests)/idleTime.Seconds())
		b.figures.add(polled.name, "requests refused", asCount, 0, float64(counts.RateLimited))
		b.figures.add(polled.name, "peak memory", inMiB, requestedMiB, used.peak)
		return err
	})
}

// sharedToken gives jobs to a pool with a period of 2 seconds, while another with its token polls 200 repositories.
func (b *bench) sharedToken(ctx context.Context) error {
	return b.runTrial(ctx, "shared token", layout{polled, 1, 30}, func(t *trial) error {
		t.GitHub.Set(gitHubComLimits)
		small := t.pools[0]
		if err := t.EditPool(ctx, small, func(pool *v1alpha1.GithubActionRunner) { pool.Spec.ReconciliationPeriod = "2s" }); err != nil {
			return err
		}
		var names []string
		for i := range wideRepositories {
			names = append(names, fmt.Sprint(rig.Organization, "/r", i))
			t.GitHub.AddRepo(names[i])
		}
		if err := t.Apply(ctx, fmt.Sprintf(poolManifest, "wide", 1, true, "queue: {repositories: ["+strings.Join(names, ", ")+"]}")); err != nil {
			return err
		}
		var longest time.Duration
		for jobs, end := 1, time.Now().Add(sharedTokenTime); time.Now().Before(end); jobs++ {
			if err := pause(ctx, 6*time.Second); err != nil {
				return err
			}
			id := t.holdJobs(1, small)[0]
			if err := t.waitUntilRunning(ctx, jobs); err != nil {
				return err
			}
			job := t.GitHub.Job(id)
			longest = max(longest, job.StartedAt.Sub(job.QueuedAt))
		}
		b.figures.add("small pool", "longest wait of a job", inSeconds, 5, longest.Seconds())
		b.figures.add("small pool", "requests refused", asCount, 0, float64(t.GitHub.Counts().RateLimited))
		return nil
	})
}

func (b *bench) pollingCost(ctx context.Context) error {
	return b.addTestFigures(ctx, "./internal/demand/queue")
}

// addTestFigures runs a package's tests that count for hours. Only a test can have the clock of testing/synctest.
func (b *bench) addTestFigures(ctx context.Context, pkg string) error {
	output, testErr := exec.CommandContext(ctx, "go", "test", "-json", "-run", "^TestCost", pkg).Output()
	figures, err := parseFigures(output)
	if len(figures) == 0 && testErr != nil {
		return fmt.Errorf("running the tests of %s, which needs the repository's root as the folder: %w", pkg, testErr)
	}
	if b.figures = append(b.figures, figures...); testErr != nil && figures.missed() == 0 {
		return fmt.Errorf("a test in %s whose name begins with TestCost fails: %w", pkg, testErr)
	}
	return err
}

// parseFigures reads the attributes "VALUE LIMIT NAME" from the output of go test -json.
func parseFigures(output []byte) (figures table, err error) {
	for line := range bytes.Lines(output) {
		var event struct{ Action, Test, Key, Value string }
		if json.Unmarshal(line, &event) != nil || event.Action != "attr" || event.Key != "figure" {
			continue
		}
		var value, limit float64
		if _, err := fmt.Sscan(event.Value, &value, &limit); err != nil {
			return nil, fmt.Errorf("reading the figure %q of %s: %w", event.Value, event.Test, err)
		}
		subject := strings.NewReplacer("TestCostOf", "", "_", " ", "/", ": ").Replace(event.Test)
		figures.add(subject, strings.Join(strings.Fields(event.Value)[2:], " "), unit{decimals: 1}, limit, value)
	}
	slices.SortStableFunc(figures, func(a, b *figure) int { return strings.Compare(a.subject, b.subject) })
	return figures, nil
}

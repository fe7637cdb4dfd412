// Command bench measures the operator, as its own process and from outside, beside what a plain client can do on the
// same machine. docs/performance.md describes the method.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/runneroperator/runner-operator/test/support/controlplane"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

// scenario is a group of figures, measured on a control plane of its own unless it is virtual.
type scenario struct {
	name, title string
	measure     func(*bench, context.Context) error
	// runs is how often each figure is measured unless --runs is given.
	runs    int
	atScale bool
	// virtual is set if the scenario needs no control plane, and no idle machine.
	virtual bool
}

var scenarios = []scenario{
	{name: "burst", title: "200 jobs at once, from zero", measure: (*bench).bursts, runs: 3},
	{name: "short-jobs", title: "200 jobs of 2 seconds at once, from zero", measure: (*bench).shortJobBursts, runs: shortJobRuns},
	{name: "minimum", title: "minRunners raised from 0 to 100", measure: (*bench).raisedMinimums, runs: 3},
	{name: "lone", title: "A single job, from zero", measure: (*bench).singleJobs, runs: 3},
	{name: "cache", title: "Single jobs with a cache, against none", measure: (*bench).cachedJobs, runs: 3},
	{name: "idle", title: "20 idle pools", measure: (*bench).fewIdlePools, runs: 3},
	{name: "limited", title: "200 jobs at once, under GitHub's rate limits", measure: (*bench).limitedBurst, runs: 3},
	{name: "slow-deliveries", title: "2,000 slow, wrongly signed webhook deliveries", measure: (*bench).slowDeliveries, runs: 3},
	{name: "matrices", title: "42 unchanging runs of 256 jobs", measure: (*bench).fewMatrices, runs: 3},
	{name: "shared-token", title: "A small pool that shares its token with one of 200 repositories", measure: (*bench).sharedToken, runs: 3},
	{name: "poll-cost", title: "What polls cost, on a virtual clock", measure: (*bench).pollingCost, runs: 3},
	{name: "long-list", title: "A runner list that is long or slow", measure: (*bench).longLists, runs: 3},
	{name: "others", title: "A job every 10 s, beside other teams' changing runners", measure: (*bench).besideOthers, runs: 1, atScale: true},
	{name: "replay", title: "Wait against idle cost, on a virtual clock", measure: (*bench).replays, runs: 3, virtual: true},
	{name: "replay-hour", title: "A trace's busiest hour, virtual and on the real operator", measure: (*bench).replayedHour, runs: 3},
	{name: "big-burst", title: "2,000 jobs at once, against 200", measure: (*bench).bigBursts, runs: 1, atScale: true},
	{name: "wide-burst", title: "2,000 jobs over 200 pools, against 200 over 20", measure: (*bench).wideBursts, runs: 1, atScale: true},
	{name: "big-idle", title: "200 idle pools", measure: (*bench).manyIdlePools, runs: 1, atScale: true},
	{name: "big-matrices", title: "400 unchanging runs of 256 jobs", measure: (*bench).manyMatrices, runs: 1, atScale: true},
	{name: "fleet", title: "5,000 busy runners", measure: (*bench).fleets, runs: 1, atScale: true},
	{name: "history", title: "10,000 jobs from 1,000 repositories", measure: (*bench).manyRepositories, runs: 1, atScale: true},
}

type options struct {
	runs           int
	only, profiles string
	scale          bool
	replay         replayOptions
}

// bench is one scenario being measured.
type bench struct {
	options
	cluster *rig.Cluster
	figures table
	// progress gets the progress, and the detail of each run.
	progress io.Writer
}

func main() {
	var chosen options
	flag.IntVar(&chosen.runs, "runs", 0, "How often each figure is measured. The default is 3, 10 for short-jobs, or 1 at scale.")
	flag.StringVar(&chosen.only, "only", "", "Scenarios to run, with commas between: "+scenarioNames()+".")
	flag.StringVar(&chosen.profiles, "profile", "", "A folder for the operator's log, and its CPU and heap profiles. Profiling slows it a little.")
	flag.BoolVar(&chosen.scale, "scale", false, "Run the scenarios of ten times the size, instead of the usual ones.")
	chosen.replay.addFlags()
	flag.Parse()
	if chosen.only == "" && len(chosen.replay.paths) > 0 {
		chosen.only = "replay"
	}
	selected, err := chosen.selected()
	if err == nil && flag.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q: name a scenario with --only", flag.Arg(0))
	}
	if err == nil {
		err = chosen.replay.load()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = run(ctx, chosen, selected)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func scenarioNames() string {
	var names []string
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	return strings.Join(names, ", ")
}

func (o options) selected() ([]scenario, error) {
	if o.runs < 0 {
		return nil, errors.New("--runs must be at least 1")
	}
	if o.only == "" {
		return slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool { return s.atScale != o.scale }), nil
	}
	var selected []scenario
	for name := range strings.SplitSeq(o.only, ",") {
		i := slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no scenario %q: choose among %s", name, scenarioNames())
		}
		selected = append(selected, scenarios[i])
	}
	return selected, nil
}

// prepareMachine readies this process for the scenarios that are timed, and says what they run on.
func prepareMachine() error {
	machine, err := describeMachine()
	if err != nil {
		return fmt.Errorf("the benchmark reads /proc, so it needs Linux: %w", err)
	}
	// The fakes share the cores with the operator, so they check no reply against GitHub's API description, and
	// spend memory to save time.
	if err := os.Unsetenv("GITHUB_SPEC_DIR"); err != nil {
		return err
	}
	debug.SetGCPercent(400)

	fmt.Printf("%s\nGitHub takes %s a request, and a pod starts %s after it is scheduled. Both are fakes.\n",
		machine, gitHubLatency, startDelay)
	return nil
}

func run(ctx context.Context, chosen options, selected []scenario) error {
	if slices.ContainsFunc(selected, func(s scenario) bool { return !s.virtual }) {
		if err := prepareMachine(); err != nil {
			return err
		}
	}
	began, missed := time.Now(), 0
	for _, s := range selected {
		figures, err := s.run(ctx, chosen)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		fmt.Printf("\n%s (--only %s)\n%s", s.title, s.name, figures)
		missed += figures.missed()
	}
	fmt.Printf("\nDone in %s. Targets missed: %d.\n", time.Since(began).Round(time.Second), missed)
	return nil
}

func (s scenario) run(ctx context.Context, chosen options) (table, error) {
	chosen.runs = cmp.Or(chosen.runs, s.runs)
	if s.virtual {
		b := &bench{options: chosen, progress: os.Stderr}
		err := s.measure(b, ctx)
		return b.figures, err
	}
	cluster, err := rig.StartCluster(ctx, controlplane.Options{})
	if err != nil {
		return nil, err
	}
	defer cluster.Stop()

	b := &bench{options: chosen, cluster: cluster, progress: io.Discard}
	// A cold API server is slower, which would count against whoever came first.
	if _, err := b.baseline(ctx, warmUpSize); err != nil {
		return nil, fmt.Errorf("warming up: %w", err)
	}
	b.progress = os.Stderr
	err = s.measure(b, ctx)
	return b.figures, err
}

func (b *bench) logf(format string, args ...any) { fmt.Fprintf(b.progress, "# "+format+"\n", args...) }

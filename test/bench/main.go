// Command bench measures the operator, as its own process and from outside, beside what a plain client can do on the
// same machine. docs/performance.md describes the method.
package main

import (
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

// scenario is a group of figures, measured on a control plane of its own.
type scenario struct {
	name, title string
	atScale     bool
	measure     func(*bench, context.Context) error
}

// isVirtual is true for the scenario that needs no control plane, and no idle machine.
func (s scenario) isVirtual() bool { return s.name == "replay" }

var scenarios = []scenario{
	{"burst", "200 jobs at once, from zero", false, (*bench).bursts},
	{"short-jobs", "200 jobs of 2 seconds at once, from zero", false, (*bench).shortJobBursts},
	{"minimum", "minRunners raised from 0 to 100", false, (*bench).raisedMinimums},
	{"lone", "A single job, from zero", false, (*bench).singleJobs},
	{"cache", "Single jobs with a cache, against none", false, (*bench).cachedJobs},
	{"idle", "20 idle pools", false, (*bench).fewIdlePools},
	{"limited", "200 jobs at once, under GitHub's rate limits", false, (*bench).limitedBurst},
	{"slow-deliveries", "2,000 slow, wrongly signed webhook deliveries", false, (*bench).slowDeliveries},
	{"matrices", "42 unchanging runs of 256 jobs", false, (*bench).fewMatrices},
	{"shared-token", "A small pool that shares its token with one of 200 repositories", false, (*bench).sharedToken},
	{"poll-cost", "What polls cost, on a virtual clock", false, (*bench).pollingCost},
	{"long-list", "A runner list that is long or slow", false, (*bench).longLists},
	{"others", "A job every 10 s, beside other teams' changing runners", true, (*bench).besideOthers},
	{"replay", "Wait against idle cost, on a virtual clock", false, (*bench).replays},
	{"replay-hour", "A trace's busiest hour, virtual and on the real operator", false, (*bench).replayedHour},
	{"big-burst", "2,000 jobs at once, against 200", true, (*bench).bigBursts},
	{"wide-burst", "2,000 jobs over 200 pools, against 200 over 20", true, (*bench).wideBursts},
	{"big-idle", "200 idle pools", true, (*bench).manyIdlePools},
	{"big-matrices", "400 unchanging runs of 256 jobs", true, (*bench).manyMatrices},
	{"fleet", "5,000 busy runners", true, (*bench).fleets},
	{"history", "10,000 jobs from 1,000 repositories", true, (*bench).manyRepositories},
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
	if slices.ContainsFunc(selected, func(s scenario) bool { return !s.isVirtual() }) {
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
	switch {
	case chosen.runs > 0:
	case s.name == "short-jobs":
		chosen.runs = shortJobRuns
	case s.atScale:
		chosen.runs = 1
	default:
		chosen.runs = 3
	}
	if s.isVirtual() {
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

// Command chaos runs the real operator under faults, and exits with 1 if it breaks a promise.
//
// A seed fixes GitHub's uncertain behaviors, which faults hit which pools in what order, and the jobs.
// It cannot fix how the processes interleave.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/runneroperator/runner-operator/test/support/controlplane"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

type options struct {
	seed, seeds      uint64
	short, isolation bool
	soak             time.Duration
	others           uint
}

var errBroken = errors.New("a promise broke")

func main() {
	var chosen options
	flag.Uint64Var(&chosen.seed, "seed", 1, "The first seed.")
	flag.Uint64Var(&chosen.seeds, "seeds", 1, "How many seeds to run.")
	flag.BoolVar(&chosen.short, "short", false, "Run a few of each kind of pool and fault, for about a minute.")
	flag.UintVar(&chosen.others, "others", 0, "How many runners of other teams each scope has. Over 200 make it a large scope.")
	flag.DurationVar(&chosen.soak, "soak", 0, "Instead, let pools come and go for this long, and look for leaks.")
	flag.BoolVar(&chosen.isolation, "isolation", false, "Instead, time jobs while half the pools are on a GitHub that hangs.")
	flag.Parse()
	if err := chosen.validate(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, chosen, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func (o options) validate(arguments []string) error {
	switch {
	case len(arguments) > 0:
		return fmt.Errorf("unexpected argument %q: see --help", arguments[0])
	case o.seeds == 0 || o.soak < 0:
		return errors.New("--seeds and --soak must be above zero")
	case o.soak > 0 && o.isolation, (o.soak > 0 || o.isolation) && (o.short || o.seeds > 1):
		return errors.New("--soak and --isolation each run alone")
	}
	return nil
}

func run(ctx context.Context, chosen options, out io.Writer) error {
	// Checking each exchange against GitHub's OpenAPI description is the tests' job, and would double the CPU.
	if err := os.Unsetenv("GITHUB_SPEC_DIR"); err != nil {
		return err
	}
	cluster, err := rig.StartCluster(ctx, controlplane.Options{})
	if err != nil {
		return err
	}
	defer cluster.Stop()

	switch {
	case chosen.soak > 0:
		return findLeaks(ctx, cluster, chosen.soak, out)
	case chosen.isolation:
		return isolation(ctx, cluster, out)
	case chosen.short:
		return runSeeds(ctx, cluster, shortRun, chosen, out)
	default:
		return runSeeds(ctx, cluster, fullRun, chosen, out)
	}
}

func runSeeds(ctx context.Context, cluster *rig.Cluster, size size, chosen options, out io.Writer) error {
	size.others = int(chosen.others)
	var results []result
	defer func() { writeTable(out, results) }()
	var outcome error
	for i := range chosen.seeds {
		got, err := runSeed(ctx, cluster, size, chosen.seed+i, out)
		if err != nil {
			return fmt.Errorf("seed %d: %w", chosen.seed+i, err)
		}
		if results = append(results, got); len(got.findings) > 0 {
			outcome = errBroken
		}
	}
	return outcome
}

package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/runneroperator/runner-operator/test/bench/replay"
)

// recordedTarget is the share of the fixed spares' wait that idleWindow should reach on a recorded trace. On a generated
// one, the seed decides what any policy can reach.
const recordedTarget = 0.4

// replayOptions choose the traces, and the pool that plays them.
type replayOptions struct {
	paths     []string
	files     []namedTrace
	seed      uint64
	startTime time.Duration
	plot      string
}

type namedTrace struct {
	name string
	replay.Trace
}

func (o *replayOptions) addFlags() {
	flag.Func("trace", "A CSV `file` of jobs to replay, with the columns queued_s and duration_s. It may be repeated, and implies --only replay.",
		func(path string) error { o.paths = append(o.paths, path); return nil })
	flag.Uint64Var(&o.seed, "seed", 1, "The seed of the first generated trace. Each run takes the next.")
	flag.DurationVar(&o.startTime, "start-time", time.Minute, "How long a pod takes to come online in a replay.")
	flag.StringVar(&o.plot, "plot", "", "An SVG `file` to write, with the replay's wait against its idle cost.")
}

// load checks the options, and reads the files.
func (o *replayOptions) load() error {
	if o.startTime <= 0 || o.startTime > time.Hour {
		return errors.New("--start-time must be above zero and at most 1h")
	}
	for _, path := range o.paths {
		trace, err := replay.ReadFile(path)
		if err != nil {
			return err
		}
		o.files = append(o.files, namedTrace{filepath.Base(path), trace})
	}
	return nil
}

// traces returns the files, or else a generated trace for each run.
func (b *bench) traces() []namedTrace {
	if len(b.replay.files) > 0 {
		return b.replay.files
	}
	var generated []namedTrace
	for i := range uint64(b.runs) {
		generated = append(generated, namedTrace{fmt.Sprint("seed ", b.replay.seed+i), replay.Generate(b.replay.seed + i)})
	}
	return generated
}

func (b *bench) replays(ctx context.Context) error {
	var comparisons []*replay.Comparison
	for _, trace := range b.traces() {
		title := fmt.Sprintf("%s: %d jobs in %.1f days, %g s to start", trace.name, len(trace.Trace), trace.Span().Hours()/24, b.replay.startTime.Seconds())
		c, err := replay.Compare(ctx, title, trace.Trace, b.replay.startTime)
		if err != nil {
			return fmt.Errorf("%s: %w", trace.name, err)
		}
		fmt.Printf("\n%s", c)
		comparisons = append(comparisons, c)
		b.addComparison(trace.name, c)
	}
	if b.replay.plot == "" {
		return nil
	}
	return os.WriteFile(b.replay.plot, replay.Plot(comparisons), 0o644)
}

func (b *bench) addComparison(name string, c *replay.Comparison) {
	reference, target := c.Reference.MeanWait.Seconds(), recordedTarget
	if len(b.replay.files) == 0 {
		target = noTarget
	}
	b.figures.add(name, fmt.Sprintf("mean wait with %d fixed spares", replay.ReferenceSpares), inSeconds, noTarget, reference)
	if wait, spanned := c.Schedule.WaitAt(c.Reference.Idle); spanned && reference > 0 {
		b.figures.add(name, "working hours at that idle cost, to it", asRatio, noTarget, wait.Seconds()/reference)
	}
	if c.Matched != nil && reference > 0 {
		b.figures.add(name, fmt.Sprintf("idleWindow %s at that idle cost, to it", c.Matched.Setting), asRatio, target, c.Matched.MeanWait.Seconds()/reference)
	} else {
		b.logf("%s: no window idles as little as the fixed spares, or no job waits with them", name)
	}
	if worst, found := c.WorstRatio(); found {
		b.figures.add(name, "idleWindow to fixed spares, at the worst idle cost", asRatio, 1, worst)
	}
}

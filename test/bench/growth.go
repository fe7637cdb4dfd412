package main

import (
	"context"
)

const (
	// maxGrowth is how much more a job may cost at ten times the size.
	maxGrowth = 1.25
	// smallRuns is how many small bursts a large one is compared with. One alone is too short to be steady.
	smallRuns = 3
)

func (b *bench) bigBursts(ctx context.Context) error {
	for range b.runs {
		baseline, err := b.baseline(ctx, 10*burstSize)
		if err != nil {
			return err
		}
		b.figures.add("baseline", "last runner online", inSeconds, noTarget, baseline.Seconds())
		for _, k := range []kind{scaleSet, webhook} {
			large, err := b.growth(ctx, layout{k, 1, burstSize}, layout{k, 1, 10 * burstSize})
			if err != nil {
				return err
			}
			b.figures.add(k.name, "last start, to the baseline", asRatio, noTarget, large.lastStart.Seconds()/baseline.Seconds())
		}
	}
	return nil
}

func (b *bench) wideBursts(ctx context.Context) error {
	for range b.runs {
		if _, err := b.growth(ctx, layout{scaleSet, 20, 10}, layout{scaleSet, 200, 10}); err != nil {
			return err
		}
	}
	return nil
}

// growth compares a job's share of a large burst with its share of a small one, and returns the large one's cost.
func (b *bench) growth(ctx context.Context, small, large layout) (cost, error) {
	var times, cpus, writes []float64
	for range smallRuns {
		c, err := b.burst(ctx, small)
		if err != nil {
			return cost{}, err
		}
		jobs := float64(c.jobs)
		times, cpus, writes = append(times, c.lastStart.Seconds()/jobs), append(cpus, c.cpu.Seconds()/jobs), append(writes, c.perJob(c.writes))
	}
	c, err := b.burst(ctx, large)
	if err != nil {
		return cost{}, err
	}
	name, jobs := large.name, float64(c.jobs)
	b.figures.add(name, "last start", inSeconds, noTarget, c.lastStart.Seconds())
	b.figures.add(name, "operator CPU", inSeconds, noTarget, c.cpu.Seconds())
	b.figures.add(name, "peak memory", inMiB, noTarget, c.peak)
	b.figures.add(name, "Kubernetes writes per job", asRate, maxWritesPerJob, c.perJob(c.writes))
	b.figures.add(name, "GitHub requests per job", asRate, 2.5, c.perJob(c.github.Total))
	b.figures.add(name, "growth of time per job", asRatio, maxGrowth, c.lastStart.Seconds()/jobs/median(times))
	b.figures.add(name, "growth of CPU per job", asRatio, maxGrowth, c.cpu.Seconds()/jobs/median(cpus))
	b.figures.add(name, "growth of writes per job", asRatio, maxGrowth, c.perJob(c.writes)/median(writes))
	return c, nil
}

package main

import (
	"fmt"
	"slices"
	"testing"
)

func stepsOf(sequences ...[]sequence) []step { return slices.Concat(slices.Concat(sequences...)...) }

func outline(t *testing.T, seed uint64) (lines []string) {
	t.Helper()
	cycles, err := makePlan(seed, fullRun, kinds)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range cycles {
		for _, s := range stepsOf(r.slow, r.overlapping, r.isolated) {
			lines = append(lines, fmt.Sprint(s.name, s.pool.name, s.delay, s.seed))
		}
	}
	return lines
}

func TestASeedFixesThePlan(t *testing.T) {
	if first, again, other := outline(t, 1), outline(t, 1), outline(t, 2); !slices.Equal(first, again) || slices.Equal(first, other) {
		t.Errorf("seed 1 gave\n%q\nthen\n%q\nand seed 2\n%q", first, again, other)
	}
}

func TestEveryPlanHasEachFaultOnceAndNoPoolHasTwoAtOnce(t *testing.T) {
	for _, size := range []size{fullRun, shortRun} {
		var want []string
		for _, f := range slices.Concat(slices.Concat(sharedFaults()...), poolFaults()) {
			if f.short || !size.short {
				want = append(want, f.name)
			}
		}
		slices.Sort(want)
		for seed := range uint64(500) {
			cycles, err := makePlan(seed, size, size.kinds())
			if err != nil {
				t.Fatalf("seed %d, short %t: %v", seed, size.short, err)
			}
			var got []string
			for _, r := range cycles {
				for _, s := range stepsOf(r.slow, r.overlapping, r.isolated) {
					got = append(got, s.name)
				}
				expectDistinctPools(t, seed, stepsOf(cycles[0].slow, r.overlapping))
				expectDistinctPools(t, seed, stepsOf(cycles[0].slow, r.isolated))
			}
			if slices.Sort(got); !slices.Equal(got, want) {
				t.Fatalf("seed %d has the faults %q, want %q", seed, got, want)
			}
		}
	}
}

func expectDistinctPools(t *testing.T, seed uint64, steps []step) {
	t.Helper()
	taken := map[string]bool{}
	for _, s := range steps {
		if s.fits != nil && (taken[s.pool.name] || !s.fits(s.pool)) {
			t.Fatalf("seed %d puts %q in pool %s, which is taken or unfit", seed, s.name, s.pool.name)
		}
		taken[s.pool.name] = true
	}
}

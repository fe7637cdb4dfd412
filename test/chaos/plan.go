package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// fault is something that goes wrong. It is active until inject returns.
type fault struct {
	name   string
	inject func(context.Context, *injection) error
	// fits is set for a fault of one pool, and says which pools can have it.
	fits func(kind) bool
	// slow faults run beside all the rest, from the start, in a pool that has no other.
	slow bool
	// short marks the faults of the short run.
	short bool
}

// step is a fault, and where and when it is injected.
type step struct {
	fault
	// pool is the zero kind for a fault that touches all.
	pool  kind
	delay time.Duration
	seed  uint64
}

// sequence is steps that follow each other. Sequences run concurrently.
type sequence []step

// cycle is a period of faults, after which every pool must recover.
type cycle struct {
	// overlapping holds faults of all kinds, which run at the same time.
	overlapping []sequence
	// isolated follows, with one fault for each pool, so that its recovery is timed from the end of that fault.
	isolated []sequence
	slow     []sequence
}

// sharedFaults lists the faults that touch every pool, by sequence.
func sharedFaults() [][]fault {
	return [][]fault{operatorFaults(), apiServerFaults(), gitHubOutages(), gitHubMisreports()}
}

func poolFaults() []fault {
	return slices.Concat(gitHubPoolFaults(), credentialFaults(), admissionFaults(), podFaults(), cacheFaults(), nodeFaults(), rerunFaults(), canaryFaults(), lifecycleFaults())
}

type planner struct {
	size
	random *rand.Rand
	cycles []cycle
}

// makePlan schedules every fault of a run of this size. It tries again if some fault is left with no pool that fits.
func makePlan(seed uint64, size size, pools []kind) (cycles []cycle, err error) {
	const attempts = 20
	random := rand.New(rand.NewPCG(seed, 0))
	for range attempts {
		if cycles, err = tryPlan(random, size, pools); err == nil {
			break
		}
	}
	return cycles, err
}

func tryPlan(random *rand.Rand, size size, pools []kind) ([]cycle, error) {
	p := planner{size: size, random: random, cycles: make([]cycle, size.cycles)}
	for _, faults := range sharedFaults() {
		sequences := make([]sequence, size.cycles)
		for i, f := range p.shuffled(faults) {
			sequences[i%size.cycles] = append(sequences[i%size.cycles], step{fault: f, seed: p.random.Uint64()})
		}
		for i := range p.cycles {
			p.cycles[i].overlapping = append(p.cycles[i].overlapping, sequences[i])
		}
	}
	// A new leader forgets every backoff, so the longest sequence, the operator's, must not always hold a cycle's last fault.
	for i := range p.cycles {
		r := &p.cycles[i]
		if from := p.random.IntN(len(r.overlapping)); from > 0 && len(r.overlapping[from]) > 0 {
			r.isolated, r.overlapping[from] = []sequence{r.overlapping[from][:1]}, r.overlapping[from][1:]
		}
	}
	return p.cycles, p.assignPoolFaults(pools)
}

func (p *planner) shuffled(faults []fault) []fault {
	faults = slices.DeleteFunc(faults, func(f fault) bool { return p.short && !f.short })
	p.random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	return faults
}

// assignPoolFaults gives no pool two faults of its own at once.
func (p *planner) assignPoolFaults(pools []kind) error {
	faults := p.shuffled(poolFaults())
	choices := func(f fault) int {
		if f.slow {
			return 0
		}
		return len(slices.DeleteFunc(slices.Clone(pools), func(k kind) bool { return !f.fits(k) }))
	}
	slices.SortStableFunc(faults, func(a, b fault) int { return choices(a) - choices(b) })

	// Each cycle has two phases, in each of which every pool is free once.
	free := make([][]kind, 2*len(p.cycles))
	for phase := range free {
		free[phase] = slices.Clone(pools)
	}
	first := p.random.IntN(len(free))
	for i, f := range faults {
		phase := (first + i) % len(free)
		fitting := slices.DeleteFunc(slices.Clone(free[phase]), func(k kind) bool { return !f.fits(k) })
		if len(fitting) == 0 {
			return fmt.Errorf("no pool is free for %q", f.name)
		}
		s := step{fault: f, pool: fitting[p.random.IntN(len(fitting))], delay: between(p.random, 0, 4*p.faultDuration), seed: p.random.Uint64()}
		for other := range free {
			if other == phase || f.slow {
				free[other] = slices.DeleteFunc(free[other], func(k kind) bool { return k == s.pool })
			}
		}
		switch r := &p.cycles[phase/2]; {
		case f.slow:
			p.cycles[0].slow = append(p.cycles[0].slow, sequence{s})
		case phase%2 == 0:
			r.overlapping = append(r.overlapping, sequence{s})
		default:
			s.delay = 0
			r.isolated = append(r.isolated, sequence{s})
		}
	}
	return nil
}

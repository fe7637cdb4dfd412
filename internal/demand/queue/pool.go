package queue

import (
	"container/list"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
)

// pool is what the job store knows of a pool: which jobs fit it, and how many it counts.
type pool struct {
	name         string
	coverage     coverage
	labels       sets.Set[string]
	architecture architecture
	owns         func(runnerName string) bool
	capacity     int
	// failing is set while the pool's polls show that GitHub is of no use to it.
	failing bool

	queued   int
	backlogs []*backlog
	// runningOn counts jobs by runner. A runner has two while the end of the first is still on its way.
	runningOn counts
	// queuedIn and runningIn count jobs by repository.
	queuedIn, runningIn counts
	runnerJobs          runnerJobs
}

// backlog holds those of a pool's queued jobs that fit the same pools. Any of them may move where one may, so
// rebalancing takes time by the number of pools, not of jobs.
type backlog struct {
	// candidates is in order of preference.
	candidates []*pool
	jobs       list.List
}

// counts has no entry for zero.
type counts map[string]int

func (c counts) add(key string, delta int) {
	if c[key] += delta; c[key] == 0 {
		delete(c, key)
	}
}

func (c counts) sorted() []string { return slices.Sorted(maps.Keys(c)) }

func newPool(target github.Target, options Options) *pool {
	labels := sets.New[string]()
	for _, label := range options.Labels {
		labels.Insert(strings.ToLower(label))
	}
	return &pool{
		name: options.Pool, coverage: newCoverage(target, options.Repositories, options.HintedRepositories),
		labels: labels, architecture: newArchitecture(options.AddsArchitecture && !labels.HasAny(architectureLabels...)),
		owns: options.Owns, capacity: options.Capacity, runningOn: counts{}, queuedIn: counts{}, runningIn: counts{},
		runnerJobs: runnerJobs{byRunner: map[string]demand.Job{}, expiresAt: map[string]time.Time{}},
	}
}

// fit is whether a pool's runners could take a job.
type fit int

const (
	fitNone fit = iota
	// fitWrongArchitecture is for a job that fits but for an architecture that the runners have proved to lack.
	fitWrongArchitecture
	// fitPossible is for a job that asks for an architecture that the runners may have.
	fitPossible
	fitCertain
)

func (p *pool) fit(j *job) fit {
	var missing string
	for _, label := range j.details.Labels {
		if !p.labels.Has(label) && label != missing {
			if missing != "" || !p.architecture.unpinned || !slices.Contains(architectureLabels, label) {
				return fitNone
			}
			missing = label
		}
	}
	switch {
	// A job with no labels asks for a runner group alone, and GitHub does not say which.
	case len(j.details.Labels) == 0 || !p.coverage.covers(j.repository):
		return fitNone
	case missing == "":
		return fitCertain
	case p.architecture.mayBe(missing):
		return fitPossible
	default:
		return fitWrongArchitecture
	}
}

// ran reports whether a job was given to one of the pool's runners.
func (p *pool) ran(j *job) bool {
	return j.details.RunnerName != "" && p.coverage.covers(j.repository) && p.owns(j.details.RunnerName)
}

func (p *pool) addQueued(j *job, candidates []*pool) {
	i := slices.IndexFunc(p.backlogs, func(b *backlog) bool { return slices.Equal(b.candidates, candidates) })
	if i < 0 {
		i, p.backlogs = len(p.backlogs), append(p.backlogs, &backlog{candidates: candidates})
	}
	j.pool, j.backlog, j.element = p, p.backlogs[i], p.backlogs[i].jobs.PushBack(j)
	p.queued++
	p.queuedIn.add(j.repository.name, 1)
}

func (p *pool) removeQueued(j *job) {
	j.backlog.jobs.Remove(j.element)
	p.backlogs = slices.DeleteFunc(p.backlogs, func(b *backlog) bool { return b.jobs.Len() == 0 })
	p.queued--
	p.queuedIn.add(j.repository.name, -1)
}

// addStarted records a job that runs, or has run, on one of the pool's runners.
func (p *pool) addStarted(j *job, now time.Time) {
	if j.state == jobRunning {
		j.pool = p
		p.runningOn.add(j.details.RunnerName, 1)
		p.runningIn.add(j.repository.name, 1)
	}
	p.runnerJobs.put(j, now)
}

func (p *pool) removeRunning(j *job) {
	p.runningOn.add(j.details.RunnerName, -1)
	p.runningIn.add(j.repository.name, -1)
	p.runnerJobs.remove(j)
}

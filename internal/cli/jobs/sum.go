package jobs

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/times"
)

// Sums is the use of each repository in a period, the largest first.
type Sums struct {
	// From and To are the period. They are zero if no pool has counted a job in it.
	From         time.Time       `json:"from,omitzero"`
	To           time.Time       `json:"to,omitzero"`
	Repositories []RepositoryUse `json:"repositories"`
	Total        jobs.Totals     `json:"total"`
	// Partial lists the pools whose totals begin later than the period.
	Partial []Partial `json:"partial,omitempty"`

	// folded is set if a repository that was asked for may be among those that a day does not name.
	folded bool
}

// RepositoryUse has an empty name for the jobs of pools with no source of demand.
type RepositoryUse struct {
	Repository string `json:"repository"`
	jobs.Totals
}

// Partial says from when a pool's jobs are counted.
type Partial struct {
	Namespace string    `json:"namespace"`
	Pool      string    `json:"pool"`
	From      time.Time `json:"from"`
}

// sum widens the period to whole days, which is how the totals are kept.
func sum(accounts []account, wanted filter, now time.Time) *Sums {
	from, to := wanted.since.UTC().Truncate(jobs.Day), now.UTC().Truncate(time.Second)
	if end := wanted.until.Add(jobs.Day - 1).UTC().Truncate(jobs.Day); !wanted.until.IsZero() && end.Before(to) {
		to = end
	}
	s, byName := &Sums{Repositories: []RepositoryUse{}}, map[string]jobs.Totals{}
	for _, a := range accounts {
		usage := a.history.Usage
		if len(usage.Days) == 0 {
			continue
		}
		begins := times.Later(from, usage.Since)
		if begins.Before(to) && (s.From.IsZero() || begins.Before(s.From)) {
			s.From, s.To = begins, to
		}
		s.Partial = append(s.Partial, Partial{a.pool.Namespace, a.pool.Name, usage.Since})
		for _, day := range usage.Days {
			for name, totals := range day.Repositories {
				switch {
				case day.Day.Before(from) || !day.Day.Before(to):
				case wanted.wantsRepository(name):
					byName[name] = byName[name].Plus(totals)
				case name == jobs.Other:
					s.folded = true
				}
			}
		}
	}
	// Pools whose first jobs came on the period's first day lack nothing.
	s.Partial = slices.DeleteFunc(s.Partial, func(p Partial) bool { return !p.From.Truncate(jobs.Day).After(s.From) })
	for name, totals := range byName {
		s.Repositories = append(s.Repositories, RepositoryUse{name, totals})
	}
	slices.SortFunc(s.Repositories, func(a, b RepositoryUse) int {
		return cmp.Or(cmp.Compare(b.RunnerSeconds, a.RunnerSeconds), cmp.Compare(a.Repository, b.Repository))
	})
	for _, use := range s.Repositories {
		s.Total = s.Total.Plus(use.Totals)
	}
	return s
}

func (s *Sums) notes() (notes []string) {
	if len(s.Repositories) == 0 {
		notes = append(notes, "No job was found.")
	}
	for _, p := range s.Partial {
		notes = append(notes, fmt.Sprintf("The totals of pool %s/%s begin only at %s UTC.", p.Namespace, p.Pool, timeText(p.From)))
	}
	if s.folded {
		notes = append(notes, fmt.Sprintf("A pool names %d repositories a day, and had more. Jobs of the rest are not counted here.", jobs.MaxRepositoriesPerDay))
	}
	return notes
}

// WriteText prints the period and the table, or nothing if there is no job.
func (s *Sums) WriteText(w io.Writer) error {
	if len(s.Repositories) == 0 {
		return nil
	}
	hours := func(seconds float64) string { return strconv.FormatFloat(seconds/time.Hour.Seconds(), 'f', 2, 64) }
	rows := [][]string{{"REPOSITORY", "JOBS", "FAILED", "LOST", "RUNNER HOURS", "CPU CORE-HOURS", "MEMORY GIB-HOURS"}}
	for _, use := range append(slices.Clip(s.Repositories), RepositoryUse{"(total)", s.Total}) {
		rows = append(rows, []string{
			cmp.Or(use.Repository, "(unknown)"), strconv.Itoa(use.Jobs), strconv.Itoa(use.Failed), strconv.Itoa(use.Lost),
			hours(use.RunnerSeconds), hours(use.CPUCoreSeconds), hours(use.MemoryGiBSeconds),
		})
	}
	_, err := fmt.Fprintf(w, "Jobs that ended from %s to %s UTC. CPU and memory are as requested.\n\n%s", timeText(s.From), timeText(s.To), output.Table("", rows))
	return err
}

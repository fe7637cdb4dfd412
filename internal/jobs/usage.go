package jobs

import (
	"cmp"
	"slices"
	"time"
)

const (
	// Day is the step in which usage is kept. Days begin at midnight UTC.
	Day = 24 * time.Hour
	// MaxDays is how many days are kept, which is enough for the whole of last month in the first days of this one.
	MaxDays = 35
	// MaxRepositoriesPerDay is how many repositories a day names. Later ones count as Other.
	MaxRepositoriesPerDay = 200
	// MaxUsageRows bounds the repositories of all days together. Past it, the oldest days are dropped.
	MaxUsageRows = 3000

	// Other stands for what is past a bound. No repository has this name, because it lacks a slash.
	Other = "other"
)

// Usage is the totals of a pool's jobs, by the day on which they ended.
type Usage struct {
	// Since is the time from which every job is counted.
	Since time.Time `json:"since,omitzero"`
	// Days are in order.
	Days []DayUsage `json:"days,omitempty"`
}

// DayUsage is one day's totals by repository. Jobs whose repository is unknown are under the empty name.
type DayUsage struct {
	Day          time.Time         `json:"day"`
	Repositories map[string]Totals `json:"repositories"`
}

// Totals are sums over jobs. CPU and memory are the pods' requests, times the jobs' durations.
type Totals struct {
	Jobs             int     `json:"jobs"`
	Failed           int     `json:"failed"`
	Lost             int     `json:"lost"`
	RunnerSeconds    float64 `json:"runnerSeconds"`
	CPUCoreSeconds   float64 `json:"cpuCoreSeconds"`
	MemoryGiBSeconds float64 `json:"memoryGiBSeconds"`
}

// Plus returns the sum of two totals.
func (t Totals) Plus(more Totals) Totals {
	return Totals{
		Jobs: t.Jobs + more.Jobs, Failed: t.Failed + more.Failed, Lost: t.Lost + more.Lost, RunnerSeconds: t.RunnerSeconds + more.RunnerSeconds,
		CPUCoreSeconds: t.CPUCoreSeconds + more.CPUCoreSeconds, MemoryGiBSeconds: t.MemoryGiBSeconds + more.MemoryGiBSeconds,
	}
}

// Totals returns what one job adds to the totals.
func (r *Record) Totals() Totals {
	const gibibyte = 1 << 30
	seconds := r.Duration().Seconds()
	totals := Totals{
		Jobs: 1, RunnerSeconds: seconds,
		CPUCoreSeconds: seconds * float64(r.MilliCPU) / 1000, MemoryGiBSeconds: seconds * float64(r.MemoryBytes) / gibibyte,
	}
	switch r.Result {
	case Failed:
		totals.Failed = 1
	case Lost:
		totals.Lost = 1
	}
	return totals
}

// Total returns the sum over all days and repositories.
func (u *Usage) Total() (sum Totals) {
	for _, day := range u.Days {
		for _, totals := range day.Repositories {
			sum = sum.Plus(totals)
		}
	}
	return sum
}

func (u *Usage) add(r *Record) {
	u.begin(cmp.Or(r.StartedAt, r.EndedAt))
	u.addTo(r.EndedAt.UTC().Truncate(Day), r.Repository, r.Totals())
	u.trim(MaxUsageRows)
}

func (u *Usage) merge(more *Usage) {
	u.begin(more.Since)
	for _, day := range more.Days {
		for repository, totals := range day.Repositories {
			u.addTo(day.Day, repository, totals)
		}
	}
	u.trim(MaxUsageRows)
}

// begin notes when the first jobs began. After the first day, only dropping a day moves Since.
func (u *Usage) begin(at time.Time) {
	if u.Since.IsZero() || !at.IsZero() && at.Before(u.Since) && !u.Since.Equal(u.Since.Truncate(Day)) {
		u.Since = at.UTC()
	}
}

func (u *Usage) addTo(day time.Time, repository string, totals Totals) {
	if day.Before(u.Since.Truncate(Day)) {
		return
	}
	i, found := slices.BinarySearchFunc(u.Days, day, func(d DayUsage, day time.Time) int { return d.Day.Compare(day) })
	if !found {
		u.Days = slices.Insert(u.Days, i, DayUsage{Day: day, Repositories: map[string]Totals{}})
	}
	repositories := u.Days[i].Repositories
	if _, known := repositories[repository]; !known && repository != "" && named(repositories) >= MaxRepositoriesPerDay {
		repository = Other
	}
	repositories[repository] = repositories[repository].Plus(totals)
}

func named(repositories map[string]Totals) int {
	count := len(repositories)
	for _, noName := range []string{"", Other} {
		if _, found := repositories[noName]; found {
			count--
		}
	}
	return count
}

// plausible is false for totals that no jobs can have caused, and whose sums JSON might not hold.
func (t Totals) plausible() bool {
	const most = 1e30
	return min(t.Jobs, t.Failed, t.Lost) >= 0 && min(t.RunnerSeconds, t.CPUCoreSeconds, t.MemoryGiBSeconds) >= 0 &&
		max(t.RunnerSeconds, t.CPUCoreSeconds, t.MemoryGiBSeconds) < most
}

func (u *Usage) rows() (rows int) {
	for _, day := range u.Days {
		rows += len(day.Repositories)
	}
	return rows
}

// trim drops whole days, oldest first, so that the totals are exact for the period that is left.
func (u *Usage) trim(rows int) {
	for len(u.Days) > 1 && (u.rows() > rows || u.Days[len(u.Days)-1].Day.Sub(u.Days[0].Day) >= MaxDays*Day) {
		u.Since, u.Days = u.Days[0].Day.Add(Day), u.Days[1:]
	}
}

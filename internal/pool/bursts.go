package pool

import (
	"maps"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/times"
)

// This file keeps the record of recent demand that idleWindow follows. A burst is the jobs that come within one
// runner's start time, since those are the jobs that only a spare can serve at once.

const (
	// burstSlots is how many parts of the window the record tells apart. That bounds it, however many jobs come.
	burstSlots = 16
	// timedStarts is how many of the latest starts give the start time, and assumedStartTime stands in before the first.
	timedStarts      = 9
	assumedStartTime = time.Minute
	// shortestBurst is the time over which a source's polls may spread jobs that were queued together.
	shortestBurst = 3 * time.Second
)

// Bursts sums up one burst, or several that came close together.
type Bursts struct {
	LastJobAt time.Time
	// SizeSum adds up, for each of the Jobs, the size of its burst.
	Jobs, SizeSum int64
}

// burstState is what a pool with idleWindow remembers. It is zero for any other.
type burstState struct {
	// record is in the order of time. It changes only when a job comes, and when the whole of it has expired.
	record []Bursts
	loaded bool

	// openedAt is set while the record's last burst may grow. rise is how far the demand has risen since then.
	openedAt time.Time
	rise     int
	// startTimes holds the latest timedStarts.
	startTimes []time.Duration

	// last is the previous count, once counted is set.
	last    jobCount
	counted bool
	// usedUp holds the one-job runners that have lately finished, with the last observation that showed each.
	usedUp map[string]uint64
	// unexplainedFall is how far the count has fallen beyond the ends reported, since the last of those.
	unexplainedFall int
}

// jobCount is the demand at one moment.
type jobCount struct {
	active int
	// usedUp counts the one-job runners that have finished since the previous count.
	usedUp int
	// mayHideJobs is set while more jobs may be waiting than the pool can see.
	mayHideJobs bool
}

func (s *State) observeBursts(seen *Observed, now time.Time) {
	b, window := &s.bursts, seen.Settings.IdleWindow
	if window == 0 {
		*b = burstState{}
		return
	}
	if !b.loaded {
		b.usedUp = map[string]uint64{}
		b.load(seen.HintedBursts, window, now)
	}
	if n := len(b.record); n > 0 && now.Sub(b.record[n-1].LastJobAt) >= window {
		b.record, b.openedAt = nil, time.Time{}
	}
	count, answered := s.countDemand(seen)
	if !answered {
		return
	}
	if !b.counted {
		// Running jobs came before this operator was looking, and a hinted record holds the waiting ones already.
		count.usedUp = 0
		b.last, b.counted = count, true
		if len(b.record) == 0 {
			b.last.active -= seen.Demand.Queued
		}
	}
	backlogMayLast := b.last.mayHideJobs && count.mayHideJobs
	if !b.openedAt.IsZero() && !backlogMayLast && now.Sub(b.openedAt) >= b.startTime() {
		b.openedAt = time.Time{}
	}
	b.add(b.riseTo(count, seen.Settings.OneJob), window, now)
	b.last = count
}

// countDemand counts nothing until GitHub has answered.
func (s *State) countDemand(seen *Observed) (count jobCount, answered bool) {
	usedUp := s.bursts.usedUp
	onUsedUp := func(name string) {
		if _, known := usedUp[name]; !known {
			count.usedUp++
		}
		usedUp[name] = s.observations
	}
	switch hasSource := seen.Settings.HasSource; {
	case hasSource && seen.Demand.At.IsZero(), !hasSource && seen.Listing.At.IsZero():
		return jobCount{}, false
	case hasSource:
		count.active = seen.Demand.Queued + seen.Demand.Running
		for name, job := range seen.Demand.Jobs {
			// A job that ended before this operator was looking is in none of its counts.
			if seen.Settings.OneJob && !job.FinishedAt.Before(s.firstSeen) {
				onUsedUp(name)
			}
		}
	default:
		count.mayHideJobs = true
		for _, m := range s.runners {
			switch state := m.State(); {
			case state == runner.Busy:
				count.active++
			case state == runner.Idle:
				count.mayHideJobs = false
			case m.Pod.OneJob && (m.Run.Activity == runner.Working || m.Run.Outcome == runner.Completed):
				onUsedUp(m.Name)
			}
		}
	}
	maps.DeleteFunc(usedUp, func(_ string, shownIn uint64) bool { return shownIn != s.observations })
	return count, true
}

// riseTo returns how many more runners the jobs have claimed since the last count. A long-lived runner is given back
// after its job, and a one-job runner never is.
func (b *burstState) riseTo(count jobCount, oneJob bool) int {
	rise := count.active - b.last.active
	if !oneJob {
		return rise
	}
	// A scale set's count can fall before the message that names the ended jobs comes.
	endedEarlier := min(count.usedUp, b.unexplainedFall)
	if count.usedUp > 0 {
		b.unexplainedFall = 0
	}
	rise += count.usedUp
	b.unexplainedFall += max(-rise, 0)
	return max(rise-endedEarlier, 0)
}

func (b *burstState) add(rise int, window time.Duration, now time.Time) {
	if b.openedAt.IsZero() && rise > 0 {
		b.record = append(compact(b.record, window, now), Bursts{})
		b.openedAt, b.rise = now, 0
	}
	if b.rise += rise; rise > 0 {
		open := &b.record[len(b.record)-1]
		jobs := max(open.Jobs, int64(b.rise))
		*open = Bursts{LastJobAt: now, Jobs: jobs, SizeSum: jobs * jobs}
	}
}

// compact drops the bursts that have left the window, and joins those of the same slot.
func compact(record []Bursts, window time.Duration, now time.Time) (kept []Bursts) {
	slot := func(b Bursts) time.Time { return b.LastJobAt.Truncate(window/burstSlots + 1) }
	for _, b := range record {
		switch last := len(kept) - 1; {
		case now.Sub(b.LastJobAt) >= window:
		case last >= 0 && slot(kept[last]).Equal(slot(b)):
			kept[last] = Bursts{LastJobAt: b.LastJobAt, Jobs: kept[last].Jobs + b.Jobs, SizeSum: kept[last].SizeSum + b.SizeSum}
		default:
			kept = append(kept, b)
		}
	}
	return kept
}

// load takes over the record that the status has kept. Anyone who may write the status can have changed it.
func (b *burstState) load(hinted []Bursts, window time.Duration, now time.Time) {
	const mostJobs, mostSizeSum = 1 << 30, 1 << 50
	for _, h := range hinted {
		h.LastJobAt = times.Earlier(h.LastJobAt, now)
		if h.Jobs > 0 && h.Jobs <= mostJobs && h.SizeSum >= h.Jobs && h.SizeSum <= mostSizeSum {
			b.record = append(b.record, h)
		}
	}
	slices.SortStableFunc(b.record, func(a, b Bursts) int { return a.LastJobAt.Compare(b.LastJobAt) })
	if b.loaded = true; len(b.record) > burstSlots+2 {
		b.record = compact(b.record, window, now)
	}
}

func (b *burstState) onStartTimed(took time.Duration) {
	if b.loaded {
		b.startTimes = append(b.startTimes[max(0, len(b.startTimes)+1-timedStarts):], took)
	}
}

// startTime is a median, so that one pod which waited for a node does not join many bursts into one.
func (b *burstState) startTime() time.Duration {
	if len(b.startTimes) == 0 {
		return assumedStartTime
	}
	return max(slices.Sorted(slices.Values(b.startTimes))[len(b.startTimes)/2], shortestBurst)
}

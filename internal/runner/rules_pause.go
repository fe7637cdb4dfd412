package runner

import "time"

// A drain can evict a long-lived runner only while it is idle, and with a backlog it never is. Nothing in the pool's
// namespace shows that a drain is waiting, so such a runner is made to pause now and then.
const (
	// longestStint is how long a runner may work without a break before it is cordoned for a pause. It is also the
	// longest that this cordon lasts: jobs that need only default labels pass it, and must not shut the others out.
	longestStint = time.Hour
	// shortestBreak is how long a runner must be idle for its stint to end. kubectl drain retries every five seconds.
	shortestBreak = 15 * time.Second
	// pauseLength is how long the runner stays cordoned once it is idle.
	pauseLength = 2 * shortestBreak
)

// onWorkBegins starts a new stint, unless the runner has had no break since its last job.
func (r *Run) onWorkBegins(now time.Time) {
	if r.StintSince.IsZero() || r.Activity != Listening || now.Sub(r.Since) >= shortestBreak {
		r.StintSince = now
	}
}

// pauseWindow returns the current or next period in which the runner is to be cordoned: every second hour of its stint.
func (r *Runner) pauseWindow(in *Inputs) (from, until time.Time, applies bool) {
	stint := r.Run.StintSince
	from = stint.Add(in.Now.Sub(stint).Truncate(2*longestStint) + longestStint)
	return from, from.Add(longestStint), in.BlocksEviction && !r.Pod.OneJob && !stint.IsZero()
}

// pauseForDrain cordons a runner that has long had no break, so that it is idle after its job.
func pauseForDrain(r *Runner, in *Inputs) (Step, bool) {
	from, _, applies := r.pauseWindow(in)
	return Step{Action: Cordon}.at(from), applies && r.canBeCordoned()
}

// pauseEnd returns until when the runner stays cordoned for a pause. It is zero if none is due.
func (r *Runner) pauseEnd(in *Inputs) time.Time {
	from, until, applies := r.pauseWindow(in)
	switch {
	case !applies || in.Now.Before(from):
		return time.Time{}
	case r.HasJob():
		return until
	default:
		return r.Run.Since.Add(pauseLength)
	}
}

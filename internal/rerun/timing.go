package rerun

import "time"

const (
	// rerunWindow is how long GitHub allows a rerun.
	rerunWindow = 30 * 24 * time.Hour
	// staleAfter is how long after a run's end it is still rerun. A deployment must not start again days later, when
	// somebody grants the permission or the operator comes back.
	staleAfter = 6 * time.Hour
	// nameTimeout is how long a source of demand may take to name a job. A scale set does so at the latest when GitHub
	// gives up on a dead runner, after about ten minutes.
	nameTimeout = 15 * time.Minute

	// apiLag is how long a new attempt may take to show.
	apiLag = 30 * time.Second
	// noticeLag is how long after GitHub the operator may learn that a job is lost, with a change of leader in between.
	noticeLag = time.Minute
	// clockSlack allows for GitHub's times, which are whole seconds.
	clockSlack = 2 * time.Second
	// failFastTime is how long fail-fast may take to cancel a job: GitHub waits five minutes for its runner.
	failFastTime = 6 * time.Minute
	// failFastStart is how long it may take to cancel the first. A runner stops within half a minute of being told to.
	failFastStart = 30 * time.Second

	// A run is read at a tenth of the time that its loss has waited, within these bounds.
	minPollInterval, maxPollInterval = 5 * time.Second, 5 * time.Minute
	// checkInterval is the least time between two checks of one pool, which GitHub asks for between writes.
	checkInterval = time.Second
)

func (p *Policy) pollInterval(waited time.Duration) time.Duration {
	return min(max(waited/10, min(p.Period, minPollInterval)), maxPollInterval)
}

package replay

import (
	"slices"
	"time"
)

// clock is virtual time, and what is due in it.
type clock struct {
	now time.Time
	// timers are in the order in which they fire.
	timers []timer
}

type timer struct {
	at time.Time
	do func()
}

func (c *clock) after(delay time.Duration, do func()) {
	at, i := c.now.Add(delay), 0
	for i < len(c.timers) && !c.timers[i].at.After(at) {
		i++
	}
	c.timers = slices.Insert(c.timers, i, timer{at, do})
}

// advance moves on to the next timer, or to limit if that comes first, and fires all that is due then.
func (c *clock) advance(limit time.Time) {
	if c.now = limit; len(c.timers) > 0 && c.timers[0].at.Before(limit) {
		c.now = c.timers[0].at
	}
	for len(c.timers) > 0 && !c.timers[0].at.After(c.now) {
		due := c.timers[0]
		c.timers = c.timers[1:]
		due.do()
	}
}

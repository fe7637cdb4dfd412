package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// breach is a way of breaking a promise, and a column of the table.
type breach string

const (
	killedJob    breach = "job killed by us"
	overCap      breach = "creation over the cap"
	orphan       breach = "orphan"
	stuck        breach = "stuck"
	slowRecovery breach = "slow recovery"
	crash        breach = "crash"
)

// finding is one broken promise.
type finding struct {
	breach breach
	at     time.Time
	// subject is the name of the pod or pool, by which the operator's log is searched.
	subject string
	text    string
}

// episode is one fault's time in force.
type episode struct {
	fault string
	// pool is empty for a fault that touches all.
	pool string
	// ended is zero while it is in force.
	ended time.Time
	// hits counts the requests or objects that it struck.
	hits int
}

// blow is something that a fault did to runners, which accounts for the death of some of their jobs.
type blow struct {
	// prefix is a runner's name, or what several begin with.
	prefix string
	at     time.Time
	// sparesRunning is set for a deletion that a preStop hook should have made wait for the job.
	sparesRunning bool
	// passes is set if the runner comes back, and its later jobs are safe again.
	passes bool
}

// blowLag allows for the time between a blow and its effect.
const blowLag = 3 * time.Second

func (b blow) accountsFor(job fakegithub.Job) bool {
	switch {
	case !strings.HasPrefix(job.RunnerName, b.prefix) || job.CompletedAt.Before(b.at):
		return false
	case b.sparesRunning:
		// No hook can wait for a job that arrives as the pod is told to stop.
		return job.StartedAt.After(b.at.Add(-blowLag))
	default:
		return !b.passes || job.StartedAt.Before(b.at.Add(blowLag))
	}
}

// thaw is the time in which a leader that was frozen past its lease ran again, and the pods that it then asked for.
type thaw struct {
	from, to time.Time
	creates  int
}

// restoredPool is a pool that came back under a new UID.
type restoredPool struct{ name, oldPrefix string }

// annals is all that has happened in a run.
type annals struct {
	episodes   []episode
	blows      []blow
	thaws      []thaw
	restored   []restoredPool
	recoveries []recovery
	findings   []finding
}

// journal keeps the annals, and prints the fault log.
type journal struct {
	began time.Time
	out   io.Writer

	mu     sync.Mutex
	annals annals
}

func newJournal(out io.Writer) *journal { return &journal{began: time.Now(), out: out} }

// say prints a line with the time of day, which the operator's log has too.
func (j *journal) say(format string, args ...any) {
	j.mu.Lock()
	defer j.mu.Unlock()
	fmt.Fprintf(j.out, "%s  %s\n", clock(time.Now()), fmt.Sprintf(format, args...))
}

func clock(t time.Time) string { return t.UTC().Format("15:04:05.0") }

func (j *journal) record(change func(*annals)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change(&j.annals)
}

func (j *journal) read() annals {
	j.mu.Lock()
	defer j.mu.Unlock()
	copied := j.annals
	copied.episodes = slices.Clone(copied.episodes) // The rest are only appended to.
	return copied
}

func (j *journal) found(f finding) {
	if f.at.IsZero() {
		f.at = time.Now()
	}
	j.record(func(a *annals) { a.findings = append(a.findings, f) })
	headline, _, _ := strings.Cut(f.text, "\n")
	j.say("BROKEN, %s: %s", f.breach, headline)
}

func (j *journal) deal(b blow) {
	b.at = time.Now()
	j.record(func(a *annals) { a.blows = append(a.blows, b) })
}

// begin notes that a fault is in force, until end is called.
func (j *journal) begin(fault, pool string) (end func(hits int)) {
	var index int
	j.record(func(a *annals) {
		index, a.episodes = len(a.episodes), append(a.episodes, episode{fault: fault, pool: pool})
	})
	if pool != "" {
		fault += ", in " + pool
	}
	j.say("+ %s", fault)
	return func(hits int) {
		j.record(func(a *annals) { a.episodes[index].ended, a.episodes[index].hits = time.Now(), hits })
		j.say("- %s (hits: %d)", fault, hits)
	}
}

// lastFault returns the latest fault to have touched a pool, and false if one is still in force or none has.
func (a annals) lastFault(pool string) (last episode, over bool) {
	for _, e := range a.episodes {
		switch {
		case e.pool != "" && e.pool != pool:
		case e.ended.IsZero():
			return e, false
		case e.ended.After(last.ended):
			last = e
		}
	}
	return last, !last.ended.IsZero()
}

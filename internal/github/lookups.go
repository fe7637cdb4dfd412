package github

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/runneroperator/runner-operator/internal/times"
)

// This file queues and paces the lookups of a large scope. finder.go makes each of them.

const (
	// lookupBurst is how many lookups may go ahead of the pace, which is that of the list's pages.
	lookupBurst = 50
	// lookupsAtOnce is how many are in flight together.
	lookupsAtOnce = 10
	// lookupTTL is how long an answer is kept, and expireLookupsEvery how much longer it may stay.
	lookupTTL, expireLookupsEvery = 10 * time.Minute, time.Minute
)

// Lookup asks about one runner of a large scope.
type Lookup struct {
	Name string
	// NotBefore is the time from which a read answers it.
	NotBefore time.Time
	// ServiceSuffices is set if the runner's labels and version are not needed, and it is in the pool's scale set
	// if the pool has one.
	ServiceSuffices bool
	// LikelyGone is set if GitHub is expected to have removed the runner.
	LikelyGone bool
	// Urgent lookups go before the client's others.
	Urgent bool
	// ForPolls is set if the lookup stands in for a poll of the job queue, whose allowance then pays for it.
	ForPolls bool
}

func (a Lookup) compare(b Lookup) int {
	switch {
	case a.Urgent == b.Urgent:
		return a.NotBefore.Compare(b.NotBefore)
	case a.Urgent:
		return -1
	default:
		return 1
	}
}

// LookUp replaces the client's waiting lookups, and never waits. They are made in the background, those with the
// earliest NotBefore first, or else the whole list is read in their place. The client is notified of each answer.
func (c *Client) LookUp(wanted []Lookup) {
	l := c.shared.lister
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, open := l.clients[c]; open && (len(wanted) > 0 || l.queue.byClient[c] != nil) {
		l.queue.of(c).waiting = slices.SortedStableFunc(slices.Values(wanted), Lookup.compare)
		l.startLookups()
	}
}

// TakeLookupsForPolls returns how many lookups with ForPolls were made in the scope since it was last called.
func (c *Client) TakeLookupsForPolls() int {
	l := c.shared.lister
	l.mu.Lock()
	defer l.mu.Unlock()
	made := l.queue.madeForPolls
	l.queue.madeForPolls = 0
	return made
}

// answers is what the lookups have shown. It never changes.
type answers struct {
	// probedAt is when the last successful probe began. A probe is a lookup of a name that no runner has. It shows
	// for free that GitHub still accepts the credentials.
	probedAt time.Time
	byName   map[string]Entry
	// expiredAt is when old entries were last dropped.
	expiredAt time.Time
	// err is why the latest probe failed, if it did.
	err *callError
}

// lookupQueue holds the lookups that wait. The lister's lock guards it.
type lookupQueue struct {
	byClient map[*Client]*clientLookups
	// turns counts the lookups that were taken.
	turns   uint64
	running bool
	pace    *rate.Limiter
	// retry is for the probe, and failed for the names.
	retry  listRetry
	failed failedLookups
	// doubted is set from when every lookup of a batch has failed until a probe has told whether GitHub works.
	doubted bool
	// madeForPolls counts for TakeLookupsForPolls.
	madeForPolls int
	// restsUntil is set by a low rate limit.
	restsUntil time.Time
}

type clientLookups struct {
	// due holds those of the waiting lookups that no failure holds back.
	waiting, due []Lookup
	// probe is the time from which a probe is wanted, if one is.
	probe time.Time
	// turn is when the client was last served.
	turn uint64
}

func newLookupQueue() lookupQueue {
	return lookupQueue{
		byClient: map[*Client]*clientLookups{}, failed: failedLookups{}, pace: rate.NewLimiter(rate.Every(gapPerPage), lookupBurst),
	}
}

func (q *lookupQueue) of(client *Client) *clientLookups {
	if q.byClient[client] == nil {
		q.byClient[client] = &clientLookups{turn: q.turns}
	}
	return q.byClient[client]
}

func (l *lister) askForProbe(client *Client, notBefore time.Time) {
	now := time.Now()
	if notBefore.IsZero() || notBefore.After(now) {
		notBefore = now
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, open := l.clients[client]; open {
		lookups := l.queue.of(client)
		lookups.probe = times.Later(lookups.probe, notBefore)
		l.sweepIfDue(now)
		l.startLookups()
	}
}

// startLookups needs the lock.
func (l *lister) startLookups() {
	if !l.queue.running && len(l.queue.byClient) > 0 {
		l.queue.running = true
		go l.runLookups()
	}
}

func (l *lister) runLookups() {
	for {
		next, wait := l.nextBatch()
		switch {
		case wait > 0:
			Sleep(l.ctx, wait)
		case len(next.lookups) == 0:
			return
		default:
			l.runBatch(next)
		}
	}
}

// batch is the lookups that are made together, and the clients that wait for them.
type batch struct {
	lookups []Lookup
	clients []*Client
}

// nextBatch returns what to look up now, or how long to wait. If it returns neither, the goroutine must end.
func (l *lister) nextBatch() (next batch, wait time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	q, now := &l.queue, time.Now()
	waiting, probers := l.dropAnswered(now)
	// Once the scope is small or its clients have closed, no probe may settle the doubt, and nobody waits for one.
	q.doubted = q.doubted && len(q.byClient) > 0
	failing := l.found.Load().err != nil || q.doubted
	if waiting > 0 && !failing && l.sweepInstead(waiting, now) {
		waiting = 0
	}
	if q.running = waiting > 0 || len(probers) > 0 || q.doubted; !q.running {
		return batch{}, 0
	}
	room := min(int(q.pace.TokensAt(now)), lookupsAtOnce)
	if wait = times.Later(q.retry.at, q.restsUntil).Sub(now); wait > 0 || room < 1 {
		return batch{}, max(wait, gapPerPage)
	}
	if len(probers) > 0 || failing {
		next = batch{lookups: []Lookup{{Name: noRunnersName}}, clients: probers}
	}
	// While GitHub fails, the probe alone finds out when it works again.
	if waiting > 0 && !failing {
		q.takeTurns(&next, room)
	}
	q.pace.AllowN(now, len(next.lookups))
	return next, 0
}

// dropAnswered counts the lookups that are still due, and returns the clients that wait for a probe.
func (l *lister) dropAnswered(now time.Time) (waiting int, probers []*Client) {
	found := l.found.Load()
	listing := listingOf(l.latest.Load(), found)
	for client, lookups := range l.queue.byClient {
		lookups.waiting = slices.DeleteFunc(lookups.waiting, func(wanted Lookup) bool {
			at := listing.Entry(wanted.Name).At
			return !at.IsZero() && !at.Before(wanted.NotBefore)
		})
		wantsProbe := !lookups.probe.IsZero() && (found.err != nil || listing.At.Before(lookups.probe))
		if !listing.Large || !wantsProbe && len(lookups.waiting) == 0 {
			delete(l.queue.byClient, client)
			continue
		}
		lookups.due = slices.DeleteFunc(append(lookups.due[:0], lookups.waiting...), func(wanted Lookup) bool {
			return l.queue.failed.holdsBack(wanted.Name, now)
		})
		if waiting += len(lookups.due); wantsProbe {
			probers = append(probers, client)
		}
	}
	return waiting, probers
}

// takeTurns fills a batch with one lookup of each client in turn, so that a large pool holds up no other.
func (q *lookupQueue) takeTurns(next *batch, size int) {
	clients := slices.SortedFunc(maps.Keys(q.byClient), func(a, b *Client) int { return cmp.Compare(q.byClient[a].turn, q.byClient[b].turn) })
	for i := range size {
		for _, client := range clients {
			if lookups := q.byClient[client]; i < len(lookups.due) && len(next.lookups) < size {
				q.turns++
				lookups.turn = q.turns
				next.lookups, next.clients = append(next.lookups, lookups.due[i]), append(next.clients, client)
			}
		}
	}
}

func (l *lister) runBatch(next batch) {
	var meter meter
	ctx, began, isChecked := meter.in(l.ctx), time.Now(), l.checkedRunners()
	before := listingOf(l.latest.Load(), l.found.Load())
	retries := denialRetries(l.found.Load().err)
	entries, failures := make([]Entry, len(next.lookups)), make([]*callError, len(next.lookups))
	var calls sync.WaitGroup
	for i, wanted := range next.lookups {
		calls.Go(func() {
			failures[i] = l.shared.retryDenied(l.ctx, retries, func() (failure *callError) {
				if isChecked(wanted.Name) {
					entries[i], failure = l.finder.findInScaleSet(ctx, wanted, before.Entry(wanted.Name))
				} else {
					entries[i], failure = l.finder.find(ctx, wanted)
				}
				return failure
			})
			entries[i].At = began
		})
	}
	calls.Wait()
	notify(l.publishBatch(next, entries, failures, meter.charged()))
}

// publishBatch returns the clients to notify.
func (l *lister) publishBatch(done batch, entries []Entry, failures []*callError, charged int) []*Client {
	l.mu.Lock()
	defer l.mu.Unlock()
	q, now, previous := &l.queue, time.Now(), l.found.Load()
	if l.finder.filterIgnored.Load() {
		small := *l.latest.Load()
		small.large = false
		l.latest.Store(&small)
		return slices.Collect(maps.Keys(l.clients))
	}

	next, answered := *previous, map[string]Entry{}
	q.doubted = !slices.Contains(failures, nil)
	for i, wanted := range done.lookups {
		if wanted.ForPolls {
			q.madeForPolls++
		}
		switch {
		case wanted.Name == noRunnersName:
			if next.err, q.doubted = failures[i], false; next.err == nil {
				next.probedAt = entries[i].At
				// Some have asked since the probe began.
				done.clients = slices.AppendSeq(done.clients, maps.Keys(q.byClient))
			}
		case failures[i] != nil:
			l.retryLater(wanted.Name, failures[i], now)
		default:
			answered[wanted.Name] = entries[i]
			delete(q.failed, wanted.Name)
		}
	}
	next.add(answered, now)
	l.found.Store(&next)
	q.failed.expire(now)

	if next.err != nil {
		q.retry.fail(l.shared.id, next.err, now)
	} else {
		q.retry, q.restsUntil = listRetry{}, now.Add(lowLimitRest(l.rateLimit(), charged, now))
	}
	if !next.err.same(previous.err) {
		return slices.Collect(maps.Keys(l.clients))
	}
	return done.clients
}

// retryLater needs the lock.
func (l *lister) retryLater(name string, failure *callError, now time.Time) {
	wait := l.queue.failed.fail(name, now)
	l.shared.log.Info("Could not look up a runner", "runner", name, "status", failure.status, "retryIn", wait)
	time.AfterFunc(wait, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.startLookups()
	})
}

// add takes in new entries before the answers are published. Pools still read the old map, so it is cloned. That copies
// memory without hashing, and the pace and lookupTTL bound it to about 3,000 entries.
func (a *answers) add(entries map[string]Entry, now time.Time) {
	expires := now.Sub(a.expiredAt) >= expireLookupsEvery
	if len(entries) == 0 && !expires {
		return
	}
	if a.byName = maps.Clone(a.byName); a.byName == nil {
		a.byName = map[string]Entry{}
	}
	if expires {
		a.expiredAt = now
		maps.DeleteFunc(a.byName, func(_ string, entry Entry) bool { return now.Sub(entry.At) >= lookupTTL })
	}
	maps.Copy(a.byName, entries)
}

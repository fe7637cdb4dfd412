package github

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	headerLimit     = "X-Ratelimit-Limit"
	headerRemaining = "X-Ratelimit-Remaining"
	headerReset     = "X-Ratelimit-Reset"
	headerResource  = "X-Ratelimit-Resource"

	coreResource = "core"
	// maxLimitWait is just over GitHub's longest window, so that a wild header cannot stop a pool for good.
	maxLimitWait = 61 * time.Minute
	// A secondary limit that names no time is waited out for a minute, doubling up to maxStrikes times.
	secondaryWait = time.Minute
	maxStrikes    = 4
)

// RateLimit is the state of a credential's primary rate limit.
type RateLimit struct {
	// Known is false before the first reply, and on a server without limits.
	Known            bool
	Limit, Remaining int
	// Reset is on our clock.
	Reset time.Time
}

// Low reports whether the rest should be saved for starting and removing runners.
func (b RateLimit) Low() bool { return b.Known && b.Remaining*10 < b.Limit }

// limits follows the rate limits of one credential.
type limits struct {
	mu sync.Mutex
	// resources holds the resource that each operation was last charged to.
	resources map[*operation]string
	windows   map[bucket]window
	pauses    [familyCount]pause
}

type bucket struct {
	family   family
	resource string
}

// window is one period of a primary limit.
type window struct {
	RateLimit
	// statedReset is the reset on GitHub's clock. It identifies the window.
	statedReset time.Time
	seen        time.Time
}

// pause is a secondary limit.
type pause struct {
	until   time.Time
	strikes int
}

func newLimits() *limits {
	return &limits{resources: map[*operation]string{}, windows: map[bucket]window{}}
}

func (l *limits) budget(now time.Time) RateLimit {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.windows[bucket{familyREST, coreResource}].at(now)
}

func (w window) at(now time.Time) RateLimit {
	if !now.Before(w.Reset) {
		w.Remaining = w.Limit
	}
	return w.RateLimit
}

func (l *limits) bucketOf(op *operation) bucket {
	return bucket{op.family, cmp.Or(l.resources[op], coreResource)}
}

// admit returns why c may not be sent now, or nil.
func (l *limits) admit(c call, now time.Time) *fault {
	l.mu.Lock()
	defer l.mu.Unlock()
	if blocked := l.blocked(c, now); blocked != nil {
		return blocked
	}
	if budget := l.windows[l.bucketOf(c.op)].at(now); c.op.deferrable && budget.Low() {
		return &fault{call: c, kind: budgetLow, retryAt: budget.Reset}
	}
	return nil
}

func (l *limits) blocked(c call, now time.Time) *fault {
	window, paused := l.windows[l.bucketOf(c.op)], l.pauses[c.op.family].until
	switch {
	case window.Known && window.Remaining == 0 && now.Before(window.Reset):
		detail := "its rate limit is used up until " + window.statedReset.UTC().Format("15:04:05 MST")
		return &fault{call: c, kind: limited, detail: detail, retryAt: later(window.Reset, paused)}
	case now.Before(paused):
		return &fault{call: c, kind: limited, detail: "it has hit a secondary rate limit", retryAt: paused}
	default:
		return nil
	}
}

// observe books a reply to a request that began at began. It returns a fault if the reply was a rate limit's refusal.
func (l *limits) observe(c call, answer reply, message string, began, now time.Time) *fault {
	l.mu.Lock()
	defer l.mu.Unlock()
	stated, hasWindow := parseWindow(answer.header, now)
	usedUp := hasWindow && stated.Remaining == 0
	wait, hasWait := parseRetryAfter(answer.header, now)
	message = strings.ToLower(message)
	secondary := strings.Contains(message, "secondary rate") || strings.Contains(message, "abuse")
	refusal := answer.status == http.StatusTooManyRequests ||
		answer.status == http.StatusForbidden && (usedUp || hasWait || secondary || strings.Contains(message, "rate limit"))
	if hasWindow {
		l.book(c.op, answer.header.Get(headerResource), stated, began)
	}

	pause := &l.pauses[c.op.family]
	switch {
	case !refusal:
		if began.After(pause.until) {
			pause.strikes = 0
		}
		return nil
	case hasWait:
		pause.until = later(pause.until, now.Add(wait))
	case usedUp:
		// The reset may have passed by a hair, and must not invite a tight loop.
		if l.blocked(c, now) == nil {
			pause.until = now.Add(time.Second)
		}
	case !now.Before(pause.until): // Requests that were in flight together count once.
		pause.until = now.Add(secondaryWait << pause.strikes)
		pause.strikes = min(pause.strikes+1, maxStrikes)
	}
	return l.blocked(c, now)
}

func (l *limits) book(op *operation, resource string, stated window, began time.Time) {
	if old := l.bucketOf(op); old.resource != coreResource && old.resource != resource {
		delete(l.windows, old) // This bounds the map, whatever names a server makes up.
	}
	l.resources[op] = resource
	key := l.bucketOf(op)
	known := l.windows[key]
	sameWindow := stated.statedReset.Equal(known.statedReset)
	// Replies to requests that overlapped arrive in any order.
	if overtaken := began.Before(known.seen); overtaken &&
		(stated.statedReset.Before(known.statedReset) || sameWindow && stated.Remaining > known.Remaining) {
		return
	}
	if sameWindow && stated.Reset.Sub(known.Reset).Abs() < 2*time.Second && known.Reset.After(stated.seen) {
		stated.Reset = known.Reset // Date has whole seconds, which would make the reset wobble.
	}
	l.windows[key] = stated
}

func parseWindow(header http.Header, now time.Time) (window, bool) {
	limit, limitErr := strconv.ParseUint(header.Get(headerLimit), 10, 27)
	remaining, remainingErr := strconv.ParseUint(header.Get(headerRemaining), 10, 27)
	epoch, resetErr := strconv.ParseUint(header.Get(headerReset), 10, 40)
	if cmp.Or(limitErr, remainingErr, resetErr) != nil {
		return window{}, false
	}
	stated := time.Unix(int64(epoch), 0)
	reset := now.Add(min(onOurClock(stated, header, now).Sub(now), maxLimitWait))
	budget := RateLimit{Known: true, Limit: int(limit), Remaining: int(remaining), Reset: reset}
	return window{RateLimit: budget, statedReset: stated, seen: now}, true
}

func parseRetryAfter(header http.Header, now time.Time) (time.Duration, bool) {
	var wait time.Duration
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(value); err == nil {
		wait = onOurClock(date, header, now).Sub(now)
	} else {
		return 0, false
	}
	return min(max(wait, time.Second), maxLimitWait), true
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

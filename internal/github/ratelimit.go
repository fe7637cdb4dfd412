package github

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/runneroperator/runner-operator/internal/backoff"
	"github.com/runneroperator/runner-operator/internal/times"
)

const (
	headerLimit     = "X-Ratelimit-Limit"
	headerRemaining = "X-Ratelimit-Remaining"
	headerReset     = "X-Ratelimit-Reset"
	headerResource  = "X-Ratelimit-Resource"

	coreResource = "core"
	// maxLimitWait is just over GitHub's longest window, so that a wild header cannot stop a pool for good.
	maxLimitWait = 61 * time.Minute
)

// These apply when GitHub does not say how long to wait.
var (
	// secondaryBackoff starts at the minute that GitHub asks for, even after jitter.
	secondaryBackoff = backoff.Backoff{Base: 75 * time.Second, Max: 16 * time.Minute}
	// registrationBackoff stays short, because GitHub counts registrations over only five minutes.
	registrationBackoff = backoff.Backoff{Base: 15 * time.Second, Max: time.Minute}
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
	// registrations holds the scopes in which too many runners have registered.
	registrations map[Scope]pause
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

// pause is the wait after a secondary limit, or after too many registrations.
type pause struct {
	until    time.Time
	failures int
}

// extended returns the pause after one more refused request. Wait is zero unless GitHub has named it.
func (p pause) extended(wait time.Duration, b backoff.Backoff, now time.Time) pause {
	if wait == 0 && !now.Before(p.until) { // Requests that were in flight together count once.
		p.failures++
		wait = b.Delay(now.String(), p.failures)
	}
	return pause{times.Later(p.until, now.Add(wait)), p.failures}
}

func newLimits() *limits {
	return &limits{resources: map[*operation]string{}, windows: map[bucket]window{}, registrations: map[Scope]pause{}}
}

func (l *limits) core(now time.Time) RateLimit {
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
func (l *limits) admit(c call, now time.Time) *callError {
	l.mu.Lock()
	defer l.mu.Unlock()
	if blocked := l.blocked(c, now); blocked != nil {
		return blocked
	}
	if limit := l.windows[l.bucketOf(c.op)].at(now); c.op.deferrable && limit.Low() {
		return &callError{call: c, kind: rateLimitLow, retryAt: limit.Reset}
	}
	return nil
}

func (l *limits) blocked(c call, now time.Time) *callError {
	window, paused := l.windows[l.bucketOf(c.op)], l.pauses[c.op.family].until
	switch {
	case window.Known && window.Remaining == 0 && now.Before(window.Reset):
		detail := "its rate limit is used up until " + window.statedReset.UTC().Format("15:04:05 MST")
		return &callError{call: c, kind: limited, detail: detail, retryAt: times.Later(window.Reset, paused)}
	case now.Before(paused):
		return &callError{call: c, kind: limited, detail: "it has hit a secondary rate limit", retryAt: paused}
	case c.op.registers && now.Before(l.registrations[c.about.folded()].until):
		return &callError{call: c, kind: registrationsLimited, retryAt: l.registrations[c.about.folded()].until}
	default:
		return nil
	}
}

// observe records a reply to a request that began at began. It returns an error if a rate limit refused the request.
func (l *limits) observe(c call, answer reply, message string, began, now time.Time) *callError {
	l.mu.Lock()
	defer l.mu.Unlock()
	stated, hasWindow := parseWindow(answer.header, now)
	usedUp := hasWindow && stated.Remaining == 0
	wait := parseRetryAfter(answer.header, now)
	message = strings.ToLower(message)
	secondary := strings.Contains(message, "secondary rate") || strings.Contains(message, "abuse")
	refused := answer.status == http.StatusTooManyRequests ||
		answer.status == http.StatusForbidden && (usedUp || wait > 0 || secondary || strings.Contains(message, "rate limit"))
	if hasWindow {
		l.record(c.op, answer.header.Get(headerResource), stated, began)
	}

	paused, scope := &l.pauses[c.op.family], c.about.folded()
	switch {
	case !refused:
		if began.After(paused.until) {
			paused.failures = 0
		}
		if c.op.registers && began.After(l.registrations[scope].until) {
			delete(l.registrations, scope)
		}
		return nil
	case c.op.registers && answer.status == http.StatusTooManyRequests && !usedUp && !secondary:
		l.registrations[scope] = l.registrations[scope].extended(wait, registrationBackoff, now)
	case wait > 0 || !usedUp:
		*paused = paused.extended(wait, secondaryBackoff, now)
	case l.blocked(c, now) == nil:
		// The reset has just passed, and must not invite a tight loop.
		paused.until = now.Add(time.Second)
	}
	return l.blocked(c, now)
}

func (l *limits) record(op *operation, resource string, stated window, began time.Time) {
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
	state := RateLimit{Known: true, Limit: int(limit), Remaining: int(remaining), Reset: reset}
	return window{RateLimit: state, statedReset: stated, seen: now}, true
}

// parseRetryAfter returns zero if the header names no wait.
func parseRetryAfter(header http.Header, now time.Time) time.Duration {
	var wait time.Duration
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(value); err == nil {
		wait = onOurClock(date, header, now).Sub(now)
	} else {
		return 0
	}
	return min(max(wait, time.Second), maxLimitWait)
}

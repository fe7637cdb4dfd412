package fakegithub

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

const (
	coreResource         = "core"
	registrationResource = "actions_runner_registration"
	unreachableLimit     = 100_000_000
	limitsDocs           = "https://docs.github.com/rest/overview/rate-limits-for-the-rest-api"
)

type rateLimit struct {
	started  time.Time
	used     int
	inFlight int

	secondaryReset time.Time
	points         map[string]int // by endpoint
	creations      int
}

// SetRemaining spends a token's primary quota, as another client of the same user would.
func (s *Server) SetRemaining(tokenValue string, remaining int) {
	defer s.lock()()
	if t := s.tokens[tokenValue]; t != nil {
		s.rateLimitOf(t, coreResource).used = s.limit() - remaining
	}
}

// ResetRateLimits starts a new window for every credential and scope.
func (s *Server) ResetRateLimits() {
	defer s.lock()()
	for _, b := range s.rateLimits {
		*b = rateLimit{inFlight: b.inFlight}
	}
	for _, sc := range s.scopes {
		sc.registrations = nil
	}
}

func (s *Server) limit() int { return cmp.Or(s.settings.RateLimit, unreachableLimit) }

func (s *Server) resetOf(b *rateLimit) time.Time {
	return b.started.Add(s.settings.RateLimitWindow).Truncate(time.Second).Add(time.Second)
}

// rateLimitOf returns a token's allowance for a resource, as X-Ratelimit-Resource names it.
func (s *Server) rateLimitOf(t *token, resource string) *rateLimit {
	key := resource + " user " + t.User
	if t.installation != nil {
		key = fmt.Sprint(resource, " installation ", t.installation.id)
	}
	b := s.rateLimits[key]
	if b == nil {
		b = &rateLimit{}
		s.rateLimits[key] = b
	}
	if now := time.Now(); !now.Before(s.resetOf(b)) {
		b.started, b.used = now, 0
	}
	return b
}

// throttle returns the refusal, if any, that a request earns.
func (s *Server) throttle(c *call, b *rateLimit) (refusal reply, refused bool) {
	if c.entry.Operation == OpRateLimit {
		return reply{}, false
	}
	if b.used >= s.limit() {
		c.entry.RetryAt = s.resetOf(b)
		return primaryRefusal(s.settings.RateLimitStatus), true
	}
	limits, now := s.settings.Secondary, time.Now()
	if !now.Before(b.secondaryReset) {
		b.secondaryReset, b.points, b.creations = now.Add(cmp.Or(limits.Window, time.Minute)), map[string]int{}, 0
	}
	points := b.points[c.Pattern] + 1 + 4*count(c.Method != http.MethodGet)
	creations := b.creations + count(c.Method == http.MethodPost)
	over := func(n, limit int) bool { return limit > 0 && n > limit }
	if over(b.inFlight, limits.Concurrent) || over(points, limits.Points) ||
		c.Method == http.MethodPost && over(creations, limits.Creations) {
		c.entry.RetryAt = b.secondaryReset
		if !limits.NoRetryAfter {
			setRetryAfter(c.header, b.secondaryReset.Sub(now))
		}
		return secondaryRefusal(s.settings.RateLimitStatus), true
	}
	b.points[c.Pattern], b.creations = points, creations
	return reply{}, false
}

func isRegistration(operation string) bool {
	return operation == OpGenerateJIT || operation == OpRegistrationToken
}

// limitRegistration counts one registration against the scope's limit, or refuses it.
func (s *Server) limitRegistration(c *call) (message string, refused bool) {
	sc, limit, window, now := c.scope, s.settings.RegistrationLimit, s.settings.RegistrationWindow, time.Now()
	for len(sc.registrations) > 0 && now.Sub(sc.registrations[0]) >= window {
		sc.registrations = sc.registrations[1:]
	}
	if limit == 0 || len(sc.registrations) < limit {
		sc.registrations = append(sc.registrations, now)
		return "", false
	}
	if s.settings.RegistrationRetryAfter {
		setRetryAfter(c.header, sc.registrations[len(sc.registrations)-limit].Add(window).Sub(now))
	}
	return fmt.Sprintf("More than %d runners were configured in the last %g minutes.", limit, window.Minutes()), true
}

func (s *Server) getRateLimit(c *call) reply {
	b := s.rateLimitOf(c.token, coreResource)
	core := object{"limit": s.limit(), "used": b.used, "remaining": max(0, s.limit()-b.used), "reset": s.onClock(s.resetOf(b)).Unix()}
	return reply{http.StatusOK, object{"resources": object{"core": core}, "rate": core}}
}

func setRateHeaders(h http.Header, resource string, limit, used int, reset time.Time) {
	h.Set("X-Ratelimit-Limit", strconv.Itoa(limit))
	h.Set("X-Ratelimit-Used", strconv.Itoa(used))
	h.Set("X-Ratelimit-Remaining", strconv.Itoa(max(0, limit-used)))
	h.Set("X-Ratelimit-Reset", strconv.FormatInt(reset.Add(time.Second-1).Unix(), 10))
	h.Set("X-Ratelimit-Resource", resource)
}

func setRetryAfter(h http.Header, d time.Duration) {
	if d > 0 {
		h.Set("Retry-After", strconv.Itoa(int((d+time.Second-1)/time.Second)))
	}
}

func primaryRefusal(status int) reply {
	return reply{status, object{"message": "API rate limit exceeded for user ID 1.", "documentation_url": limitsDocs}}
}

func secondaryRefusal(status int) reply {
	return reply{status, object{
		"message":           "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.",
		"documentation_url": limitsDocs + "#about-secondary-rate-limits",
	}}
}

package github

import (
	"context"
	"net/http"
	"regexp"
	"time"
)

const (
	maxVersions    = 64
	deprecationTTL = 6 * time.Hour
	// deprecationErrorTTL keeps a failing lookup, which is only advice, from being repeated at each reconcile.
	deprecationErrorTTL = time.Minute
)

var runnerVersion = regexp.MustCompile(`^\d{1,6}(\.\d{1,6}){1,3}$`)

// Deprecation says when GitHub stops serving a runner version. A time is zero where GitHub has none.
type Deprecation struct {
	RegistrationEnds time.Time `json:"registration_deprecates_at"`
	JobsEnd          time.Time `json:"runtime_deprecates_at"`
}

// Deprecation returns the end of a runner version's support. The answer is cached.
func (c *Client) Deprecation(ctx context.Context, version string) (Deprecation, error) {
	if !runnerVersion.MatchString(version) {
		return Deprecation{}, nil
	}
	what := request{call: call{op: opDeprecation}, method: http.MethodGet, path: c.shared.runnersPath() + "/deprecations/" + version}
	answer, failure := c.shared.deprecationCache(version).get(ctx, what.call, func(ctx context.Context) cached[Deprecation] {
		var dates Deprecation
		_, failure := c.shared.api.do(ctx, what, &dates)
		if failure == nil || failure.is(opDeprecation, http.StatusNotFound) || failure.is(opDeprecation, http.StatusUnprocessableEntity) {
			return cached[Deprecation]{value: dates, expires: time.Now().Add(deprecationTTL)}
		}
		return cached[Deprecation]{err: failure, expires: time.Now().Add(deprecationErrorTTL)}
	})
	return answer, c.errorOf(failure)
}

func (s *sharedScope) deprecationCache(version string) *ttlCache[Deprecation] {
	if known, ok := s.deprecations.Get(version); ok {
		return known.(*ttlCache[Deprecation])
	}
	fresh := &ttlCache[Deprecation]{}
	s.deprecations.Add(version, fresh)
	return fresh
}

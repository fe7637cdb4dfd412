package github

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	// grantCheckInterval is the least time between two tries of a new token for one denied call.
	grantCheckInterval = 30 * time.Second
	// trialTokenTTL lets the calls that are denied together try the same token.
	trialTokenTTL = 5 * time.Second
)

// scopeLookups answer 404 only if the token cannot see the repository.
var scopeLookups = []*operation{opListRuns, opListRunners, opFindRunner, opRegistrationToken}

// installationToken is what an App signs its requests with.
type installationToken struct {
	value        string
	installation int64
	// writesActions is set if it has the permission to rerun jobs.
	writesActions     bool
	issuedAt, expires time.Time
}

// installationTokens holds the tokens of an App's installation. A token keeps the permissions that it was issued with,
// so only a new one shows a grant. But a new token also changes every ETag. It is therefore tried on the side, and
// replaces the current one only if it can do more.
type installationTokens struct {
	current, trial ttlCache[installationToken]

	mu      sync.Mutex
	triedAt map[deniedCall]time.Time
}

type deniedCall struct {
	op    *operation
	scope Scope
}

// mayLackGrant reports whether a token with more permissions or repositories could get another answer to op.
func (f *callError) mayLackGrant(op *operation) bool {
	return f.is(op, http.StatusForbidden) || f.is(op, http.StatusNotFound) && slices.Contains(scopeLookups, op)
}

// claimTrial reports whether a call that was denied with a token is due to be tried with a newer one.
func (t *installationTokens) claimTrial(c deniedCall, denied installationToken, now time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.triedAt, func(_ deniedCall, at time.Time) bool { return now.Sub(at) >= grantCheckInterval })
	if _, tried := t.triedAt[c]; tried || now.Sub(denied.issuedAt) < grantCheckInterval {
		return false
	}
	if t.triedAt == nil {
		t.triedAt = map[deniedCall]time.Time{}
	}
	t.triedAt[c] = now
	return true
}

// adopt makes a new token the current one.
func (s *sharedScope) adopt(token installationToken) {
	s.transport.tokens.current.set(s.renewed(token))
}

func (s *sharedScope) renewed(token installationToken) cached[installationToken] {
	s.log.Info("Renewed the App's installation token", "installation", token.installation, "expires", token.expires)
	return cached[installationToken]{value: token, expires: renewalTime(token.expires)}
}

func (s *sharedScope) currentToken(ctx context.Context) (installationToken, *callError) {
	return s.transport.tokens.current.get(ctx, call{op: opInstallationToken}, func(ctx context.Context) cached[installationToken] {
		token, failure := s.newInstallationToken(ctx)
		if failure != nil {
			return cached[installationToken]{err: failure}
		}
		return s.renewed(token)
	})
}

// trialToken returns a token that has the installation's latest grants.
func (s *sharedScope) trialToken(ctx context.Context) (installationToken, *callError) {
	return s.transport.tokens.trial.get(ctx, call{op: opInstallationToken}, func(ctx context.Context) cached[installationToken] {
		token, failure := s.newInstallationToken(ctx)
		return cached[installationToken]{value: token, err: failure, expires: time.Now().Add(trialTokenTTL)}
	})
}

// retryWithLatestGrants sends a request again that GitHub denied with a token. It returns denial if that is no help.
func (s *sharedScope) retryWithLatestGrants(req *http.Request, denied installationToken, denial error) (*http.Response, error) {
	c, tokens, now := callIn(req.Context()), &s.transport.tokens, time.Now()
	if !tokens.claimTrial(deniedCall{c.op, cmp.Or(c.about, s.scope)}, denied, now) {
		return nil, denial
	}
	trial, failure := s.trialToken(req.Context())
	switch {
	case failure.is(opInstallationToken, http.StatusForbidden):
		// The installation is suspended. With no current token, every call says so.
		tokens.current.expireBefore(now)
		return nil, failure
	case failure != nil:
		return nil, denial
	}
	resp, err := s.transport.RoundTrip(withAuthorization(req, "Bearer "+trial.value))
	if errorIn(c, err).denied() {
		return nil, denial
	}
	if err == nil {
		s.adopt(trial)
	}
	return resp, err
}

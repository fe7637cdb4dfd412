package github

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/actions/scaleset"
	"github.com/golang-jwt/jwt/v4"
	"github.com/hashicorp/go-retryablehttp"

	"github.com/runneroperator/runner-operator/internal/backoff"
)

// GitHub's scale set library builds nearly every request to the service, but it does not sign in for itself. In v0.4.0:
//
//   - A client holds one mutex through each call. With one client, a burst registers its runners one at a time and a
//     hung call stalls every pool of the scope. With a client per call, each call signs in, at two more requests.
//   - It does not sign in again after a 401, so a token that GitHub ends early blocks the pool until it expires.
//   - It panics on a token without an expiry, and derives the API's address instead of taking the operator's.
//
// So each call gets a library client that signs in against placeholders, without a request. The adapter replaces
// them with the scope's shared sign-in, and sends the request through our transport.
const (
	signInPlaceholder  = "sign-in.invalid"
	servicePlaceholder = "service.invalid"
	// tokenPlaceholder is an unsigned JWT that holds only an expiry in the year 2286.
	tokenPlaceholder = "eyJhbGciOiJub25lIn0.eyJleHAiOjk5OTk5OTk5OTl9."

	// assumedAdminTokenTTL holds for a token that does not state its own.
	assumedAdminTokenTTL = 15 * time.Minute
	// deniedSignInTTL keeps many pools with one bad credential from spending its rate limit on retries.
	deniedSignInTTL = 4 * time.Second
	// newTokenRetries gives a new registration token about seven seconds to become valid.
	newTokenRetries = 5
)

// serviceAccess is the outcome of a sign-in.
type serviceAccess struct {
	address *url.URL
	token   string
}

// libraryCall carries a call through the library, as a value of the context that the library is given. That context
// never ends, because the library would then replace our error, which names the host, with the context's.
type libraryCall struct {
	ctx context.Context
	// reply is the body of the latest reply to a request with the queue's token.
	reply []byte
}

type libraryCallKey struct{}

func libraryCallIn(ctx context.Context) *libraryCall {
	return ctx.Value(libraryCallKey{}).(*libraryCall)
}

// newLibraryClient returns a client all of whose requests go to the adapter, once each.
func (s *sharedScope) newLibraryClient() (*scaleset.Client, error) {
	// The library insists on an *http.Transport, so this one hands every request on and never dials.
	transport := &http.Transport{
		TLSNextProto: map[string]func(string, *tls.Conn) http.RoundTripper{},
		DialContext:  func(context.Context, string, string) (net.Conn, error) { return nil, errors.ErrUnsupported },
	}
	transport.RegisterProtocol("http", roundTripper(s.adapt))
	transport.RegisterProtocol("https", roundTripper(s.adapt))
	system, version, _ := strings.Cut(s.transport.options.UserAgent, "/")
	return scaleset.NewClientWithPersonalAccessToken(scaleset.NewClientWithPersonalAccessTokenConfig{
		GitHubConfigURL:     "https://" + signInPlaceholder + "/scope",
		PersonalAccessToken: tokenPlaceholder,
		SystemInfo:          scaleset.SystemInfo{System: system, Version: version},
	}, scaleset.WithRetryableHTTPClint(&retryablehttp.Client{
		HTTPClient:   &http.Client{Transport: transport, Timeout: -1}, // Each call has its own deadline.
		CheckRetry:   func(context.Context, *http.Response, error) (bool, error) { return false, nil },
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}))
}

func (s *sharedScope) adapt(req *http.Request) (*http.Response, error) {
	if req.URL.Host == signInPlaceholder {
		// One answer serves both steps of the library's sign-in.
		body := fmt.Appendf(nil, `{"url":"https://%s","token":%q}`, servicePlaceholder, tokenPlaceholder)
		return reply{status: http.StatusCreated, header: http.Header{}, body: body}.response(req), nil
	}
	current := libraryCallIn(req.Context())
	c := callIn(current.ctx)
	if req.Header.Get("Authorization") == "Bearer "+tokenPlaceholder {
		if c.op == opSetPoll || c.op == opSetAcknowledge || c.op == opSetAcquire {
			c.op = opSetRenewSession
		}
		return s.sendWithAdminToken(c, req.WithContext(c.in(current.ctx)))
	}
	// The library renews the session when it sees a 401 from the queue, and offers no other way to do so.
	unauthorized := reply{status: http.StatusUnauthorized, header: http.Header{}}.response(req)
	if c.op == opSetRenewSession {
		return unauthorized, nil
	}
	resp, err := s.sendWithQueueToken(c, req.WithContext(current.ctx))
	if errorIn(c, err).is(c.op, http.StatusUnauthorized) {
		return unauthorized, nil
	}
	if err == nil {
		current.reply, _ = io.ReadAll(resp.Body) // The body is a buffer.
		resp.Body = io.NopCloser(bytes.NewReader(current.reply))
	}
	return resp, err
}

// listFromService reads one of the service's lists for which the library has no call.
func listFromService[T any](ctx context.Context, s *sharedScope, op *operation, path string) ([]T, *callError) {
	c := call{op: op}
	req, err := http.NewRequestWithContext(c.in(ctx), http.MethodGet, "https://"+servicePlaceholder+"/_apis/"+path, nil)
	if err != nil {
		return nil, errorIn(c, err)
	}
	req.URL.RawQuery = strings.TrimPrefix(req.URL.RawQuery+"&api-version=6.0-preview", "&")
	req.Header.Set("User-Agent", s.transport.options.UserAgent)
	resp, err := s.sendWithAdminToken(c, req)
	if err != nil {
		return nil, errorIn(c, err)
	}
	defer resp.Body.Close()
	var list struct{ Value []T }
	if resp.StatusCode != http.StatusNoContent && (json.NewDecoder(resp.Body).Decode(&list) != nil || list.Value == nil) {
		return nil, unexpectedReply(c)
	}
	return list.Value, nil
}

func (s *sharedScope) sendWithAdminToken(c call, req *http.Request) (*http.Response, error) {
	for renewed := false; ; renewed = true {
		access, failure := s.serviceAccess(req.Context())
		if failure != nil {
			return nil, failure
		}
		sent := time.Now()
		resp, err := s.transport.RoundTrip(access.redirect(withAuthorization(req, "Bearer "+access.token)))
		if renewed || !errorIn(c, err).is(c.op, http.StatusUnauthorized) {
			return resp, err
		}
		s.signIn.expireBefore(sent)
	}
}

func (s *sharedScope) sendWithQueueToken(c call, req *http.Request) (*http.Response, error) {
	s.account.secrets.record(strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer "))
	if req.URL.Host == servicePlaceholder {
		access, failure := s.serviceAccess(req.Context())
		if failure != nil {
			return nil, failure
		}
		req = access.redirect(replay(req.Context(), req))
	}
	if !s.transport.host.maySendTokenTo(req.URL) {
		return nil, unsafeAddress(c)
	}
	return s.transport.RoundTrip(req)
}

// redirect points a request for the placeholder at the real service.
func (a serviceAccess) redirect(req *http.Request) *http.Request {
	address := a.address.JoinPath(req.URL.Path)
	address.Path = "/" + strings.TrimPrefix(address.Path, "/")
	address.RawQuery = strings.TrimPrefix(a.address.RawQuery+"&"+req.URL.RawQuery, "&")
	req.URL, req.Host = address, address.Host
	return req
}

func (s *sharedScope) serviceAccess(ctx context.Context) (serviceAccess, *callError) {
	return s.signIn.get(ctx, call{op: opSignIn}, func(ctx context.Context) cached[serviceAccess] {
		access, expires, failure := s.signInToService(ctx)
		switch {
		case failure == nil:
			s.log.Info("Signed in to the scale set service", "service", access.address.Host, "expires", expires)
			return cached[serviceAccess]{value: access, expires: renewalTime(expires)}
		case failure.status/100 == 4:
			return cached[serviceAccess]{err: failure, expires: time.Now().Add(backoff.Lasting(s.signIn.failingFor(), deniedSignInTTL, backoff.MaxWhileDown))}
		default:
			return cached[serviceAccess]{err: failure}
		}
	})
}

func (s *sharedScope) signInToService(ctx context.Context) (_ serviceAccess, expires time.Time, _ *callError) {
	var registration string
	if failure := s.retryDenied(ctx, 1, func() (failure *callError) {
		registration, _, failure = s.registrationToken(ctx)
		return failure
	}); failure != nil {
		return serviceAccess{}, expires, failure
	}
	what := request{
		call: call{op: opSignIn}, method: http.MethodPost, path: "actions/runner-registration",
		body: map[string]string{"url": s.transport.host.Web + "/" + s.scope.webPath(), "runner_event": "register"},
	}
	var granted struct{ URL, Token string }
	if failure := s.retryDenied(ctx, newTokenRetries, func() *callError {
		resp, failure := s.restVia(s.authorizedBy("RemoteAuth "+registration)).do(ctx, what, &granted)
		if failure == nil {
			expires = adminTokenExpiry(granted.Token, resp.Header)
		}
		return failure
	}); failure != nil {
		return serviceAccess{}, expires, failure
	}
	address, err := url.Parse(granted.URL)
	if err != nil || granted.URL == "" || granted.Token == "" {
		return serviceAccess{}, expires, unexpectedReply(what.call)
	}
	if !s.transport.host.maySendTokenTo(address) {
		return serviceAccess{}, expires, unsafeAddress(what.call)
	}
	s.account.secrets.record(granted.Token)
	return serviceAccess{address, granted.Token}, expires, nil
}

func adminTokenExpiry(token string, header http.Header) time.Time {
	var claims jwt.RegisteredClaims
	if _, _, err := jwt.NewParser().ParseUnverified(token, &claims); err != nil || claims.ExpiresAt == nil {
		return time.Now().Add(assumedAdminTokenTTL)
	}
	return onOurClock(claims.ExpiresAt.Time, header, time.Now())
}

func unsafeAddress(c call) *callError {
	return &callError{call: c, kind: malformed, detail: "it named an address that is not https, to which no token is sent"}
}

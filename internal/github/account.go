package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/palantir/go-githubapp/githubapp"
)

// staleGrantAge is how old a denied installation token must be for another to be tried. A token keeps the
// permissions that it was made with, so without this a grant would take up to an hour to show.
const staleGrantAge = 20 * time.Second

// account is one token, or one installation of an App: what GitHub keeps a rate limit for.
type account struct {
	credentials Credentials
	limits      *limits
	slots       chan struct{}
	secrets     *secrets

	installationToken memo[string]
	foundInstallation atomic.Int64
}

func newAccount(credentials Credentials) *account {
	return &account{
		credentials: credentials,
		limits:      newLimits(),
		slots:       make(chan struct{}, maxInFlight),
		secrets:     &secrets{own: credentials},
	}
}

// authenticated sends a REST request with the account's token.
func (s *sharedScope) authenticated(req *http.Request) (*http.Response, error) {
	ctx, account := req.Context(), s.account
	if !account.credentials.IsApp() {
		return s.wire.RoundTrip(withAuthorization(req, "Bearer "+account.credentials.Token))
	}
	for renewed := false; ; renewed = true {
		token, failure := account.installationToken.get(ctx, call{op: opInstallationToken}, func() (string, time.Time, *fault) {
			return s.newInstallationToken(ctx)
		})
		if failure != nil {
			return nil, failure
		}
		sent := time.Now()
		resp, err := s.wire.RoundTrip(withAuthorization(req, "Bearer "+token))
		c := callIn(ctx)
		switch failure := faultIn(c, err); {
		case failure.is(c.op, http.StatusUnauthorized) && !renewed:
			account.installationToken.forgetBefore(sent)
			continue
		case failure.is(c.op, http.StatusForbidden):
			account.installationToken.forgetBefore(sent.Add(-staleGrantAge))
		}
		return resp, err
	}
}

func withAuthorization(req *http.Request, authorization string) *http.Request {
	signed := replay(req.Context(), req)
	signed.Header.Set("Authorization", authorization)
	return signed
}

// newInstallationToken uses go-githubapp to sign as the App, but keeps the token itself. The library's own
// installation client would not renew after a 401, and reads the expiry on the wrong clock.
func (s *sharedScope) newInstallationToken(ctx context.Context) (string, time.Time, *fault) {
	credentials := s.account.credentials
	app, err := githubapp.NewClientCreator(s.wire.host.API, "", credentials.AppID, []byte(credentials.PrivateKey),
		githubapp.WithTransport(s.wire)).NewAppClient()
	if err != nil {
		return "", time.Time{}, &fault{call: call{op: opInstallationToken}, status: http.StatusUnauthorized, detail: "its private key cannot be read"}
	}
	asApp := s.restVia(app.Client().Transport)
	exchange := func(installation int64) (string, time.Time, *fault) {
		token, expires, failure := s.issueToken(ctx, asApp, opInstallationToken, fmt.Sprintf("app/installations/%d/access_tokens", installation))
		if failure != nil {
			return "", time.Time{}, failure
		}
		return token, renewalTime(expires), nil
	}

	if credentials.InstallationID != 0 {
		return exchange(credentials.InstallationID)
	}
	if known := s.account.foundInstallation.Load(); known != 0 {
		// An App that was installed again has a new installation.
		if token, renew, failure := exchange(known); !failure.is(opInstallationToken, http.StatusNotFound) {
			return token, renew, failure
		}
	}
	found, failure := s.findInstallation(ctx, asApp)
	s.account.foundInstallation.Store(found)
	if failure != nil {
		return "", time.Time{}, failure
	}
	return exchange(found)
}

// findInstallation finds the App's installation on the scope's owner, who may be an organization or a user.
func (s *sharedScope) findInstallation(ctx context.Context, asApp rest) (int64, *fault) {
	owner := url.PathEscape(s.scope.Owner)
	places := []string{"orgs/" + owner, "users/" + owner}
	if s.scope.Repository != "" {
		places = append([]string{s.scope.path()}, places...)
	}
	c := call{op: opFindInstallation}
	var failure *fault
	for _, place := range places {
		var installation struct{ ID int64 }
		_, failure = asApp.do(ctx, request{call: c, method: http.MethodGet, path: place + "/installation"}, &installation)
		switch {
		case failure.is(c.op, http.StatusNotFound), failure.is(c.op, http.StatusMovedPermanently):
			continue
		case failure == nil && installation.ID == 0:
			return 0, unexpectedReply(c)
		default:
			return installation.ID, failure
		}
	}
	return 0, failure
}

// issueToken asks for an installation or registration token, and returns its expiry on our clock.
func (s *sharedScope) issueToken(ctx context.Context, api rest, op *operation, path string) (string, time.Time, *fault) {
	var issued struct {
		Token     string    `json:"token"`
		ExpiresAt time.Time `json:"expires_at"`
	}
	resp, failure := api.do(ctx, request{call: call{op: op}, method: http.MethodPost, path: path}, &issued)
	if failure != nil {
		return "", time.Time{}, failure
	}
	if _, err := ParseToken(issued.Token); err != nil || issued.ExpiresAt.IsZero() {
		return "", time.Time{}, unexpectedReply(call{op: op})
	}
	s.account.secrets.note(issued.Token)
	return issued.Token, onOurClock(issued.ExpiresAt, resp.Header, time.Now()), nil
}

package github

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/golang-jwt/jwt/v4"
	gogithub "github.com/google/go-github/v33/github"
	"github.com/palantir/go-githubapp/githubapp"
)

// account is one token, or one installation of an App: what GitHub keeps a rate limit for.
type account struct {
	credentials Credentials
	limits      *limits
	inFlight    chan struct{}
	secrets     *secrets
}

func newAccount(credentials Credentials) *account {
	return &account{
		credentials: credentials,
		limits:      newLimits(),
		inFlight:    make(chan struct{}, maxInFlight),
		secrets:     &secrets{own: credentials},
	}
}

// authenticated sends a REST request with the account's token.
func (s *sharedScope) authenticated(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(req.Context(), s.transport.options.Timeout)
	defer cancel() // The transport has read the whole reply by then.
	req, account := req.WithContext(ctx), s.account
	if !account.credentials.IsApp() {
		return s.transport.RoundTrip(withAuthorization(req, "Bearer "+account.credentials.Token))
	}
	for renewed := false; ; renewed = true {
		token, failure := s.currentToken(ctx)
		if failure != nil {
			return nil, failure
		}
		sent := time.Now()
		resp, err := s.transport.RoundTrip(withAuthorization(req, "Bearer "+token.value))
		c := callIn(ctx)
		switch failure := errorIn(c, err); {
		case failure.is(c.op, http.StatusUnauthorized) && !renewed:
			s.transport.tokens.current.expireBefore(sent)
			continue
		case failure.mayLackGrant(c.op):
			return s.retryWithLatestGrants(req, token, err)
		}
		return resp, err
	}
}

func withAuthorization(req *http.Request, authorization string) *http.Request {
	signed := replay(req.Context(), req)
	signed.Header.Set("Authorization", authorization)
	return signed
}

// asApp returns a transport that signs requests as the App.
func (s *sharedScope) asApp() (http.RoundTripper, error) {
	credentials := s.account.credentials
	if credentials.ClientID == "" {
		app, err := githubapp.NewClientCreator(s.transport.host.API, "", credentials.AppID, []byte(credentials.PrivateKey),
			githubapp.WithTransport(s.transport)).NewAppClient()
		if err != nil {
			return nil, err
		}
		return app.Client().Transport, nil
	}
	// go-githubapp can name an App only by its number.
	key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(credentials.PrivateKey))
	if err != nil {
		return nil, err
	}
	issued := time.Now().Add(-time.Minute) // GitHub's clock may be behind ours.
	signed, err := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer: credentials.ClientID, IssuedAt: jwt.NewNumericDate(issued), ExpiresAt: jwt.NewNumericDate(issued.Add(5 * time.Minute)),
	}).SignedString(key)
	return s.authorizedBy("Bearer " + signed), err
}

func (s *sharedScope) authorizedBy(authorization string) http.RoundTripper {
	return roundTripper(func(req *http.Request) (*http.Response, error) {
		return s.transport.RoundTrip(withAuthorization(req, authorization))
	})
}

// newInstallationToken replaces go-githubapp's installation client, which does not renew its token after
// a 401, and compares GitHub's expiry with our clock.
func (s *sharedScope) newInstallationToken(ctx context.Context) (installationToken, *callError) {
	signer, err := s.asApp()
	if err != nil {
		return installationToken{}, &callError{call: call{op: opInstallationToken}, status: http.StatusUnauthorized, detail: "its private key cannot be read"}
	}
	app := s.restVia(signer)
	exchange := func(installation int64) (installationToken, *callError) {
		// v33 does not know the permission for Actions.
		var issued struct {
			gogithub.InstallationToken
			Permissions struct{ Actions string } `json:"permissions"`
		}
		token, expires, failure := s.issueToken(ctx, opInstallationToken, func(ctx context.Context) (string, time.Time, *gogithub.Response, error) {
			resp, failure := app.do(ctx, request{
				call: callIn(ctx), method: http.MethodPost, path: fmt.Sprintf("app/installations/%d/access_tokens", installation), body: struct{}{},
			}, &issued)
			if failure != nil {
				return "", time.Time{}, resp, failure
			}
			return issued.GetToken(), issued.GetExpiresAt(), resp, nil
		})
		return installationToken{
			value: token, installation: installation, writesActions: issued.Permissions.Actions == "write", issuedAt: time.Now(), expires: expires,
		}, failure
	}

	if id := s.account.credentials.InstallationID; id != 0 {
		return exchange(id)
	}
	if known := s.transport.foundInstallation.Load(); known != 0 {
		// An App that was installed again has a new installation.
		if token, failure := exchange(known); !failure.is(opInstallationToken, http.StatusNotFound) {
			return token, failure
		}
	}
	found, failure := s.findInstallation(ctx, app.Apps)
	s.transport.foundInstallation.Store(found)
	if failure != nil {
		return installationToken{}, failure
	}
	return exchange(found)
}

// findInstallation finds the App's installation on the scope's owner, who may be an organization or a user.
func (s *sharedScope) findInstallation(ctx context.Context, apps *gogithub.AppsService) (id int64, failure *callError) {
	lookups := []func(context.Context, string) (*gogithub.Installation, *gogithub.Response, error){
		func(ctx context.Context, owner string) (*gogithub.Installation, *gogithub.Response, error) {
			return apps.FindRepositoryInstallation(ctx, owner, s.scope.Repository)
		},
		apps.FindOrganizationInstallation, apps.FindUserInstallation,
	}
	if s.scope.Repository == "" {
		lookups = lookups[1:]
	}
	c := call{op: opFindInstallation}
	for _, lookup := range lookups {
		installation, _, err := lookup(c.in(ctx), s.scope.Owner)
		if err == nil && installation.GetID() == 0 {
			err = errIncomplete
		}
		id, failure = installation.GetID(), errorIn(c, err)
		if !failure.is(c.op, http.StatusNotFound) && !failure.is(c.op, http.StatusMovedPermanently) {
			break
		}
	}
	return id, failure
}

// issueToken checks the reply to a request for an installation or registration token, and returns the token with
// its expiry on our clock.
func (s *sharedScope) issueToken(
	ctx context.Context, op *operation, issue func(context.Context) (string, time.Time, *gogithub.Response, error),
) (string, time.Time, *callError) {
	c := call{op: op}
	token, expires, resp, err := issue(c.in(ctx))
	if err != nil {
		return "", time.Time{}, errorIn(c, err)
	}
	if _, err := ParseToken(token); err != nil || expires.IsZero() {
		return "", time.Time{}, unexpectedReply(c)
	}
	s.account.secrets.record(token)
	return token, onOurClock(expires, resp.Header, time.Now()), nil
}

// renewalTime returns when to replace a token: five minutes before it expires, or half way through a short life.
func renewalTime(expires time.Time) time.Time {
	return expires.Add(-min(5*time.Minute, time.Until(expires)/2))
}

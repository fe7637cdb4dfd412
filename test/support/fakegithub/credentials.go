package fakegithub

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Permission is something that a token or installation may do.
type Permission string

// The permissions, named as for Apps.
const (
	RepoRunners       Permission = "administration"
	OrgRunners        Permission = "organization_self_hosted_runners"
	EnterpriseRunners Permission = "manage_runners:enterprise" // never granted to an App
	ReadActions       Permission = "actions"
	WriteActions      Permission = "actions:write" // includes ReadActions
	Metadata          Permission = "metadata"      // always granted; name it alone for a token that can do nothing else
)

// TokenSpec describes a personal token. The zero value may do everything.
type TokenSpec struct {
	Value          string       // default: generated
	User           string       // tokens of one user share a rate limit; default: a user of its own
	Permissions    []Permission // default: all
	Owners         []string     // the organizations, users and enterprises that it sees; default: all
	ExpiresIn      time.Duration
	CannotRegister bool // JIT configs and registration tokens get 403, while all else works
}

// App is a GitHub App.
type App struct {
	ID         int64
	ClientID   string // a JWT may name the App by this instead of by ID
	PrivateKey string // PEM
}

// InstallationSpec installs an App on an organization or user.
type InstallationSpec struct {
	AppID        int64
	Owner        string
	Permissions  []Permission // default: all that an App can have
	Repositories []string     // bare names; default: all
	Suspended    bool         // it gets no token, and those that it has are denied
}

type token struct {
	TokenSpec
	expires      time.Time
	installation *installation
	atIssue      *token // with Behavior.TokensKeepGrants, what it could do when it was issued
}

type app struct {
	id  int64
	key *rsa.PublicKey
}

type installation struct {
	InstallationSpec
	id int64
}

// grant is a token that is good for one scope.
type grant struct {
	scope           *scope
	issued, expires time.Time
}

func newGrant(sc *scope, ttl time.Duration) *grant {
	now := time.Now()
	return &grant{sc, now, now.Add(ttl)}
}

func (g *grant) valid() bool { return g != nil && time.Now().Before(g.expires) }

// AddToken issues a personal token. Giving an existing Value replaces that token's permissions.
func (s *Server) AddToken(spec TokenSpec) string {
	defer s.lock()()
	spec.Value = s.keepSecret(cmp.Or(spec.Value, "ghp_"+rand.Text()+rand.Text()[:10]))
	spec.User = cmp.Or(spec.User, fmt.Sprint("user-", s.nextID()))
	t := &token{TokenSpec: spec}
	if spec.ExpiresIn != 0 {
		t.expires = time.Now().Add(spec.ExpiresIn)
	}
	s.tokens[spec.Value] = t
	return spec.Value
}

// RevokeToken makes a personal, installation or registration token answer 401, as an expired one does.
func (s *Server) RevokeToken(value string) {
	defer s.lock()()
	delete(s.tokens, value)
	delete(s.regTokens, value)
}

// ExpireInstallationTokens ends every installation token before its stated time.
func (s *Server) ExpireInstallationTokens() {
	defer s.lock()()
	for value, t := range s.tokens {
		if t.installation != nil {
			delete(s.tokens, value)
		}
	}
}

// ExpireRegistrationTokens ends every registration token before its stated time.
func (s *Server) ExpireRegistrationTokens() {
	defer s.lock()()
	clear(s.regTokens)
}

// RegistrationToken issues a registration token without a request.
func (s *Server) RegistrationToken(in Scope) string {
	defer s.lock()()
	return s.newRegistrationToken(s.ensureScope(in))
}

func (s *Server) newRegistrationToken(sc *scope) string {
	value := s.newSecret("AAB")
	s.regTokens[value] = newGrant(sc, s.settings.RegistrationTokenTTL)
	return value
}

// AddApp creates an App with a key of its own, and installs it with all permissions on the given owners.
func (s *Server) AddApp(owners ...string) App {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err) // only a bad key size fails
	}
	text := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	defer s.lock()()
	created := App{ID: s.nextID(), ClientID: "Iv23li" + rand.Text()[:14], PrivateKey: s.keepSecret(string(text))}
	a := &app{created.ID, &key.PublicKey}
	s.apps[fmt.Sprint(created.ID)], s.apps[created.ClientID] = a, a
	for _, owner := range owners {
		s.install(InstallationSpec{AppID: created.ID, Owner: owner})
	}
	return created
}

// Install installs an App, or changes its installation, and returns the installation's id.
func (s *Server) Install(spec InstallationSpec) int64 {
	defer s.lock()()
	return s.install(spec)
}

func (s *Server) install(spec InstallationSpec) int64 {
	s.ensureAccount(spec.Owner, false)
	if len(spec.Permissions) == 0 {
		spec.Permissions = []Permission{RepoRunners, OrgRunners, WriteActions}
	}
	in := s.installationOn(spec.AppID, spec.Owner)
	if in == nil {
		in = &installation{id: s.nextID()}
		s.installations[in.id] = in
	}
	in.InstallationSpec = spec
	return in.id
}

// Uninstall removes an installation, and with it its tokens.
func (s *Server) Uninstall(id int64) {
	defer s.lock()()
	delete(s.installations, id)
}

func (s *Server) installationOn(appID int64, owner string) *installation {
	for _, in := range s.installations {
		if in.AppID == appID && strings.EqualFold(in.Owner, owner) {
			return in
		}
	}
	return nil
}

func (s *Server) liveToken(value string) *token {
	t := s.tokens[value]
	if t == nil || !t.expires.IsZero() && time.Now().After(t.expires) ||
		t.installation != nil && s.installations[t.installation.id] == nil {
		return nil
	}
	return t
}

// allows reports whether a list, which when empty allows everything, holds the name.
func allows(names []string, name string) bool {
	return len(names) == 0 || slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}

func (in *installation) covers(sc Scope) bool {
	return strings.EqualFold(in.Owner, sc.Owner) && (sc.Repository == "" || allows(in.Repositories, sc.Repository))
}

func (t *token) sees(sc Scope) bool {
	if t.installation != nil {
		return t.installation.covers(sc) && (t.atIssue == nil || t.atIssue.sees(sc))
	}
	return allows(t.Owners, cmp.Or(sc.Enterprise, sc.Owner))
}

func (t *token) may(p Permission) bool {
	if p == ReadActions && t.may(WriteActions) {
		return true
	}
	if t.installation != nil {
		return p != EnterpriseRunners && slices.Contains(t.installation.Permissions, p) && (t.atIssue == nil || t.atIssue.may(p))
	}
	return len(t.Permissions) == 0 || slices.Contains(t.Permissions, p)
}

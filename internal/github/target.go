// Package github calls GitHub on behalf of pools. It shares runner lists and rate limits between pools with the same
// credentials, and turns every failure into a *problem.Problem.
//
// A call passes through three layers. A Client explains errors for its own pool, an account signs the request and
// tracks the rate limits, and a transport sends it and bounds the reply.
package github

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strings"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// Target is all that is needed to reach a pool's runners at GitHub. It is comparable.
type Target struct {
	Host        Host
	Scope       Scope
	Credentials Credentials
	// CABundle holds PEM certificates that are trusted beside the system's.
	CABundle string
	// Origin says where the credentials came from, such as `the token in Secret "github", key "token"`.
	Origin string
}

// Credentials are a token, or an App's id and key. They print redacted.
type Credentials struct {
	Token string
	// An App is named by either AppID or ClientID.
	AppID    int64
	ClientID string
	// InstallationID is looked up when it is zero.
	InstallationID int64
	PrivateKey     string
}

// IsApp reports whether the credentials are an App's.
func (c Credentials) IsApp() bool { return c.Token == "" }

func (c Credentials) String() string { return redacted }

// Format keeps every verb of fmt from showing the fields.
func (c Credentials) Format(state fmt.State, _ rune) { _, _ = io.WriteString(state, redacted) }

// MarshalText keeps structured loggers from showing the fields.
func (c Credentials) MarshalText() ([]byte, error) { return []byte(redacted), nil }

const maxTokenBytes = 4096

// ParseToken returns value if it can be a token. Its error completes a sentence about the value.
func ParseToken(value string) (string, error) {
	switch {
	case value == "":
		return "", errors.New("is empty")
	case len(value) > maxTokenBytes:
		return "", errors.New("is too long for a token")
	case strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "", errors.New("has a space, a line break or another character that no token has")
	default:
		return value, nil
	}
}

// Scope is where runners register: an enterprise, an organization, or an owner's repository.
type Scope struct{ Enterprise, Owner, Repository string }

// ScopeOf returns a pool's scope.
func ScopeOf(spec *v1alpha1.GithubActionRunnerSpec) Scope {
	return Scope{Enterprise: spec.Enterprise, Owner: spec.Organization, Repository: spec.Repository}
}

// String names the scope as a message would, such as `organization "acme"`.
func (s Scope) String() string {
	switch {
	case s.Enterprise != "":
		return fmt.Sprintf("enterprise %q", s.Enterprise)
	case s.Repository != "":
		return fmt.Sprintf("repository %q", s.Owner+"/"+s.Repository)
	default:
		return fmt.Sprintf("organization %q", s.Owner)
	}
}

var (
	ownerName      = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,99}$`)
	repositoryName = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,100}$`)
)

// Validate repeats the CRD's rules, because an older CRD has none and these names become part of a path.
func (s Scope) Validate() error {
	const invalid = v1alpha1.ReasonInvalidSpec
	switch {
	case (s.Enterprise == "") == (s.Owner == ""):
		return problem.New(invalid, "The pool has no scope, or two.").WithFix("Set exactly one of spec.organization and spec.enterprise.")
	case s.Enterprise != "" && s.Repository != "":
		return problem.New(invalid, "spec.repository needs spec.organization, not spec.enterprise.").WithFix("Name its owner in spec.organization.")
	case s.Enterprise != "" && !IsOwnerName(s.Enterprise):
		return problem.New(invalid, "spec.enterprise %.100q is not a slug.", s.Enterprise).WithFix("Give a bare one, such as acme-corp.")
	case s.Owner != "" && !IsOwnerName(s.Owner):
		return problem.New(invalid, "spec.organization %.100q is not a bare name such as acme.", s.Owner).
			WithFix("Put a repository's name in spec.repository and a host in spec.githubURL.")
	case s.Repository != "" && !isRepositoryName(s.Repository):
		return problem.New(invalid, "spec.repository %.100q is not a bare name such as website.", s.Repository).
			WithFix("Put the owner in spec.organization.")
	default:
		return nil
	}
}

// IsOwnerName reports whether name can be that of an organization or a user.
func IsOwnerName(name string) bool { return ownerName.MatchString(name) }

func isRepositoryName(name string) bool {
	return repositoryName.MatchString(name) && name != "." && name != ".."
}

// parseRepository reads owner/name.
func parseRepository(fullName string) (Scope, bool) {
	owner, name, _ := strings.Cut(fullName, "/")
	return Scope{Owner: owner, Repository: name}, ownerName.MatchString(owner) && isRepositoryName(name)
}

// path is the scope's place in the REST API.
func (s Scope) path() string {
	switch {
	case s.Enterprise != "":
		return "enterprises/" + url.PathEscape(s.Enterprise)
	case s.Repository != "":
		return "repos/" + url.PathEscape(s.Owner) + "/" + url.PathEscape(s.Repository)
	default:
		return "orgs/" + url.PathEscape(s.Owner)
	}
}

// webPath is the scope's place on GitHub's web site.
func (s Scope) webPath() string {
	if s.Enterprise != "" {
		return s.path()
	}
	_, rest, _ := strings.Cut(s.path(), "/")
	return rest
}

// folded is the same for every spelling of a scope, since GitHub ignores case.
func (s Scope) folded() Scope {
	return Scope{strings.ToLower(s.Enterprise), strings.ToLower(s.Owner), strings.ToLower(s.Repository)}
}

// Package credentials decides which GitHub host and which credentials a pool may use.
package credentials

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// Options are the operator's settings, as they were typed.
type Options struct {
	// APIURL is the REST address of the operator's own GitHub. The default is github.com's.
	APIURL string
	// Hosts lists further hosts that pools may name, as host[:port], or as a URL to allow one scheme only.
	Hosts string
	// AppAccess lists namespace=owner pairs, where either may be *. Empty lets every pool use the operator's App.
	AppAccess string
	// AppID and AppPrivateKey are the operator's App, if it has one.
	AppID, AppPrivateKey string
}

// Policy decides which host and credentials a pool may use.
type Policy struct {
	// Host is the operator's own.
	Host github.Host

	listedOrigins []string
	app           *github.Credentials
	appAccess     []grant
}

// grant lets a namespace use the operator's App for an owner.
type grant struct{ namespace, owner string }

const wildcard = "*"

// NewPolicy checks the operator's settings.
func NewPolicy(options Options) (Policy, error) {
	var policy Policy
	var err error
	if policy.Host, err = github.HostOfAPI(cmp.Or(strings.TrimSpace(options.APIURL), github.PublicAPI)); err != nil {
		return Policy{}, fmt.Errorf("--github-api-url (GITHUB_V3_API_URL): %w: give an address such as https://git.acme.example/api/v3", err)
	}
	if policy.listedOrigins, err = parseHosts(options.Hosts); err != nil {
		return Policy{}, fmt.Errorf("--github-hosts (GITHUB_HOSTS): %w: list exact hosts, such as git.acme.example,git.acme.test:8443", err)
	}
	if policy.appAccess, err = parseAppAccess(options.AppAccess); err != nil {
		return Policy{}, fmt.Errorf("--app-access (APP_ACCESS): %w: list namespace=owner pairs, such as ci=acme,tools=*", err)
	}
	if policy.app, err = parseOperatorApp(trim(options.AppID), trim(options.AppPrivateKey)); err != nil {
		return Policy{}, err
	}
	return policy, nil
}

// HostOf returns the GitHub that a pool names, if the pool may use it.
func (p Policy) HostOf(gar *v1alpha1.GithubActionRunner) (github.Host, error) {
	if gar.Spec.GitHubURL == "" {
		return p.Host, nil
	}
	origin, err := github.ParseOrigin(gar.Spec.GitHubURL)
	if err != nil {
		return github.Host{}, problem.New(v1alpha1.ReasonHostNotAllowed, "spec.githubURL cannot be used: %v.", err).
			WithFix("Give a web address such as https://git.acme.example.")
	}
	if origin == p.Host.Web {
		return p.Host, nil
	}
	if host, ok := github.HostedAt(origin); ok {
		return host, nil
	}
	if slices.Contains(p.listedOrigins, origin) {
		return github.EnterpriseServerAt(origin), nil
	}
	return github.Host{}, problem.New(v1alpha1.ReasonHostNotAllowed, "spec.githubURL %.255q is not a host that the operator may call.", origin).
		WithFix("Correct it, or have it added to the operator's --github-hosts.")
}

func (p Policy) grantsApp(namespace, owner string) bool {
	return len(p.appAccess) == 0 || slices.ContainsFunc(p.appAccess, func(g grant) bool {
		return (g.namespace == wildcard || g.namespace == namespace) && (g.owner == wildcard || strings.EqualFold(g.owner, owner))
	})
}

func parseHosts(list string) ([]string, error) {
	var origins []string
	for i, entry := range splitList(list) {
		addresses := []string{entry}
		if !strings.Contains(entry, "://") {
			addresses = []string{"https://" + entry, "http://" + entry}
		}
		for _, address := range addresses {
			origin, err := github.ParseOrigin(address)
			if err != nil {
				return nil, fmt.Errorf("entry %d: %w", i+1, err)
			}
			origins = append(origins, origin)
		}
	}
	return origins, nil
}

func parseAppAccess(list string) ([]grant, error) {
	var grants []grant
	for _, entry := range splitList(list) {
		namespace, owner, _ := strings.Cut(entry, "=")
		namespaceOK := namespace == wildcard || len(validation.IsDNS1123Label(namespace)) == 0
		if !namespaceOK || owner != wildcard && !github.IsOwnerName(owner) {
			return nil, fmt.Errorf("%q is not a pair", entry)
		}
		grants = append(grants, grant{namespace, owner})
	}
	// No grants would open the App to all, which cannot be what was meant.
	if len(grants) == 0 && strings.TrimSpace(list) != "" {
		return nil, errors.New("it has no pair")
	}
	return grants, nil
}

func splitList(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func parseOperatorApp(id, key string) (*github.Credentials, error) {
	if id == "" && key == "" {
		return nil, nil
	}
	app, err := parseAppID(id)
	if err != nil {
		return nil, fmt.Errorf("GITHUB_APP_INTEGRATION_ID %w: give the App ID or the client ID from the App's settings, or unset GITHUB_APP_PRIVATE_KEY too", err)
	}
	if app.PrivateKey, err = parsePrivateKey(key); err != nil {
		return nil, fmt.Errorf("GITHUB_APP_PRIVATE_KEY %w: give the whole .pem file from the App's settings, or unset GITHUB_APP_INTEGRATION_ID too", err)
	}
	return &app, nil
}

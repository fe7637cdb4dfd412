package github

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
)

// Host is one GitHub. Both addresses are normalised and have no trailing slash.
type Host struct{ Web, API string }

// PublicAPI is the REST address of github.com.
const PublicAPI = "https://api.github.com"

var (
	publicGitHub = Host{Web: "https://github.com", API: PublicAPI}

	dataResidencyWeb = regexp.MustCompile(`^https://[a-z0-9][a-z0-9-]*\.ghe\.com$`)
	// Only ASCII passes, so that no letter of another script can imitate one of an allowed name.
	hostAndPort = regexp.MustCompile(`^([A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*|\[[0-9A-Fa-f:.]+\])(:[0-9]{1,5})?$`)
	defaultPort = map[string]string{"http": ":80", "https": ":443"}
)

// parseAddress splits an http or https URL into its normalised origin and its path. Its errors do not repeat the
// input, which may hold a password.
func parseAddress(address string) (origin, path string, err error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	switch {
	case err != nil:
		return "", "", errors.New("it is not a URL")
	case defaultPort[parsed.Scheme] == "":
		return "", "", errors.New("it does not start with https:// or http://")
	case parsed.User != nil || parsed.RawQuery != "" || parsed.Fragment != "":
		return "", "", errors.New("it has a login, a query or a fragment")
	case !hostAndPort.MatchString(parsed.Host):
		return "", "", errors.New("its host is not a plain name or address")
	}
	return originOf(parsed), strings.TrimRight(parsed.EscapedPath(), "/"), nil
}

// ParseOrigin returns the normalised form of a web address that has no path.
func ParseOrigin(address string) (string, error) {
	origin, path, err := parseAddress(address)
	if err == nil && path != "" {
		return "", errors.New("it has a path")
	}
	return origin, err
}

func originOf(address *url.URL) string {
	return address.Scheme + "://" + strings.TrimSuffix(strings.ToLower(address.Host), defaultPort[address.Scheme])
}

// HostedAt returns the GitHub at a web origin, if GitHub itself runs it.
func HostedAt(web string) (Host, bool) {
	switch {
	case web == publicGitHub.Web || web == "https://www.github.com":
		return publicGitHub, true
	case dataResidencyWeb.MatchString(web):
		return Host{Web: web, API: strings.Replace(web, "://", "://api.", 1)}, true
	default:
		return Host{}, false
	}
}

// EnterpriseServerAt returns the GitHub Enterprise Server at a web origin.
func EnterpriseServerAt(web string) Host { return Host{Web: web, API: web + "/api/v3"} }

// HostOfAPI returns the GitHub whose REST API is at address.
func HostOfAPI(address string) (Host, error) {
	origin, path, err := parseAddress(address)
	if err != nil {
		return Host{}, err
	}
	if host, ok := HostedAt(strings.Replace(origin, "://api.", "://", 1)); ok {
		return host, nil
	}
	return Host{Web: origin, API: origin + path}, nil
}

// name is the host as logs and metrics show it.
func (h Host) name() string {
	_, name, _ := strings.Cut(h.Web, "://")
	return name
}

// maySendTokenTo reports whether a token that this host issued may go to an address that it named. The Actions service
// lives on hosts of its own, so only the loss of encryption is refused.
func (h Host) maySendTokenTo(address *url.URL) bool {
	return address.Host != "" && address.User == nil &&
		(address.Scheme == "https" || address.Scheme == "http" && strings.HasPrefix(h.API, "http://"))
}

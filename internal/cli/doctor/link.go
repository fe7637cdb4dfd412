package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/runneroperator/runner-operator/internal/github"
)

// Link is the job or run that a URL names.
type Link struct {
	// Host is only ever compared with the hosts of pools. No request goes to it.
	Host string
	// Repository is owner/name.
	Repository string
	// At least one of RunID and JobID is set. Attempt is zero for the latest.
	RunID, JobID int64
	Attempt      int
}

var (
	// pastedURL finds a URL among the brackets, quotes and words that come with it from a chat or a mail.
	pastedURL = regexp.MustCompile("(?i)(https?://)?[^\\s<>()\"'`|/\\[\\]]*(\\[[0-9a-f:]+\\](:\\d+)?)?/[^\\s<>()\"'`|\\[\\]]+")
	// linkPath matches what follows the repository: a run, with its attempt or job, or else a job alone.
	linkPath = regexp.MustCompile(`^(?:/api/v3/repos|/repos)??/([^/]+/[^/]+)/(?:` +
		`actions/runs/(?P<run>\d+)(?:/attempts/(?P<attempt>\d+))?(?:/jobs?/(?P<job>\d+))?` +
		`|(?:actions/jobs|runs|commit/\w+/checks)/(?P<check>\d+)` +
		`|(?:pull/\d+|commit/\w+)/checks)(?:/|$)`)
)

// The error does not repeat the URL, which may hold a login.
var errNoLink = errors.New("that is neither a pool's name nor the URL of a job or run, " +
	"such as https://github.com/acme/web/actions/runs/123/job/456: copy the address of the job's page")

// IsLink tells a URL from a pool's name, which has no slash.
func IsLink(argument string) bool { return strings.Contains(argument, "/") }

// ParseLink reads the URL of a job or run, from GitHub's web site or its API.
func ParseLink(text string) (Link, error) {
	for _, address := range pastedURL.FindAllString(text, -1) {
		if link, ok := parseAddress(strings.TrimRight(address, ".,;:!")); ok {
			return link, nil
		}
	}
	return Link{}, errNoLink
}

func parseAddress(address string) (link Link, ok bool) {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return Link{}, false
	}
	parts := linkPath.FindStringSubmatch(parsed.Path)
	if parts == nil {
		return Link{}, false
	}
	part := func(name string) string { return parts[linkPath.SubexpIndex(name)] }
	link = Link{Host: github.HostOfURL(address), Repository: parts[1], RunID: number(part("run"))}
	link.JobID = number(cmp.Or(part("job"), part("check"), parsed.Query().Get("check_run_id")))
	link.Attempt, _ = strconv.Atoi(part("attempt"))
	return link, link.Host != "" && github.IsFullName(link.Repository) && (link.RunID > 0 || link.JobID > 0)
}

func number(digits string) int64 {
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil && n > 0 {
		return n
	}
	return 0
}

func (l Link) isOn(host github.Host) bool {
	web := github.HostOfURL(host.Web)
	return l.Host == web || l.Host == "www."+web || l.Host == github.HostOfURL(host.API)
}

// isIn reports whether runners of a scope may get the link's jobs. Which organizations an enterprise has is not known.
func (l Link) isIn(scope github.Scope) bool {
	owner, name, _ := strings.Cut(l.Repository, "/")
	return scope.Enterprise != "" || strings.EqualFold(owner, scope.Owner) && (scope.Repository == "" || strings.EqualFold(name, scope.Repository))
}

func (l Link) String() string {
	if l.RunID == 0 {
		return fmt.Sprintf("job %d of %s", l.JobID, l.Repository)
	}
	return fmt.Sprintf("run %d of %s", l.RunID, l.Repository)
}

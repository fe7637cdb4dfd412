package queue

import (
	"strings"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
)

// coverage is the repositories whose jobs a pool counts.
type coverage struct {
	host  string
	scope github.Scope
	// listed holds owner/name by its lower case. It is nil where the pool takes its whole scope.
	listed map[string]string
	// hinted is like listed, for the repositories that had jobs before a restart.
	hinted map[string]string
	// outside holds the entries of the pool's list that name no repository of its scope.
	outside []string
}

func newCoverage(target github.Target, repositories, hinted []string) coverage {
	c := coverage{host: github.HostOfURL(target.Host.Web), scope: target.Scope}
	if c.scope.Repository != "" {
		repositories = append([]string{c.scope.Repository}, repositories...)
	}
	if len(repositories) > 0 {
		c.listed, c.outside = c.resolve(repositories)
	} else {
		c.hinted, _ = c.resolve(hinted[:min(len(hinted), v1alpha1.MaxHintedRepositories)])
	}
	return c
}

func (c coverage) resolve(entries []string) (inside map[string]string, outside []string) {
	inside = map[string]string{}
	for _, entry := range entries {
		name := entry
		if !strings.Contains(name, "/") {
			name = c.scope.Owner + "/" + name
		}
		if github.IsFullName(name) && (c.scope.Enterprise != "" || c.inScope(name)) {
			inside[strings.ToLower(name)] = name
		} else {
			outside = append(outside, entry)
		}
	}
	return inside, outside
}

func (c coverage) covers(r *repository) bool {
	switch {
	case r.key.host != c.host:
		return false
	case c.listed != nil:
		return c.listed[r.key.name] != ""
	case c.scope.Enterprise == "":
		return c.inScope(r.key.name)
	case r.enterprise == "":
		return c.hinted[r.key.name] != ""
	default:
		return strings.EqualFold(r.enterprise, c.scope.Enterprise)
	}
}

func (c coverage) inScope(fullName string) bool {
	owner, name, _ := strings.Cut(fullName, "/")
	return strings.EqualFold(owner, c.scope.Owner) && (c.scope.Repository == "" || strings.EqualFold(name, c.scope.Repository))
}

// discovers reports whether the pool must ask GitHub which repositories to poll.
func (c coverage) discovers() bool { return c.listed == nil && c.scope.Enterprise == "" }

// breadth orders scopes from the narrowest.
func (c coverage) breadth() int {
	switch {
	case c.scope.Repository != "":
		return 0
	case c.scope.Enterprise == "" && c.listed != nil:
		return 1
	case c.scope.Enterprise == "":
		return 2
	case c.listed != nil:
		return 3
	default:
		return 4
	}
}

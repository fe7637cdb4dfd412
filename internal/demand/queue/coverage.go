package queue

import (
	"strings"

	"github.com/runneroperator/runner-operator/internal/github"
)

// repositoryKey names a repository in lower case, since GitHub ignores case.
type repositoryKey struct {
	host string
	// name is owner/name.
	name string
}

// coverage is the repositories whose jobs a pool counts.
type coverage struct {
	host  string
	scope github.Scope
	// listed holds owner/name by its lower case. It is nil where the pool takes its whole scope.
	listed map[string]string
	// outside holds the entries of the pool's list that name no repository of its scope.
	outside []string
}

func newCoverage(target github.Target, repositories []string) coverage {
	c := coverage{host: github.HostOfURL(target.Host.Web), scope: target.Scope}
	if c.scope.Repository != "" {
		repositories = append([]string{c.scope.Repository}, repositories...)
	}
	if len(repositories) > 0 {
		c.listed = map[string]string{}
	}
	for _, entry := range repositories {
		name := entry
		if !strings.Contains(name, "/") {
			name = c.scope.Owner + "/" + name
		}
		if github.IsFullName(name) && (c.scope.Enterprise != "" || c.owns(name)) {
			c.listed[strings.ToLower(name)] = name
		} else {
			c.outside = append(c.outside, entry)
		}
	}
	return c
}

func (c coverage) covers(r *trackedRepository) bool {
	switch {
	case r.key.host != c.host:
		return false
	case c.listed != nil:
		return c.listed[r.key.name] != ""
	case c.scope.Enterprise != "":
		return strings.EqualFold(r.enterprise, c.scope.Enterprise)
	default:
		return c.owns(r.key.name)
	}
}

func (c coverage) owns(fullName string) bool {
	owner, name, _ := strings.Cut(fullName, "/")
	return strings.EqualFold(owner, c.scope.Owner) && (c.scope.Repository == "" || strings.EqualFold(name, c.scope.Repository))
}

// discovers reports whether the pool must ask GitHub which repositories to poll.
func (c coverage) discovers() bool {
	return c.listed == nil && c.scope.Enterprise == ""
}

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

package fakegithub

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const (
	defaultGroupID = 1
	// inheritedDefaultID is the id under which an organization sees its enterprise's Default group.
	inheritedDefaultID = 2
)

// GroupSpec is a runner group's name and access policy. Like GitHub's default, the zero policy excludes public
// repositories. A job that no group admits stays queued. Repository runners have no policy.
type GroupSpec struct {
	Name         string // default: Default
	AllowsPublic bool
	Repositories []string // owner/name; when set, the visibility is "selected"
	Workflows    []string // values of JobSpec.Workflow, or as owner/name/.github/workflows/ci.yml@refs/heads/main; when set, the group is restricted to them
}

type group struct {
	GroupSpec
	id int64
}

// AddGroup creates a runner group and returns its id. Every scope starts with "Default", id 1.
// An organization also lists the groups of its enterprise, as inherited, but cannot register runners in them.
func (s *Server) AddGroup(in Scope, name string) int64 {
	defer s.lock()()
	return s.ensureGroup(s.ensureScope(in), name).id
}

// SetGroup creates a runner group or replaces its policy, and returns its id.
func (s *Server) SetGroup(in Scope, spec GroupSpec) int64 {
	defer s.lock()()
	g := s.ensureGroup(s.ensureScope(in), spec.Name)
	spec.Name = g.Name
	g.GroupSpec = spec
	s.routeQueuedJobs()
	return g.id
}

func (s *Server) ensureGroup(sc *scope, name string) *group {
	g, ok := sc.groupNamed(name)
	if !ok {
		g = &group{GroupSpec{Name: name}, s.nextID()}
		sc.groups = append(sc.groups, g)
	}
	return g
}

func (sc *scope) groupWhere(match func(*group) bool) (*group, bool) {
	if i := slices.IndexFunc(sc.groups, match); i >= 0 {
		return sc.groups[i], true
	}
	return nil, false
}

func (sc *scope) groupNamed(name string) (*group, bool) {
	return sc.groupWhere(func(g *group) bool { return strings.EqualFold(g.Name, cmp.Or(name, "Default")) })
}

func (sc *scope) groupByID(id int64) (*group, bool) {
	return sc.groupWhere(func(g *group) bool { return g.id == id })
}

func (g *group) admits(j *job) bool {
	return (g.AllowsPublic || !j.run.repo.public) && allows(g.Repositories, j.Repository) &&
		(allows(g.Workflows, j.Workflow) || allows(g.Workflows, j.Repository+"/"+workflowPath(j.Workflow)+"@refs/heads/main"))
}

func (s *Server) listGroupRepos(c *call) reply {
	g, ok := c.scope.groupByID(c.id("id"))
	if !ok {
		return notFound()
	}
	repos := each(paged(s, c, g.Repositories), func(name string) object { return s.minimalRepoJSON(s.ensureRepo(name)) })
	return reply{http.StatusOK, object{"total_count": len(g.Repositories), "repositories": repos}}
}

func (s *Server) listGroups(c *call) reply {
	groups := each(c.scope.groups, func(g *group) object { return s.groupJSON(c, g, false) })
	if owner := s.accounts[c.scope.key().Owner]; owner != nil && owner.enterprise != "" {
		enterprise := s.scopes[Enterprise(owner.enterprise).key()]
		inherited := each(enterprise.groups, func(g *group) object { return s.groupJSON(c, g, true) })
		if s.settings.InheritedGroupsFirst {
			groups = append(inherited, groups...)
		} else {
			groups = append(groups, inherited...)
		}
	}
	return reply{http.StatusOK, object{"total_count": len(groups), "runner_groups": paged(s, c, groups)}}
}

func (s *Server) groupJSON(c *call, g *group, inherited bool) object {
	id, visibility := g.id, "all"
	if inherited && id == defaultGroupID {
		id = inheritedDefaultID
	}
	if len(g.Repositories) > 0 {
		visibility = "selected"
	}
	return object{
		"id": id, "name": g.Name, "visibility": visibility, "default": g.id == defaultGroupID, "inherited": inherited,
		"allows_public_repositories": g.AllowsPublic, "restricted_to_workflows": len(g.Workflows) > 0,
		"selected_workflows": append([]string{}, g.Workflows...), "runners_url": fmt.Sprintf("%s%s/%d/runners", s.URL, c.URL.Path, id),
	}
}

package github

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// DefaultGroupID is the runner group of every repository, and the default one elsewhere.
	DefaultGroupID = 1

	maxGroupPages = 100
	groupsTTL     = 10 * time.Minute
	// missingGroupTTL is how long a group is taken to be missing before GitHub is asked again.
	missingGroupTTL = time.Second
)

// Group is a runner group, with the policy that decides which jobs reach its runners.
type Group struct {
	ID      int64
	Name    string
	Default bool
	// Inherited is set on an enterprise's group that an organization sees.
	Inherited bool
	// Visibility is "all", "selected" or "private". It says which repositories, or organizations, may use the group.
	Visibility               string
	AllowsPublicRepositories bool `json:"allows_public_repositories"`
	// RestrictedToWorkflows limits the group to SelectedWorkflows, which callers must not change.
	RestrictedToWorkflows bool     `json:"restricted_to_workflows"`
	SelectedWorkflows     []string `json:"selected_workflows"`
}

type groupsBody struct {
	Groups []Group `json:"runner_groups"`
}

func (b groupsBody) Items() ([]Group, bool) { return b.Groups, b.Groups != nil }

// CheckGroup returns nil if runners can join the group. The answer is cached.
func (c *Client) CheckGroup(ctx context.Context, group string) error {
	_, err := c.groupID(ctx, group)
	return err
}

// Group returns the scope's runner group of that name, or its default one if name is empty. It returns nil for a
// repository's default group, which has no policy. The answer is cached.
func (c *Client) Group(ctx context.Context, name string) (*Group, error) {
	if scope := c.target.Scope; scope.Repository != "" {
		if scope.meansDefaultGroup(name) {
			return nil, nil
		}
		return nil, c.target.groupNotFound(name)
	}
	for range 2 {
		groups, failure := c.shared.listGroups(ctx)
		if failure != nil {
			return nil, c.errorOf(failure)
		}
		// An organization also sees its enterprise's groups, under names that may repeat. Its own come first.
		for _, inherited := range []bool{false, true} {
			if i := slices.IndexFunc(groups, func(g Group) bool {
				return g.Inherited == inherited && (strings.EqualFold(g.Name, name) || name == "" && g.Default)
			}); i >= 0 {
				return new(groups[i]), nil
			}
		}
		c.shared.groups.expireBefore(time.Now().Add(-missingGroupTTL))
	}
	return nil, c.target.groupNotFound(name)
}

func (c *Client) groupID(ctx context.Context, name string) (int64, error) {
	if c.target.Scope.meansDefaultGroup(name) {
		return DefaultGroupID, nil
	}
	group, err := c.Group(ctx, name)
	if err != nil {
		return 0, err
	}
	return group.ID, nil
}

func (s Scope) meansDefaultGroup(group string) bool {
	return group == "" || s.Repository != "" && strings.EqualFold(group, "default")
}

func (s *sharedScope) listGroups(ctx context.Context) ([]Group, *callError) {
	c := call{op: opListGroups}
	return s.groups.get(ctx, c, func(ctx context.Context) cached[[]Group] {
		groups, failure := readItems[groupsBody](ctx, s.api, list[Group]{
			call: c, path: s.scope.path() + "/actions/runner-groups", maxPages: maxGroupPages, cache: s.groupPages,
		})
		if failure != nil {
			return cached[[]Group]{err: failure}
		}
		return cached[[]Group]{value: groups, expires: time.Now().Add(groupsTTL)}
	})
}

var opListGroupRepositories = &operation{name: "list_group_repositories", doing: "listing a runner group's repositories"}

type groupRepositoriesBody struct{ Repositories repositoriesBody }

func (b groupRepositoriesBody) Items() ([]string, bool) { return b.Repositories.Items() }

// GroupRepositories returns, as owner/name, the repositories that an organization has selected for a runner group.
func (c *Client) GroupRepositories(ctx context.Context, groupID int64) ([]string, error) {
	names, failure := readItems[groupRepositoriesBody](ctx, c.shared.api, list[string]{
		call: call{op: opListGroupRepositories}, maxPages: maxGroupPages,
		path: fmt.Sprintf("%s/actions/runner-groups/%d/repositories", c.target.Scope.path(), groupID),
	})
	return names, c.errorOf(failure)
}

// IsPublic reports whether the repository owner/name is public. Runner groups exclude such a repository by default.
func (c *Client) IsPublic(ctx context.Context, repository string) (bool, error) {
	scope, err := repositoryScope(repository)
	if err != nil {
		return false, err
	}
	what := call{op: opGetRepository, about: scope}
	found, _, err := c.shared.api.Repositories.Get(what.in(ctx), scope.Owner, scope.Repository)
	if err == nil && found.Private == nil {
		err = errIncomplete
	}
	return err == nil && !found.GetPrivate(), c.errorOf(errorIn(what, err))
}

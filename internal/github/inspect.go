package github

import (
	"context"
	"fmt"
	"net/url"
	"slices"

	"github.com/actions/scaleset"
)

var opSetList = serviceOperation("list", "listing scale sets")

// FirstRunners reads the first runners of the scope, one to a page. It pages and caches as ListRunners does, which
// needs more than a hundred runners to reach a second page.
func (c *Client) FirstRunners(ctx context.Context, count int) ([]Runner, error) {
	first := c.shared.runnerList()
	first.query, first.maxPages, first.firstPagesSuffice = url.Values{"per_page": {"1"}}, count, true
	runners, failure := readItems[runnersBody](ctx, c.shared.api, first)
	return runners, c.errorOf(failure)
}

// SharesETagOfEmptyLists looks up two names that begin with absent, the second with the ETag of the first.
func (c *Client) SharesETagOfEmptyLists(ctx context.Context, absent string) (bool, error) {
	lookUp := func(name string, known *page[Runner]) (*page[Runner], *callError) {
		named := list[Runner]{path: c.shared.runnersPath(), query: url.Values{"name": {name}}}
		return readPageIfChanged[runnersBody](ctx, c.shared.api, call{op: opFindRunner, runner: name}, named.pagePath(1), known)
	}
	first, failure := lookUp(absent+"-1", nil)
	if failure != nil {
		return false, c.errorOf(failure)
	}
	second, failure := lookUp(absent+"-2", first)
	return second == first, c.errorOf(failure)
}

// Groups returns the scope's runner groups in GitHub's order, and none for a repository. The answer is cached.
func (c *Client) Groups(ctx context.Context) ([]Group, error) {
	if c.target.Scope.Repository != "" {
		return nil, nil
	}
	groups, failure := c.shared.listGroups(ctx)
	return slices.Clone(groups), c.errorOf(failure)
}

// List returns the scale sets of a group.
func (s ScaleSets) List(ctx context.Context, groupID int) ([]scaleset.RunnerScaleSet, error) {
	sets, failure := listFromService[scaleset.RunnerScaleSet](ctx, s.client.shared, opSetList, fmt.Sprintf("runtime/runnerscalesets?runnerGroupId=%d", groupID))
	return sets, s.client.errorOf(failure)
}

// FiltersByName reports whether the server answers with no runner when it is asked for a name that none has.
func (c *Client) FiltersByName(ctx context.Context, absent string) (bool, error) {
	named := list[Runner]{call: call{op: opFindRunner, runner: absent}, path: c.shared.runnersPath(), query: url.Values{"name": {absent}}, maxPages: 1, firstPagesSuffice: true}
	runners, failure := readItems[runnersBody](ctx, c.shared.api, named)
	return len(runners) == 0, c.errorOf(failure)
}

// LookUpRunner asks the service about a runner as a pool in a large scope does. It reports false if the answer lacks
// the runner's state.
func (s ScaleSets) LookUpRunner(ctx context.Context, name string) (_ Entry, hasState bool, _ error) {
	answer, failure := s.client.shared.findAgent(ctx, name)
	entry, complete := answer.entry()
	return entry, complete, s.client.errorOf(failure)
}

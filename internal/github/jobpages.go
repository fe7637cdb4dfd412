package github

import (
	"context"
	"net/http"
)

// PageTag is all that a reader must keep of a page to learn, at no cost to the rate limit, that it has not changed.
type PageTag struct {
	etag string
	more bool
}

// JobPage is one page of a run's jobs.
type JobPage struct {
	Tag PageTag
	// Unchanged is set if the page is still the one that the reader's tag stands for. Jobs is then empty.
	Unchanged bool
	Jobs      []WorkflowJob
}

// RunJobPages is RunJobs for a reader that keeps the jobs itself, and has the tags of its last read. The client caches
// nothing, so any number of runs can be followed.
func (c *Client) RunJobPages(ctx context.Context, repository string, runID int64, tags []PageTag) ([]JobPage, error) {
	scope, err := repositoryScope(repository)
	if err != nil {
		return nil, err
	}
	l := jobList(scope, runID)
	var pages []JobPage
	for i := 0; i == 0 || i < l.maxPages && pages[i-1].Tag.more; i++ {
		var known *page[WorkflowJob]
		if i < len(tags) {
			known = &page[WorkflowJob]{etag: tags[i].etag, more: tags[i].more}
		}
		current, failure := readPageIfChanged[jobsBody](ctx, c.shared.api, l.call, l.pagePath(i+1), known)
		if failure.is(opListJobs, http.StatusNotFound) {
			return nil, nil
		} else if failure != nil {
			return nil, c.errorOf(failure)
		}
		pages = append(pages, JobPage{
			Tag: PageTag{current.etag, current.more}, Unchanged: current == known, Jobs: inRepository(repository, current.items),
		})
	}
	return pages, nil
}

package github

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"sync"

	"k8s.io/utils/lru"
)

const (
	pageSize = 100
	// pageOverhead is what a cached page weighs beside its items, in items.
	pageOverhead = 2
)

// page is one decoded page of a list. It never changes, so an unchanged list yields the same pointers.
type page[T any] struct {
	etag  string
	items []T
	more  bool
	// shared is set on a page that stands for all the empty lists of a cache.
	shared bool
}

// pageBody is a page as GitHub sends it.
type pageBody[T any] interface {
	// Items returns false if the list is absent, so that a proxy's reply cannot pass for an empty list.
	Items() ([]T, bool)
}

// list says how to read one of GitHub's lists.
type list[T any] struct {
	call
	path  string
	query url.Values
	// maxPages bounds the read. A longer list is an error, unless firstPagesSuffice.
	maxPages          int
	firstPagesSuffice bool
	// cache is nil for a list that is read once.
	cache *pageCache[T]
}

func (l list[T]) pagePath(number int) string {
	query := url.Values{"per_page": {strconv.Itoa(pageSize)}, "page": {strconv.Itoa(number)}}
	maps.Copy(query, l.query)
	return l.path + "?" + query.Encode()
}

// readPages reads a list, asking for each page only if it has changed. A Link header only tells that there is
// another page: its address is never used.
func readPages[Body pageBody[T], T any](ctx context.Context, api rest, l list[T]) ([]*page[T], *callError) {
	var pages []*page[T]
	for number := 1; number <= l.maxPages; number++ {
		current, failure := readPage[Body](ctx, api, l, l.pagePath(number))
		if failure != nil {
			return nil, failure
		}
		pages = append(pages, current)
		if !current.more {
			return pages, nil
		}
	}
	if l.firstPagesSuffice {
		return pages, nil
	}
	return nil, &callError{call: l.call, kind: malformed, detail: fmt.Sprintf("its list has more than %d pages", l.maxPages)}
}

func readPage[Body pageBody[T], T any](ctx context.Context, api rest, l list[T], path string) (*page[T], *callError) {
	current, failure := readPageIfChanged[Body](ctx, api, l.call, path, l.cache.get(path))
	if failure == nil {
		l.cache.put(path, current)
	}
	return current, failure
}

// readPageIfChanged returns known, which may be nil, if the page is still the same.
func readPageIfChanged[Body pageBody[T], T any](ctx context.Context, api rest, c call, path string, known *page[T]) (*page[T], *callError) {
	done, err := awaitPacer(ctx)
	if err != nil {
		return nil, networkError(c, err)
	}
	defer done()
	what := request{call: c, method: http.MethodGet, path: path}
	if known != nil {
		what.etag = known.etag
	}
	var body Body
	resp, failure := api.do(ctx, what, &body)
	if failure != nil {
		return nil, failure
	}
	if resp.StatusCode == http.StatusNotModified {
		return known, nil
	}
	items, ok := body.Items()
	if !ok {
		return nil, unexpectedReply(c)
	}
	return &page[T]{etag: resp.Header.Get("ETag"), items: items, more: resp.NextPage != 0}, nil
}

// readItems reads a whole list into a new slice.
func readItems[Body pageBody[T], T any](ctx context.Context, api rest, l list[T]) ([]T, *callError) {
	pages, failure := readPages[Body](ctx, api, l)
	var items []T
	for _, page := range pages {
		items = append(items, page.items...)
	}
	return items, failure
}

// pageCache keeps the most recently used pages, up to a number of items. A nil one keeps nothing.
type pageCache[T any] struct {
	mu    sync.Mutex
	pages *lru.Cache
	// room is how many more items fit.
	room  int
	empty emptyPages[T]
}

func newPageCache[T any](maxItems int) *pageCache[T] {
	cache := &pageCache[T]{room: maxItems}
	cache.pages = lru.NewWithEvictionFunc(0, func(_ lru.Key, evicted any) { cache.room += evicted.(*page[T]).weight() })
	return cache
}

func (p *page[T]) weight() int { return len(p.items) + pageOverhead }

func (c *pageCache[T]) get(path string) *page[T] {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	cached, _ := c.pages.Get(path)
	found, _ := cached.(*page[T])
	return c.empty.likeliest(found)
}

func (c *pageCache[T]) forget(path string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pages.Remove(path)
}

func (c *pageCache[T]) put(path string, fresh *page[T]) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	fresh = c.empty.record(path, fresh)
	c.pages.Remove(path)
	c.pages.Add(path, fresh)
	for c.room -= fresh.weight(); c.room < 0; {
		c.pages.RemoveOldest()
	}
}

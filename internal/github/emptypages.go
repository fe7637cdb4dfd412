package github

// emptyPages lets the empty lists of a cache share an ETag. github.com is reported to make an ETag from the token and
// the body alone. A new token then costs a few requests, and not one for each empty list. An ETag is shared only once
// two addresses have answered with it, so a server that works otherwise is asked with each list's own.
type emptyPages[T any] struct {
	// shared is nil until then.
	shared *page[T]
	// candidate is the latest other ETag of an empty list, and candidatePath is where it came from.
	candidate, candidatePath string
}

// record returns the page to cache for what path has answered.
func (e *emptyPages[T]) record(path string, p *page[T]) *page[T] {
	switch {
	case len(p.items) > 0 || p.more || p.etag == "":
		return p
	case e.shared != nil && p.etag == e.shared.etag:
	case p.etag == e.candidate && path != e.candidatePath:
		e.shared = &page[T]{etag: p.etag, shared: true}
	default:
		e.candidate, e.candidatePath = p.etag, path
		return p
	}
	return e.shared
}

// likeliest returns the page that a list most likely still has, given the cached one, which may be nil.
func (e *emptyPages[T]) likeliest(cached *page[T]) *page[T] {
	if cached == nil || cached.shared {
		return e.shared
	}
	return cached
}

package github

import (
	"context"
	"net/http"

	gogithub "github.com/google/go-github/v33/github"
)

// rest is go-github's client. Its typed calls are used where v33 has them, except for lists, which need conditional
// requests and fields that v33 lacks. The other calls go through do.
type rest struct{ *gogithub.Client }

type request struct {
	call
	method string
	// path is relative to the API's root, and escaped.
	path string
	body any
	etag string
}

func (s *sharedScope) restVia(transport http.RoundTripper) rest {
	client := gogithub.NewClient(&http.Client{Transport: transport})
	client.BaseURL = s.transport.host.apiURL()
	return rest{client}
}

// do decodes the reply into result, which may be nil. A 304 is a success that leaves result alone.
func (r rest) do(ctx context.Context, what request, result any) (*gogithub.Response, *callError) {
	req, err := r.NewRequest(what.method, what.path, what.body)
	if err != nil {
		return nil, errorIn(what.call, err)
	}
	if what.etag != "" {
		req.Header.Set("If-None-Match", what.etag)
	}
	resp, err := r.Do(what.in(ctx), req, result)
	if what.etag != "" && resp != nil && resp.StatusCode == http.StatusNotModified {
		return resp, nil
	}
	return resp, errorIn(what.call, err)
}

package webhook

import (
	"context"
	"net/http"
	"net/http/httputil"
	"net/url"
)

const (
	// headerForwarded keeps two replicas that each take the other for the leader from passing a delivery around.
	headerForwarded = "X-Runner-Operator-Forwarded"

	// forwardTimeout leaves time to answer GitHub.
	forwardTimeout      = deliveryTimeout / 2
	maxIdleForwardConns = 32
)

// onLeader serves a delivery with next if this replica leads, and otherwise forwards it to the leader.
func onLeader(leader func() (self bool, addr string), next http.Handler) http.Handler {
	if leader == nil {
		return next
	}
	// It uses no proxy, and closes an idle connection before the leader does.
	transport := &http.Transport{MaxIdleConnsPerHost: maxIdleForwardConns, IdleConnTimeout: idleTimeout / 2}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		self, addr := leader()
		switch {
		case self:
			next.ServeHTTP(w, r)
		case addr == "" || r.Header.Get(headerForwarded) != "":
			unavailable(w, "the operator has no leader at the moment")
		default:
			ctx, cancel := context.WithTimeout(r.Context(), forwardTimeout)
			defer cancel()
			proxyTo(addr, transport).ServeHTTP(w, r.WithContext(ctx))
		}
	})
}

func proxyTo(addr string, transport http.RoundTripper) *httputil.ReverseProxy {
	return &httputil.ReverseProxy{
		Transport: transport,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: addr})
			r.Out.Header.Set(headerForwarded, "1")
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
			unavailable(w, "the operator's leader did not answer")
		},
	}
}

func unavailable(w http.ResponseWriter, why string) {
	http.Error(w, why+": the next poll finds the job", http.StatusServiceUnavailable)
}

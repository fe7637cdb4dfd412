package verify

import (
	"net/http"
	"testing"

	"github.com/runneroperator/runner-operator/internal/cli/verdict"
)

func TestTheLookupsOfALargeScopeAreChecked(t *testing.T) {
	withoutFilter := func(w http.ResponseWriter, r *http.Request, github http.Handler) {
		query := r.URL.Query()
		query.Del("name")
		r.URL.RawQuery = query.Encode()
		github.ServeHTTP(w, r)
	}
	for _, tt := range []struct {
		check, text string
		status      verdict.Status
		path        string
		answer      interceptor
	}{
		{"name-filter", "other runners", verdict.Warning, "runners$", withoutFilter},
		{"set-runner-lookup", "no state", verdict.Warning, "agents$", rewriting(`"busy"`, `"other"`)},
		{"set-runner-lookup", "online or busy", verdict.Fault, "agents$", rewriting("offline", "online")},
	} {
		t.Run(tt.check+" "+tt.text, func(t *testing.T) {
			onFakeClock(t, func(f *fixture) {
				f.want(f.verify(withJob), tt.check, verdict.OK, "It")
				f.on("GET", tt.path, tt.answer)
				f.want(f.verify(withJob), tt.check, tt.status, tt.text)
				f.wantNothingLeft()
			})
		})
	}
}

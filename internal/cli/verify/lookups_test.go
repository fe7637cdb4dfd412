package verify

import (
	"testing"

	"github.com/runneroperator/runner-operator/internal/cli/verdict"
)

func TestALookupAtTheScaleSetServiceIsChecked(t *testing.T) {
	for _, tt := range []struct {
		check, text string
		status      verdict.Status
		path        string
		answer      interceptor
	}{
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

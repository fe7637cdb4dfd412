// Package figure lets a test on a virtual clock report its counts to the benchmark.
package figure

import (
	"fmt"
	"testing"
)

// Report gives the benchmark a figure, and fails the test if it is over the limit.
func Report(t *testing.T, name string, value, limit float64) {
	t.Helper()
	ReportNear(t, name, value, limit, 0)
}

// ReportNear lets the test pass while the figure is at most so much over its target. The benchmark still shows the miss.
func ReportNear(t *testing.T, name string, value, target, tolerated float64) {
	t.Helper()
	t.Attr("figure", fmt.Sprintf("%g %g %s", value, target, name))
	if limit := target + tolerated; value > limit {
		t.Errorf("%s: %g, want at most %g", name, value, limit)
	}
}

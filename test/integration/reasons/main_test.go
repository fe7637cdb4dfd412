// Package reasons_test shows, on the whole operator, that a pool says why its jobs wait, to people and to tools.
package reasons_test

import (
	"testing"

	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestMain(m *testing.M) { rigtest.Main(m) }

const manualPath = "../../../docs/operating.md"

// manifest returns a pool of at most 3 runners, with more lines of spec.
func manifest(name string, spec ...string) string {
	return rigtest.Manifest(name, append([]string{"maxRunners: 3"}, spec...)...)
}

// change merges YAML into the spec of the pool "ci".
func change(e *rigtest.Env, spec string) {
	e.T.Helper()
	e.PatchSpec("ci", "{"+spec+"}")
}

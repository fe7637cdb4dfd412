package reasons_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestTheManualHasARowForEveryConditionAndReason(t *testing.T) {
	manual, source := rigtest.ReadFile(t, manualPath), rigtest.ReadFile(t, "../../../api/v1alpha1/conditions.go")
	names := regexp.MustCompile(`(?m)^\t(?:Reason|Condition)\w+ .*= "(\w+)"`).FindAllStringSubmatch(source, -1)
	if constants := strings.Count(source, `= "`); len(names) != constants || constants == 0 {
		t.Fatalf("found %d of the %d constants in conditions.go", len(names), constants)
	}
	for _, name := range names {
		if !regexp.MustCompile("(?m)^\\| `" + name[1] + "` \\| [^|]+ \\| [^|]+ \\|$").MatchString(manual) {
			t.Errorf("docs/operating.md has no row for %s with both of its other cells filled", name[1])
		}
	}
}

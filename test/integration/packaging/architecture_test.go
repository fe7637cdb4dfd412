package packaging

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/runneroperator/runner-operator/internal/runner"
)

func TestTheArchitecturePageListsTheRunnersRulesInOrder(t *testing.T) {
	_, section, _ := strings.Cut(readFile(t, root+"docs/architecture.md"), "\n### The runner's rules\n")
	section, _, _ = strings.Cut(section, "\n#")
	var listed, want []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([^`]+)` \\| [^|]+ \\|$").FindAllStringSubmatch(section, -1) {
		listed = append(listed, row[1])
	}
	for _, rule := range runner.Rules {
		want = append(want, rule.Name)
	}
	if !slices.Equal(listed, want) {
		t.Errorf("docs/architecture.md lists the rules\n%v\nbut runner.Rules has\n%v", listed, want)
	}
}

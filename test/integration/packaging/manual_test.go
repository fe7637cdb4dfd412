package packaging

import (
	"errors"
	"flag"
	"regexp"
	"strings"
	"testing"

	"github.com/runneroperator/runner-operator/internal/options"
)

func TestTheManualNamesEveryFlagAndVariable(t *testing.T) {
	var names []string
	getenv := func(name string) string {
		names = append(names, name)
		return ""
	}
	var help strings.Builder
	if _, err := options.Parse("manager", []string{"--help"}, getenv, &help); !errors.Is(err, flag.ErrHelp) {
		t.Fatalf("--help gave %v", err)
	}
	flags := regexp.MustCompile(`(?m)^ +--?([a-z][a-z-]+)`).FindAllStringSubmatch(help.String(), -1)
	if len(flags) == 0 {
		t.Fatalf("found no flag in:\n%s", &help)
	}
	for _, match := range flags {
		names = append(names, "--"+match[1])
	}
	manual := readFile(t, root+"docs/install.md")
	for _, name := range names {
		if !strings.Contains(manual, "| `"+name+"` |") {
			t.Errorf("docs/install.md has no row for %s", name)
		}
	}
}

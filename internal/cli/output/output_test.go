package output_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/runneroperator/runner-operator/internal/cli/output"
)

func TestJSONEscapesWhatCouldSteerATerminal(t *testing.T) {
	const name = "prüfen \x1b[2J \u009b2J \x7f \u202e\n"
	var printed strings.Builder
	if err := output.Value(&printed, output.JSON, []string{name}); err != nil {
		t.Fatal(err)
	}
	if strings.ContainsAny(printed.String(), "\x1b\u009b\x7f\u202e") || !strings.Contains(printed.String(), "prüfen") {
		t.Errorf("printed %+q", printed.String())
	}
	var read []string
	if err := json.Unmarshal([]byte(printed.String()), &read); err != nil || read[0] != name {
		t.Errorf("it reads back as %+q, with error %v", read, err)
	}
}

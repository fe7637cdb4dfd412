package verify

import (
	"fmt"
	"io"
	"strings"

	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
)

// columnWidth fits the table into 120 columns.
const columnWidth = 31

// WriteText prints the report for a person, with the details that the JSON leaves out.
func (r Report) WriteText(w io.Writer) error {
	var text, details strings.Builder
	writeRow(&text, []string{"CHECK"}, []string{"ASSUMPTION"}, []string{"WHAT GITHUB DID"}, []string{"FOR A POOL"})
	for _, result := range r.Results {
		text.WriteString("\n")
		writeRow(&text, []string{result.Check, "  " + shown(result.Status)}, wrap(result.Assumption), wrap(result.Observed), wrap(result.Meaning))
		if result.Detail != "" {
			fmt.Fprintf(&details, "  %s: %s\n", result.Check, output.Line(result.Detail))
		}
	}
	if details.Len() > 0 {
		text.WriteString("\nDetails, which -o json leaves out:\n" + details.String())
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func shown(s verdict.Status) string {
	if s == verdict.Fault {
		return "FAULT"
	}
	return string(s)
}

func writeRow(text *strings.Builder, check, assumption, observed, meaning []string) {
	for i := range max(len(check), len(assumption), len(observed), len(meaning)) {
		cell := func(lines []string) string {
			if i < len(lines) {
				return lines[i]
			}
			return ""
		}
		line := fmt.Sprintf("%-18s   %-*s   %-*s   %s", cell(check), columnWidth, cell(assumption), columnWidth, cell(observed), cell(meaning))
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
}

func wrap(sentence string) (lines []string) {
	for word := range strings.FieldsSeq(sentence) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= columnWidth {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

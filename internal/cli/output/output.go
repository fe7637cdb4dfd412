// Package output prints results as YAML or JSON.
package output

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Format is a value of --output.
type Format string

// The formats. Text is each command's own.
const (
	Text Format = "text"
	YAML Format = "yaml"
	JSON Format = "json"
)

// Value prints anything that has JSON tags.
func Value(w io.Writer, format Format, value any) error {
	if format == JSON {
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "    ")
		if err := encoder.Encode(value); err != nil {
			return err
		}
		_, err := io.WriteString(w, escapeControls(text.String()))
		return err
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	var tree any
	if err := utiljson.Unmarshal(encoded, &tree); err != nil {
		return err
	}
	// Version 2 writes YAML 1.1, which kubectl reads, so it quotes strings such as on and 0755.
	return yaml.NewEncoder(w).Encode(tree)
}

// escapeControls escapes the control characters that JSON allows in a string.
func escapeControls(encoded string) string {
	var text strings.Builder
	for _, r := range encoded {
		if r != '\n' && steersTerminal(r) {
			fmt.Fprintf(&text, `\u%04x`, r)
		} else {
			text.WriteRune(r)
		}
	}
	return text.String()
}

func steersTerminal(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

// Objects prints manifests for kubectl: as YAML documents, or as one JSON object, a List if need be.
func Objects[T runtime.Object](w io.Writer, format Format, objects []T) error {
	items := make([]map[string]any, len(objects))
	for i, object := range objects {
		var err error
		if items[i], err = Manifest(object); err != nil {
			return err
		}
	}
	if format == JSON && len(items) != 1 {
		return Value(w, format, map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
	}
	for i, item := range items {
		if i > 0 {
			if _, err := fmt.Fprintln(w, "---"); err != nil {
				return err
			}
		}
		if err := Value(w, format, item); err != nil {
			return err
		}
	}
	return nil
}

// Manifest returns an object as a person would write it: without the status and the blanks that Go's types add.
func Manifest(object runtime.Object) (map[string]any, error) {
	encoded, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	var fields map[string]any
	if err := utiljson.Unmarshal(encoded, &fields); err != nil {
		return nil, err
	}
	delete(fields, "status")
	dropBlanks(fields)
	return fields, nil
}

// dropBlanks keeps most empty mappings, since some have a meaning, as emptyDir does.
func dropBlanks(value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			inner, isMapping := child.(map[string]any)
			if child == nil || isMapping && len(inner) == 0 && (key == "resources" || key == "metadata") {
				delete(value, key)
			}
			dropBlanks(child)
		}
	case []any:
		for _, child := range value {
			dropBlanks(child)
		}
	}
}

// Line makes text that others wrote safe for one line of a terminal.
func Line(text string) string {
	return strings.Map(func(r rune) rune {
		if steersTerminal(r) {
			return ' '
		}
		return r
	}, text)
}

// Count returns a number with its noun, such as "1 fault" or "2 errs".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Table lines up rows as kubectl does, with a dash for each empty cell.
func Table(indent string, rows [][]string) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = cmp.Or(Line(cell), "-")
		}
		fmt.Fprintln(table, indent+strings.Join(cells, "\t"))
	}
	_ = table.Flush() // A strings.Builder takes every write.
	return text.String()
}

// Report prints a result that has a text form of its own.
func Report(w io.Writer, format Format, report interface{ WriteText(io.Writer) error }) error {
	if format == Text {
		return report.WriteText(w)
	}
	return Value(w, format, report)
}

package manifest

import (
	"bytes"
	"regexp"
	"sort"
	"strconv"
	"strings"
)

// maxSearchBytes bounds the files in which an error's line is searched for, at the cost of several parses.
const maxSearchBytes = 256 << 10

// syntaxError gives the parser's error its true line, and a fix where the cause is a common one.
func syntaxError(name string, text []byte, err error) error {
	parts := regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`).FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	line, cause := max(line, 1), parts[2]
	lines := bytes.SplitAfter(text, []byte("\n"))
	if len(text) <= maxSearchBytes {
		// The parser names the start of the enclosing block, or no line at all. The shortest part of the file that
		// fails in the same way ends at the error.
		line = 1 + sort.Search(len(lines)-1, func(i int) bool {
			_, partial := decodeAll(bytes.Join(lines[:i+1], nil))
			return partial != nil && partial.Error() == err.Error()
		})
	}
	line = min(line, len(lines))
	return &Error{name, line, "broken YAML: " + cause + hint(cause, string(bytes.Join(lines[max(line-3, 0):line-1], nil)), string(lines[line-1]))}
}

// hint looks at the two lines before too, since the parser may fail only after the cause.
func hint(cause, before, line string) string {
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	switch {
	case strings.Contains(indent, "\t"):
		return ": indent with spaces, not tabs"
	case strings.Contains(before+line, "\u00a0"):
		return ": this line or one just before has a no-break space, as text copied from a web page may, so type its spaces again"
	case strings.HasPrefix(strings.TrimSpace(line), "```"):
		return ": remove the Markdown fence"
	case regexp.MustCompile(`(?m)^\s*//`).MatchString(before + line):
		return ": remove the // comment, which neither JSON nor YAML has"
	case strings.Contains(line, "{{"):
		return ": if this is a template, render it first, as with helm template"
	case strings.Contains(cause, "expected key"), strings.Contains(cause, "'-' indicator"):
		return ": check the line's indentation and quotes"
	case strings.Contains(cause, "mapping values"):
		return ": check the line's indentation, and quote a value that holds a colon"
	case strings.Contains(cause, "end of stream"), strings.Contains(cause, "expected ','"):
		return ": close the quote or bracket"
	default:
		return ""
	}
}

// Package scrub makes another program's text fit for a message: short, stable, inert in a terminal, and free of
// credentials.
package scrub

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	// Redacted stands for a credential.
	Redacted = "[redacted]"
	// maxBytes bounds the work. Longer text is not quoted, since cutting it could cut a secret in two.
	maxBytes = 64 << 10
)

var (
	// secretShapes catches what the caller does not know: JIT configs, and tokens that others were issued.
	secretShapes = anyOf(
		`(?s:-----BEGIN.*)`,
		`(gh[a-z]|github_pat)_[\w.-]+`,
		`ey[IJ][\w+/=.-]{12,}`,
		`[A-Z0-9]{24,}`,
		`[\w+/=]{40,}`,
	)
	// changingShapes are ids, times and addresses, which would make each report of one error differ.
	changingShapes = anyOf(
		`[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`,
		`[[:xdigit:]]{4,}(:[[:xdigit:]]+){3,}`,
		`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z| UTC|[+-]\d\d:\d\d)?`,
		`\d+(\.\d+){3}(:\d+)?`,
		`\b\d{5,}\b`,
	)
)

func anyOf(patterns ...string) *regexp.Regexp { return regexp.MustCompile(strings.Join(patterns, "|")) }

// Line returns text as one line of at most maxRunes and an ellipsis, without the known secrets or any of their kind.
func Line(text string, maxRunes int, known ...string) string {
	if len(text) > maxBytes {
		return ""
	}
	// Longest first, or a secret inside another would leave the rest of that one showing.
	for _, secret := range slices.SortedFunc(slices.Values(known), func(a, b string) int { return len(b) - len(a) }) {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, Redacted)
		}
	}
	text = secretShapes.ReplaceAllLiteralString(text, Redacted)
	text = changingShapes.ReplaceAllLiteralString(text, "…")
	line := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " "))
	if len(line) > maxRunes {
		line = append(line[:maxRunes], '…')
	}
	return string(line)
}

package github

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	redacted = "[redacted]"
	// maxQuoteRunes bounds how much of GitHub's text reaches a message.
	maxQuoteRunes = 200
	// maxScrubbedBytes bounds the work. Longer text is not quoted, since cutting it could cut a secret in two.
	maxScrubbedBytes = 64 << 10
	maxIssuedSecrets = 512
)

var (
	// secretShapes catches what was never recorded: JIT configs, and tokens that others were issued.
	secretShapes = regexp.MustCompile(strings.Join([]string{
		`(?s:-----BEGIN.*)`,
		`(gh[a-z]|github_pat)_[\w.-]+`,
		`ey[IJ][\w+/=.-]{12,}`,
		`[A-Z0-9]{24,}`,
		`[\w+/=]{40,}`,
	}, "|"))
	// changingShapes are ids, times and addresses, which would make each report of one error differ.
	changingShapes = regexp.MustCompile(strings.Join([]string{
		`[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`,
		`[[:xdigit:]]{4,}(:[[:xdigit:]]+){3,}`,
		`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z| UTC|[+-]\d\d:\d\d)?`,
		`\d+(\.\d+){3}(:\d+)?`,
		`\b\d{5,}\b`,
	}, "|"))
)

// secrets are the credentials of one account, and the latest that GitHub has issued to it.
type secrets struct {
	own Credentials

	mu     sync.Mutex
	issued []string
}

func (s *secrets) record(secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Contains(s.issued, secret) {
		return
	}
	if len(s.issued) == maxIssuedSecrets {
		s.issued = slices.Delete(s.issued, 0, 1)
	}
	s.issued = append(s.issued, secret)
}

// quotable makes GitHub's text fit for a message: one short line, stable, and without sent or any other credential.
func (s *secrets) quotable(text, sent string) string {
	if text == "" || len(text) > maxScrubbedBytes {
		return ""
	}
	s.mu.Lock()
	known := append([]string{sent, s.own.Token, s.own.PrivateKey}, s.issued...)
	s.mu.Unlock()
	// Longest first, or a secret inside another would leave the rest of that one showing.
	slices.SortFunc(known, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range known {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, redacted)
		}
	}
	text = secretShapes.ReplaceAllLiteralString(text, redacted)
	text = changingShapes.ReplaceAllLiteralString(text, "…")
	line := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " "))
	if len(line) > maxQuoteRunes {
		line = append(line[:maxQuoteRunes], '…')
	}
	return string(line)
}

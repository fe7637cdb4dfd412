package github

import (
	"slices"
	"sync"

	"github.com/runneroperator/runner-operator/internal/scrub"
)

const (
	redacted = scrub.Redacted
	// maxQuoteRunes bounds how much of GitHub's text reaches a message.
	maxQuoteRunes    = 200
	maxIssuedSecrets = 512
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
	s.mu.Lock()
	known := append([]string{sent, s.own.Token, s.own.PrivateKey}, s.issued...)
	s.mu.Unlock()
	return scrub.Line(text, maxQuoteRunes, known...)
}

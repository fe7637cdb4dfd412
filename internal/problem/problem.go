// Package problem carries a fault from where it is found to the pool's status.
package problem

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// Problem is a fault in words fit for a condition. It never holds a credential.
type Problem struct {
	Reason v1alpha1.Reason
	// Message says what is wrong and what it affects. It stays the same while the fault does, so that reporting it
	// again writes nothing.
	Message string
	// Quote is what a container last printed, made fit by package scrub. It may change while the fault lasts.
	Quote string
	// Fix says what a person should do. It is empty when there is nothing to do but wait.
	Fix string
	// RetryAt is set when the other side has said how long to stay away.
	RetryAt time.Time
}

// New returns a Problem with a formatted message.
func New(reason v1alpha1.Reason, format string, args ...any) *Problem {
	return &Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// From returns the Problem inside err, or else one made of fallback and err's text. It returns nil for nil.
func From(err error, fallback v1alpha1.Reason) *Problem {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*Problem](err); ok {
		return known
	}
	return &Problem{Reason: fallback, Message: err.Error()}
}

// WithFix returns a copy of the Problem with a formatted fix.
func (p *Problem) WithFix(format string, args ...any) *Problem {
	fixed := *p
	fixed.Fix = fmt.Sprintf(format, args...)
	return &fixed
}

// WithQuote returns a copy of the Problem with what a container last printed.
func (p *Problem) WithQuote(output string) *Problem {
	quoting := *p
	quoting.Quote = output
	return &quoting
}

// Cause returns the message followed by the quote.
func (p *Problem) Cause() string {
	if p.Quote == "" {
		return p.Message
	}
	return fmt.Sprintf("%s The container last printed: %q.", p.Message, p.Quote)
}

// Error returns the cause followed by the fix, as conditions and events show them.
func (p *Problem) Error() string { return strings.TrimSpace(p.Cause() + " " + p.Fix) }

// Denied reports whether GitHub has turned the credentials away from the scope, so that only a person can help.
func (p *Problem) Denied() bool {
	if p == nil {
		return false
	}
	switch p.Reason {
	case v1alpha1.ReasonCredentialsRejected, v1alpha1.ReasonPermissionMissing, v1alpha1.ReasonScopeNotFound:
		return true
	default:
		return false
	}
}

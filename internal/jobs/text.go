package jobs

import (
	"strings"
	"unicode"

	"github.com/runneroperator/runner-operator/internal/runner"
)

// MaxTextBytes is the longest that any text of a record can be.
const MaxTextBytes = 256

// PlainText bounds untrusted text, and drops what could steer a terminal or start a new line.
func PlainText(text string) string {
	return strings.Map(func(c rune) rune {
		if !unicode.IsPrint(c) {
			return -1
		}
		return c
	}, strings.ToValidUTF8(text[:min(len(text), MaxTextBytes)], ""))
}

// Plain returns the record with PlainText applied to all of its text.
func (r Record) Plain() Record {
	for _, text := range []*string{&r.Key, &r.ID, &r.Repository, &r.Workflow, &r.Name, &r.URL, &r.Pod, &r.Node, &r.Image} {
		*text = PlainText(*text)
	}
	r.Result, r.Cause = Result(PlainText(string(r.Result))), runner.Cause(PlainText(string(r.Cause)))
	if r.Rerun != nil {
		r.Rerun = new(r.Rerun.plain())
	}
	return r
}

func (r Rerun) plain() Rerun {
	r.Decision, r.Message = RerunDecision(PlainText(string(r.Decision))), PlainText(r.Message)
	return r
}

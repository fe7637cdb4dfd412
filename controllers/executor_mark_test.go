package controllers

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/runneroperator/runner-operator/internal/jobs"
)

func FuzzTextFromGitHubIsValidAndBoundedOnAPod(f *testing.F) {
	for _, text := range []string{"acme/web", "_/-", "a\x1b[2J\nb\xff", strings.Repeat("é/", 400), strings.Repeat("a", 62) + "/b"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if faults := validation.IsValidLabelValue(labelValue(text)); len(faults) > 0 {
			t.Errorf("label %q: %s", labelValue(text), faults)
		}
		if plain := jobs.PlainText(text); len(plain) > 256 || !utf8.ValidString(plain) || strings.ContainsFunc(plain, unicode.IsControl) {
			t.Errorf("annotation %q", plain)
		}
	})
}

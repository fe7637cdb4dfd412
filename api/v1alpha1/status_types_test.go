package v1alpha1

import (
	"slices"
	"testing"
)

func TestOnlyHintsOfAKnownVersionAreRead(t *testing.T) {
	names := []string{"acme/nightly"}
	if got := NewHints(names).KnownRepositories(); !slices.Equal(got, names) {
		t.Errorf("this release's hints name %v", got)
	}
	for _, hints := range []*StatusHints{NewHints(nil), {Version: HintsVersion + 1, Repositories: names}} {
		if got := hints.KnownRepositories(); got != nil {
			t.Errorf("the hints %+v name %v", hints, got)
		}
	}
}

package v1alpha1

import (
	"reflect"
	"testing"
)

func TestOnlyHintsOfAKnownVersionAreRead(t *testing.T) {
	for _, facts := range []StatusHints{{Repositories: []string{"acme/nightly"}}, {Runner: &RunnerHint{Version: "2.336.0"}}} {
		hints := NewHints(facts)
		if facts.Version = HintsVersion; !reflect.DeepEqual(hints.Known(), facts) {
			t.Fatalf("%+v are read back as %+v", facts, hints.Known())
		}
		if hints.Version++; !reflect.DeepEqual(hints.Known(), StatusHints{}) {
			t.Errorf("hints of a later version are read as %+v", hints.Known())
		}
	}
}

func TestNoFactsGiveNoHints(t *testing.T) {
	if hints := NewHints(StatusHints{Repositories: []string{}}); hints != nil || hints.Known().Repositories != nil {
		t.Errorf("the hints are %+v", hints)
	}
}

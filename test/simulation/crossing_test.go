package simulation

import (
	"slices"
	"strings"
	"testing"
)

func (h History) withoutCrossings() History {
	h.Events = slices.DeleteFunc(slices.Clone(h.Events), func(e Event) bool { return e.What == ScopeGrows || e.What == ScopeShrinks })
	return h
}

func TestTheOperatorFollowsAScopeBothWays(t *testing.T) {
	noticed := map[string]int{}
	for seed := range uint64(100) {
		for _, step := range Trace(NewHistory(seed), NoBug, 100000) {
			if _, size, found := strings.Cut(step, "takes the scope to be "); found {
				noticed[size]++
			}
		}
	}
	if noticed["large"] < 10 || noticed["small"] < 10 {
		t.Errorf("in 100 histories the operator noticed these crossings: %v", noticed)
	}
}

package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// suggest says what to do about an unknown field, naming a known one beside it that is spelled much alike.
func (c *Checker) suggest(path string) string {
	const fallback = "remove it, or check its spelling and indentation"
	steps := strings.Split(path, ".")
	parent := c.structure
	for _, step := range steps[:len(steps)-1] {
		name, _, _ := strings.Cut(step, "[")
		next, known := parent.Properties[name]
		if !known {
			return fallback
		}
		if parent = &next; next.Items != nil {
			parent = next.Items
		}
	}
	typed := strings.ToLower(steps[len(steps)-1])
	best, least := "", min(3, len(typed)/2)
	for _, name := range slices.Sorted(maps.Keys(parent.Properties)) {
		if edits := levenshtein.ComputeDistance(typed, strings.ToLower(name)); edits < least {
			best, least = name, edits
		}
	}
	if best == "" {
		return fallback
	}
	return fmt.Sprintf("did you mean %s?", best)
}

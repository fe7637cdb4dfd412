// Package quota tells apart the ways in which a ResourceQuota refuses an object. The API server gives each the status
// Forbidden, so only its message does.
package quota

import "strings"

// Refusal is why a quota has refused an object.
type Refusal int

// The refusals.
const (
	// None is for a message that is not about a quota.
	None Refusal = iota
	// Full quotas take the object once others have gone.
	Full
	// NoResources is for a pod that does not state a resource which the quota limits.
	NoResources
	// NotCovered is for something, such as a priority class, that the cluster allows only where a quota covers it.
	NotCovered
	// Other refusals say nothing of the object. The usual one is from a new quota whose usage is not counted yet.
	Other
)

// Classify reads the message of a refusal, or a text that quotes it.
func Classify(message string) Refusal {
	switch {
	case strings.Contains(message, "exceeded quota"):
		return Full
	case strings.Contains(message, "failed quota"):
		return NoResources
	case strings.Contains(message, "insufficient quota to "):
		return NotCovered
	case strings.Contains(message, " quota"):
		return Other
	default:
		return None
	}
}

// NeedsPerson is true if no amount of room would end the refusal.
func (r Refusal) NeedsPerson() bool { return r == NoResources || r == NotCovered }

package jobs

import "time"

// Rerun is a decision on whether to run a lost job again.
type Rerun struct {
	Decision RerunDecision `json:"decision"`
	// Message says why, in a sentence.
	Message string    `json:"message,omitempty"`
	At      time.Time `json:"at,omitzero"`
}

// RerunDecision is one word, which the table of jobs shows.
type RerunDecision string

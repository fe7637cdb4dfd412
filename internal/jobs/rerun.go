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

// The decisions. Only RerunPending is followed by another.
const (
	RerunPending RerunDecision = "Pending"
	RerunStarted RerunDecision = "Started"
	// RerunAlreadyStarted is for a job that a person, or an earlier leader, has rerun.
	RerunAlreadyStarted RerunDecision = "AlreadyStarted"

	RerunCauseNotListed RerunDecision = "CauseNotListed"
	RerunCanceled       RerunDecision = "Canceled"
	RerunNewerAttempt   RerunDecision = "NewerAttempt"
	RerunAttemptsUsedUp RerunDecision = "AttemptsUsedUp"
	RerunNotFailed      RerunDecision = "NotFailed"
	RerunJobNotFound    RerunDecision = "JobNotFound"
	RerunRefused        RerunDecision = "Refused"
	RerunTooLate        RerunDecision = "TooLate"
	RerunTooMany        RerunDecision = "TooMany"
	RerunPoolDeleted    RerunDecision = "PoolDeleted"
	RerunTurnedOff      RerunDecision = "TurnedOff"
)

// Package verdict holds the outcomes of a check, which doctor and verify share.
package verdict

// Status is the outcome of a check.
type Status string

// The outcomes.
const (
	OK Status = "ok"
	// Warning means that jobs run, but at some cost, or that something needs cleaning up.
	Warning Status = "warning"
	// Fault means that jobs will not run as they should until someone acts.
	Fault Status = "fault"
	// Unchecked means that the check could not be made, such as with the user's permissions or network.
	Unchecked Status = "unchecked"
)

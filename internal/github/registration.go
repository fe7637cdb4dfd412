package github

// Runner is one registration at GitHub.
type Runner struct {
	ID     int64
	Name   string
	Online bool
	Busy   bool
	// Version is empty where GitHub does not give it.
	Version string
	Labels  Labels
}

// Deregistration is GitHub's answer to the removal of a runner.
type Deregistration int

const (
	// Removed means that the id is not registered. GitHub does not say whether it was, or whether the runner has
	// registered again under another id.
	Removed Deregistration = iota + 1
	// StillBusy means that GitHub refused, because the runner has a job.
	StillBusy
)

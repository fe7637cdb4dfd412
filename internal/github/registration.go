package github

import (
	"time"

	"github.com/runneroperator/runner-operator/internal/problem"
)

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

// Listing is the runner list of a scope. Pools share it, so nobody may change it.
type Listing struct {
	// At is when the last successful read began. It is zero before the first.
	At time.Time
	// Runners holds every runner of the scope by name, other people's too.
	Runners map[string]Runner
	// Problem is why the latest read failed, if it did.
	Problem *problem.Problem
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

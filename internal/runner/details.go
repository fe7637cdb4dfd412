package runner

import (
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
)

// PodDetails is what the record of a job says of its pod. No decision reads it, and nobody may change it.
type PodDetails struct {
	Node, Image string
	// MilliCPU and MemoryBytes are what the whole pod requests.
	MilliCPU, MemoryBytes int64
	// StartedAt and ExitedAt are the runner container's latest start and exit, on the node's clock.
	StartedAt, ExitedAt time.Time
	// Job is the one that the pod's annotations name. It has no ID.
	Job demand.Job
}

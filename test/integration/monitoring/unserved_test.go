package monitoring_test

import (
	"math"
	"testing"

	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestAJobThatFitsNoPoolIsCountedUntilOneServesIt(t *testing.T) {
	e := rigtest.Start(t)
	e.Apply(sleeper("ci", queue))
	e.QueueJobs(2, "ubuntu-latest")
	job := e.QueueJobs(1, "self-hosted", "gpu")
	of("", "unserved_jobs").waitFor(e, 1)
	of("", "unserved_job_wait_seconds").waitForRange(e, 1, math.Inf(1))

	e.Apply(sleeper("gpu", queue))
	e.WaitForSuccess(job...)
	of("", "unserved_jobs").waitFor(e, 0)
	of("", "unserved_job_wait_seconds").waitFor(e, 0)
}

package jobs

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/internal/runner"
)

// After trouble with the API server, the informer can back off for most of a minute.
func TestASuccessWaitsOnly20SecondsForItsPodsExit(t *testing.T) {
	s := newScene(t)
	s.addPod("p", runner.JIT)
	job := s.start("p", "a")
	s.pass(time.Minute)
	s.end("p", job, "success")
	s.pass(19 * time.Second)
	s.assertLogged("")
	s.pass(time.Second)
	s.assertLogged("a Succeeded")

	s.exit("p", 0, "")
	s.pass(time.Second)
	s.remove("p")
	s.pass(time.Hour)
	s.assertLogged("a Succeeded")
}

package main

import (
	"testing"

	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

func TestTheOperatorMustStandDownOnceAPersonHasActed(t *testing.T) {
	type decisions = []jobs.RerunDecision
	byPerson := fakegithub.Rerun{RunID: 7, ByPerson: true}
	for name, tt := range map[string]struct {
		attempts  []fakegithub.Rerun
		decisions decisions
		findings  int
	}{
		"it stands down":          {[]fakegithub.Rerun{byPerson, {RunID: 8}}, decisions{jobs.RerunPending, jobs.RerunNewerAttempt}, 0},
		"two leaders do":          {nil, decisions{jobs.RerunNewerAttempt, jobs.RerunNewerAttempt}, 0},
		"it reruns all the same":  {[]fakegithub.Rerun{byPerson, {RunID: 7}}, decisions{jobs.RerunNewerAttempt}, 1},
		"it goes on waiting":      {nil, decisions{jobs.RerunPending}, 1},
		"it gives a wrong reason": {nil, decisions{jobs.RerunJobNotFound}, 1},
	} {
		logged := []rig.LoggedRerun{{Pod: "other", Decision: jobs.RerunStarted}}
		for _, decision := range tt.decisions {
			logged = append(logged, rig.LoggedRerun{Pod: "evicted", Decision: decision})
		}
		if got := judgeStandDowns([]intervention{{7, "evicted", jobs.RerunNewerAttempt}}, tt.attempts, logged); len(got) != tt.findings {
			t.Errorf("%s: found %v, want %d findings", name, got, tt.findings)
		}
	}
}

package main

import (
	"fmt"
	"slices"

	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

// This file checks that the operator leaves a run alone once a person has acted on it, and says why.

// intervention is a person's cancellation or rerun of a run, while the status owed the rerun of the job on a runner.
type intervention struct {
	run    int64
	runner string
	// decision is the one that the operator must make.
	decision jobs.RerunDecision
}

func (h history) personActedOn(run int64) bool {
	return slices.ContainsFunc(h.interventions, func(i intervention) bool { return i.run == run })
}

// judgeStandDowns returns a finding for each such run that the operator has rerun, or not given up for the right reason.
func judgeStandDowns(interventions []intervention, attempts []fakegithub.Rerun, decided []rig.LoggedRerun) (findings []finding) {
	for _, i := range interventions {
		var decisions []jobs.RerunDecision
		for _, d := range decided {
			if d.Pod == i.runner && d.Decision != jobs.RerunPending {
				decisions = append(decisions, d.Decision)
			}
		}
		// A leader that is killed before it has stored its decision leaves it to be made again.
		decisions = slices.Compact(decisions)
		var wrong string
		switch {
		case slices.ContainsFunc(attempts, func(a fakegithub.Rerun) bool { return a.RunID == i.run && !a.ByPerson }):
			wrong = "the operator reran it"
		case !slices.Equal(decisions, []jobs.RerunDecision{i.decision}):
			wrong = fmt.Sprintf("the operator decided %v", decisions)
		default:
			continue
		}
		findings = append(findings, finding{violation: wrongRerun, subject: i.runner, text: fmt.Sprintf(
			"a person acted on run %d, so its loss on %s had to end as %s, but %s", i.run, i.runner, i.decision, wrong)})
	}
	return findings
}

package main

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

func TestAReportedJobNeedsExactlyOneRecordOutsideTheWindow(t *testing.T) {
	at := func(second int) time.Time { return time.Unix(1_900_000_000+int64(second), 0) }
	job := fakegithub.Job{ID: 7, RunnerName: "set-1-a", StartedAt: at(0), CompletedAt: at(100)}
	line := func(id string, second int) rig.LoggedJob {
		return rig.LoggedJob{Record: jobs.Record{Key: "set-1-a/" + id, Pod: "set-1-a", ID: id}, LoggedAt: at(second)}
	}
	killedAt := func(second int) []leaderLoss { return []leaderLoss{{at(second), at(second)}} }
	twice := []rig.LoggedJob{line("7", 101), line("7", 200)}
	for name, tt := range map[string]struct {
		facts recordFacts
		want  string
	}{
		"one record":                      {recordFacts{logged: []rig.LoggedJob{line("0000-0007", 101)}}, "once"},
		"only another job's":              {recordFacts{logged: []rig.LoggedJob{line("8", 101)}}, "broken"},
		"none, and a kill after its end":  {recordFacts{losses: killedAt(120)}, "in the window"},
		"none, and a kill long after":     {recordFacts{losses: killedAt(131)}, "broken"},
		"none, and a kill while it ran":   {recordFacts{losses: killedAt(90)}, "broken"},
		"two":                             {recordFacts{logged: twice}, "broken"},
		"two, and a kill after the first": {recordFacts{logged: twice, losses: killedAt(120)}, "in the window"},
		"two, and a kill long after that": {recordFacts{logged: twice, losses: killedAt(140)}, "broken"},
		"none, and its pool went first":   {recordFacts{poolEnds: []poolEnd{{"set-1-", at(50)}}}, "not judged"},
		"none, and its pool went later":   {recordFacts{poolEnds: []poolEnd{{"set-1-", at(110)}}}, "broken"},
	} {
		tt.facts.reports = map[jobOnRunner]reportTimes{{7, "set-1-a"}: {first: at(1), ended: at(100)}}
		once, inWindow, findings := tt.facts.judge([]fakegithub.Job{job})
		verdicts := map[[3]int]string{{1, 0, 0}: "once", {0, 1, 0}: "in the window", {0, 0, 1}: "broken", {}: "not judged"}
		if got := verdicts[[3]int{once, inWindow, len(findings)}]; got != tt.want {
			t.Errorf("%s: %s, want %s", name, got, tt.want)
		}
	}
}

func TestAStoppedLeaderExcusesOnlyTheDeliveriesThatItMayHaveMissed(t *testing.T) {
	job := fakegithub.Job{ID: 7, RunnerName: "queue-1-a"}
	line := rig.LoggedJob{Record: jobs.Record{Key: "queue-1-a/7", Pod: "queue-1-a", ID: "7"}}
	const ended = `{"id": 7, "status": "completed", "runner_name": "queue-1-a"}`
	for name, tt := range map[string]struct {
		polled bool
		logged []rig.LoggedJob
		broken int
	}{
		"no record of a delivery":                {},
		"no record, although a poll had the job": {polled: true, broken: 1},
		"two records of a delivery":              {logged: []rig.LoggedJob{line, line}, broken: 1},
	} {
		var heard reports
		stoppedAt := time.Now().Add(-time.Second)
		if heard.addBody([]byte(`{"workflow_job": ` + ended + `}`)); tt.polled {
			heard.addBody([]byte(`{"jobs": [` + ended + `]}`))
		}
		heard.forgetDeliveries(stoppedAt)
		facts := recordFacts{logged: tt.logged, reports: heard.read()}
		if _, _, findings := facts.judge([]fakegithub.Job{job}); len(findings) != tt.broken {
			t.Errorf("%s: found %v", name, findings)
		}
	}
}

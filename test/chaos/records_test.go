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
	} {
		tt.facts.reports = map[jobOnRunner]reportTimes{{7, "set-1-a"}: {first: at(1), ended: at(100)}}
		once, inWindow, findings := tt.facts.judge([]fakegithub.Job{job})
		verdicts := map[[3]int]string{{1, 0, 0}: "once", {0, 1, 0}: "in the window", {0, 0, 1}: "broken"}
		if got := verdicts[[3]int{once, inWindow, len(findings)}]; got != tt.want {
			t.Errorf("%s: %s, want %s", name, got, tt.want)
		}
	}
}

func TestAJobThatIsReportedBeforeItsPoolGoesNeedsARecordWheneverItEnds(t *testing.T) {
	var heard reports
	before := time.Now().Add(-time.Nanosecond)
	heard.addBody([]byte(`{"workflow_job": {"id": 7, "status": "in_progress", "runner_name": "queue-1-a"}}`))
	job := fakegithub.Job{ID: 7, RunnerName: "queue-1-a", CompletedAt: time.Now().Add(time.Hour)}
	for end, missing := range map[poolEnd]int{{"queue-1-", time.Now()}: 1, {"queue-2-", before}: 1, {"queue-1-", before}: 0} {
		facts := recordFacts{reports: heard.read([]poolEnd{end})}
		if _, _, findings := facts.judge([]fakegithub.Job{job}); len(findings) != missing {
			t.Errorf("with %v: found %v, want %d missing records", end, findings, missing)
		}
	}
}

func TestOnlyItsMessagesReportTheJobsOfAScaleSet(t *testing.T) {
	var heard reports
	heard.addBody([]byte(`{"workflow_job": {"id": 7, "status": "completed", "runner_name": "set-1-a"}}`))
	heard.addBody([]byte(`{"body": "[{\"messageType\": \"JobStarted\", \"jobId\": \"0-8\", \"runnerName\": \"set-1-b\"}]"}`))
	if got := heard.read(nil); len(got) != 1 || got[jobOnRunner{8, "set-1-b"}].first.IsZero() {
		t.Errorf("the reports are %v, want that of job 8", got)
	}
}

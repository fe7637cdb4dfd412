package main

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestEachLossMustBeRerunOnceAndNothingElse(t *testing.T) {
	at := time.Now()
	job := func(id, rerunOf int64, runner string, outcome fakegithub.Outcome) fakegithub.Job {
		return fakegithub.Job{ID: id, RerunOf: rerunOf, RunnerName: runner, Outcome: outcome, StartedAt: at.Add(-time.Minute), CompletedAt: at}
	}
	lost, passes := job(1, 0, "evicted", fakegithub.RunnerDied), job(2, 1, "next", fakegithub.Succeeded)
	outage := func(after time.Duration) []deletionDelay {
		return []deletionDelay{{from: at.Add(after), to: at.Add(after)}}
	}
	type jobs = []fakegithub.Job
	for name, tt := range map[string]struct {
		jobs                     jobs
		past                     history
		wrong, missing, unstored int
	}{
		"a loss with its rerun":             {jobs: jobs{lost, passes}},
		"a loss with none":                  {jobs: jobs{lost}, missing: 1},
		"a second rerun for one loss":       {jobs: jobs{lost, job(2, 1, "next", fakegithub.Failed), job(3, 2, "", "")}, wrong: 1},
		"a rerun that is lost too":          {jobs: jobs{lost, job(2, 1, "evicted", fakegithub.RunnerDied)}},
		"a rerun of a job that failed":      {jobs: jobs{job(1, 0, "evicted", fakegithub.Failed), passes}, wrong: 1},
		"a rerun for a cause not listed":    {jobs: jobs{job(1, 0, "hungry", fakegithub.RunnerDied), passes}, wrong: 1},
		"a leader killed before it stores":  {jobs: jobs{lost}, past: history{delays: outage(time.Second)}, unstored: 1},
		"a leader killed once it has":       {jobs: jobs{lost}, past: history{delays: outage(time.Second), owed: []string{"evicted"}}, missing: 1},
		"a leader killed long after a loss": {jobs: jobs{lost}, past: history{delays: outage(time.Minute)}, missing: 1},
	} {
		tt.past.disruptions = []disruption{{prefix: "evicted", at: at, rerun: true}, {prefix: "hungry", at: at}}
		if wrong, missing, unstored := judgeReruns(tt.past, tt.jobs); len(wrong) != tt.wrong || len(missing) != tt.missing || unstored != tt.unstored {
			t.Errorf("%s: wrong %v, missing %v, unstored %d", name, wrong, missing, unstored)
		}
	}
}

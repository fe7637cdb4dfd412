package main

import (
	"slices"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

var epoch = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// second returns the time so many seconds after the epoch.
func second(n float64) time.Time { return epoch.Add(time.Duration(n * float64(time.Second))) }

func killed(runner string, began, ended float64) fakegithub.Job {
	return fakegithub.Job{RunnerName: runner, Outcome: fakegithub.RunnerSignalled, StartedAt: second(began), CompletedAt: second(ended)}
}

func TestADisruptionExcusesOnlyTheJobsThatItCanHaveKilled(t *testing.T) {
	withHook, withoutHook := kind{}, kind{traits: noJobWait}
	tests := []struct {
		name       string
		disruption disruption
		job        fakegithub.Job
		want       bool
	}{
		{"an eviction kills its pod's job", fatal(withHook, "a"), killed("a", -60, 1), true},
		{"but not another pod's", fatal(withHook, "a"), killed("b", -60, 1), false},
		{"nor one that died before", fatal(withHook, "a"), killed("a", -60, -1), false},
		{"a runner that came back is safe again", transient(withHook, "a"), killed("a", 60, 70), false},
		{"a deletion must spare a running job", deletion(withHook, "a"), killed("a", -60, 1), false},
		{"and one that had only just begun", deletion(withHook, "a"), killed("a", -0.1, 0.1), false},
		{"and one that began while the hook waited", deletion(withHook, "a"), killed("a", 1, 5), false},
		{"but not one assigned as the listener stopped", deletion(withHook, "a"), killed("a", 5, 5.1), true},
		{"a template's own hook does not wait", deletion(withoutHook, "a"), killed("a", -60, 1), true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			tt.disruption.at = epoch
			if got := tt.disruption.accountsFor(tt.job); got != tt.want {
				t.Errorf("accountsFor() = %t, want %t", got, tt.want)
			}
		})
	}
}

func TestTheRestartRaceNeedsAFaultThatDelayedThatPodsDeletion(t *testing.T) {
	type removals = []fakegithub.Removal
	deregistered, race := removals{{RunnerName: "a", Time: epoch}}, killed("a", 2, 2.1)
	delayed := func(pod string, from, to float64) []deletionDelay {
		return []deletionDelay{{pod, second(from), second(to)}}
	}
	tests := []struct {
		name     string
		job      fakegithub.Job
		removals removals
		delays   []deletionDelay
		want     bool
	}{
		{"its deletion was refused", race, deregistered, delayed("a", 0.1, 0.1), true},
		{"the API server was down", race, deregistered, delayed("", -5, 1.5), true},
		{"GitHub's reply was lost", race, removals{{RunnerName: "a", Time: epoch, ReplyLost: true}}, nil, true},
		{"there was no fault", race, deregistered, nil, false},
		{"another pod's deletion was refused", race, deregistered, delayed("b", 0.1, 0.1), false},
		{"the fault had ended", race, deregistered, delayed("", -5, -1), false},
		{"the fault came after the restart", race, deregistered, delayed("", 1.5, 2), false},
		{"the fault was long ago", killed("a", 60, 60.1), deregistered, delayed("a", 0.1, 0.1), false},
		{"the fault delayed an earlier removal", killed("a", 7, 7.1), append(deregistered, fakegithub.Removal{RunnerName: "a", Time: second(5)}), delayed("a", 0.1, 0.1), false},
		{"only another runner was deregistered", race, removals{{RunnerName: "b", Time: epoch}}, delayed("", 0, 1), false},
		{"the hook could have waited for the job", killed("a", 2, 4), deregistered, delayed("a", 0.1, 0.1), false},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if got := lostToRestartRace(tt.job, tt.removals, tt.delays); got != tt.want {
				t.Errorf("lostToRestartRace() = %t, want %t", got, tt.want)
			}
		})
	}
}

func TestAFrozenLeaderExcusesNoMoreThanItSentOnResuming(t *testing.T) {
	at := time.Now()
	resumptions := []resumption{{from: at, to: at.Add(time.Minute), creates: 1}}
	var got []bool
	for _, offset := range []time.Duration{-time.Second, time.Hour, time.Second, time.Second} {
		got = append(got, excuseCreation(resumptions, at.Add(offset)))
	}
	if want := []bool{false, false, true, false}; !slices.Equal(got, want) {
		t.Errorf("before, after, and twice within: got %v, want %v", got, want)
	}
}

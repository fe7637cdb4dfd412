package simulation

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// steadyLoad returns a pool that gets a job of 20 seconds every 7 seconds, and is killed once. Every delay is fixed,
// so that two runs differ only by their events.
func steadyLoad(kind Kind, idle int, restartAt time.Duration) History {
	h := History{Kind: kind, HasSource: true, Max: 20, Idle: idle, ScaleDownDelay: 30 * time.Second, Canary: true, FixedDelays: true}
	for at := 20 * time.Second; at < 5*time.Minute; at += 7 * time.Second {
		h.Events = append(h.Events, Event{At: at, What: JobsArrive, N: 1, For: 32 * time.Second})
	}
	h.Events = append(h.Events, Event{At: restartAt, What: Restart})
	return h
}

// withChanges adds a missing image tag, then a crashing command, and then a good spec.
func withChanges(h History, from time.Duration) History {
	h.Events = append(slices.Clone(h.Events),
		Event{At: from, What: BadSpec, N: slices.Index(flaws, PullFails), For: 2 * time.Minute},
		Event{At: from + 70*time.Second, What: BadSpec, N: slices.Index(flaws, StartsCrash), For: 70 * time.Second})
	return h
}

// longestDelay returns by how much a job started later in one run than in the other.
func longestDelay(t *testing.T, unchanged, changed Result) (longest time.Duration) {
	t.Helper()
	if unchanged.Breach != nil || changed.Breach != nil || changed.Jobs != unchanged.Jobs || changed.Jobs < 40 {
		t.Fatalf("the runs finished %d and %d jobs, and broke %v and %v", unchanged.Jobs, changed.Jobs, unchanged.Breach, changed.Breach)
	}
	for id, at := range changed.JobStarts {
		longest = max(longest, at.Sub(unchanged.JobStarts[id]))
	}
	return longest
}

func TestWithOnePlaceToSpareBadSpecsMakeNoJobWaitLonger(t *testing.T) {
	// A reconcile is a millisecond away, and a change can shift which one sees a job.
	const resolution = 10 * time.Millisecond
	for _, kind := range []Kind{JIT, OneJob} {
		for idle := range 3 {
			t.Run(fmt.Sprintf("%s, %d spare", kind, idle), func(t *testing.T) {
				// The changes and the restart meet the jobs at every point of their rhythm.
				for shift := time.Duration(0); shift < 7*time.Second; shift += time.Second {
					h := steadyLoad(kind, idle, 100*time.Second+3*shift)
					unchanged := Run(h, NoBug)
					h.Max = unchanged.MostPods + 1
					if delay := longestDelay(t, unchanged, Run(withChanges(h, 60*time.Second+shift), NoBug)); delay > resolution {
						t.Errorf("shifted by %s, a job waits %s longer", shift, delay)
					}
				}
			})
		}
	}
}

func TestWithoutCanaryTheSameChangesMakeJobsWait(t *testing.T) {
	h := steadyLoad(JIT, 0, 100*time.Second)
	h.Canary = false
	if delay := longestDelay(t, Run(h, NoBug), Run(withChanges(h, time.Minute), NoBug)); delay < 2*time.Minute {
		t.Errorf("no job waits more than %s longer", delay)
	}
}

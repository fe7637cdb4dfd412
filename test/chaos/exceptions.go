package main

import (
	"slices"
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// This file decides which losses are not the operator's fault: the jobs that a fault killed itself, and the documented
// exceptions for a frozen leader and for a job that arrives as its listener stops. The third exception, a restored
// pool's registrations, is in pruneRestored.

const (
	// disruptionLag allows for the time between a disruption and its effect.
	disruptionLag = 3 * time.Second
	// stopWindow is the longest that a job can have run if it was assigned after the preStop hook had returned.
	stopWindow = time.Second
	// restartBackoff is how long the node waits before it restarts a container.
	restartBackoff = time.Second
	// retryWindow is how long after a delay's end the deletion may come: the operator's backoff, or a new leader.
	retryWindow = 20 * time.Second
)

// disruption is something that a fault did to runners, which accounts for the death of some of their jobs.
type disruption struct {
	// prefix is a runner's name, or what several begin with.
	prefix string
	at     time.Time
	// graceful is set for a deletion that a preStop hook should have made wait for the job.
	graceful bool
	// transient is set if the runner comes back, and its later jobs are safe again.
	transient bool
	// rerun is set if the pool is to rerun the jobs that it kills.
	rerun bool
}

func (d disruption) accountsFor(job fakegithub.Job) bool {
	switch {
	case !strings.HasPrefix(job.RunnerName, d.prefix) || job.CompletedAt.Before(d.at):
		return false
	case d.graceful:
		return job.StartedAt.After(d.at) && assignedAsListenerStopped(job)
	default:
		return !d.transient || job.StartedAt.Before(d.at.Add(disruptionLag))
	}
}

func assignedAsListenerStopped(job fakegithub.Job) bool {
	return job.Killed() && job.CompletedAt.Sub(job.StartedAt) < stopWindow
}

// deletionDelay is a period in which a fault kept the operator from deleting a pod.
type deletionDelay struct {
	// pod is empty if no pod could be deleted, because the leader or the API server was down.
	pod      string
	from, to time.Time
}

// lostToRestartRace reports whether a job on a pod with restartPolicy Always was lost to the restart race: the operator
// deregistered the runner, a fault delayed the deletion of that pod until the runner had registered again, and the job
// arrived as the listener stopped. Without such a fault, the operator must win the race.
func lostToRestartRace(job fakegithub.Job, removals []fakegithub.Removal, delays []deletionDelay) bool {
	if !assignedAsListenerStopped(job) {
		return false
	}
	for _, removal := range slices.Backward(removals) {
		if removal.RunnerName != job.RunnerName || removal.Time.After(job.StartedAt) {
			continue
		}
		if removal.ReplyLost {
			delays = append(slices.Clip(delays), deletionDelay{from: removal.Time, to: removal.Time})
		}
		return slices.ContainsFunc(delays, func(d deletionDelay) bool {
			beforeRestart := d.to.Compare(removal.Time) >= 0 && d.from.Before(removal.Time.Add(restartBackoff))
			return (d.pod == "" || d.pod == job.RunnerName) && beforeRestart && job.StartedAt.Before(d.to.Add(retryWindow))
		})
	}
	return false
}

// resumption is the period in which a leader that was frozen past its lease ran again, and the pods that it then asked for.
type resumption struct {
	from, to time.Time
	creates  int
}

// excuseCreation uses up one of the creations that a resumed leader sent, if it did so at that time.
func excuseCreation(resumptions []resumption, at time.Time) bool {
	for i := range resumptions {
		if r := &resumptions[i]; r.creates > 0 && at.After(r.from) && at.Before(r.to) {
			r.creates--
			return true
		}
	}
	return false
}

package runner

import (
	"time"

	"github.com/runneroperator/runner-operator/internal/github"
)

// Run is one run of the runner container, from the time that the kubelet is due to start it.
type Run struct {
	// Number counts the restarts before this run. An answer from GitHub about an earlier run is dropped.
	Number int
	// Previous is the outcome of the run before, if we saw one.
	Previous     Outcome
	Registration Registration
	Activity     Activity
	Outcome      Outcome

	// Since is when the activity began. A run that never came online hands its time on to the next.
	Since time.Time
	// StintSince is when the run last began to work after a break.
	StintSince time.Time
	// StartedAt and EndedAt are when we saw the container start and end for good, on our own clock.
	StartedAt, EndedAt time.Time
	// KilledAt is when we saw that a signal had ended a container which the kubelet would restart.
	KilledAt time.Time
	// OnlineAt is when GitHub last showed the runner online.
	OnlineAt time.Time
	// BusyUntil is the time before which a list that calls the runner idle is not believed.
	BusyUntil time.Time
	// JobEndedAt is when we learned that the run's latest job had ended.
	JobEndedAt time.Time
}

func newRun(number int, now time.Time) Run {
	return Run{Number: number, Registration: Registration{State: Unconfirmed}, Activity: Connecting, Outcome: Undecided, Since: now}
}

func (r *Run) ended() bool { return !r.EndedAt.IsZero() }

func (r *Run) wasOnline() bool { return r.Activity != Connecting }

// followsAnother is true until a restarted runner is online. Meanwhile GitHub's "busy" may mean a job that died with an
// earlier run.
func (r *Run) followsAnother() bool { return r.Previous != "" && !r.wasOnline() }

func (r *Run) hadJob() bool { return r.Activity == Working || !r.JobEndedAt.IsZero() }

// Registration is a run's entry at GitHub.
type Registration struct {
	State RegistrationState
	// ID is zero until GitHub has given it.
	ID int64
	// Labels are the latest that included a custom one, so they survive a cordon.
	Labels github.Labels
	// Cordoned is set while we have removed the custom labels, so that jobs which need one pass the runner by.
	Cordoned bool
	// Since is when the state began, and CheckedAt when GitHub last confirmed it.
	Since, CheckedAt time.Time
}

// RegistrationState is what is known of a run's entry at GitHub.
type RegistrationState string

// The states of a registration.
const (
	// Unregistered runners have had no chance to register.
	Unregistered RegistrationState = "Unregistered"
	// Unconfirmed runners may be registered: the pod registers by itself, or GitHub's answer was lost.
	Unconfirmed RegistrationState = "Unconfirmed"
	Registered  RegistrationState = "Registered"
	// NotFound runners were looked up in vain, but their pod can still register by itself.
	NotFound RegistrationState = "NotFound"
	// Deregistered runners are gone from GitHub, and can take no job.
	Deregistered RegistrationState = "Deregistered"
)

// Activity is what GitHub last showed a run to be doing. It stays as it was when the run ends.
type Activity string

// The activities.
const (
	// Connecting runners have not been online yet.
	Connecting Activity = "Connecting"
	// Listening runners are online, with no job.
	Listening Activity = "Listening"
	Working   Activity = "Working"
	// Offline runners were listening, and then were offline or missing in a list.
	Offline Activity = "Offline"
	// Done is a one-job runner whose job has ended.
	Done Activity = "Done"
)

// Outcome is what came of a run.
type Outcome string

// The outcomes.
const (
	Undecided Outcome = "Undecided"
	// Completed runs did their work.
	Completed Outcome = "Completed"
	// FailedStart runs took no job, through a fault of the pod's. One that starts or comes online after all is Undecided again.
	FailedStart Outcome = "FailedStart"
	// JobLost runs ended in the middle of a job.
	JobLost Outcome = "JobLost"
	// InDoubt runs exited 0 as their grace period ran out. A runner does so after its one job, and also after SIGTERM.
	InDoubt Outcome = "InDoubt"
	// Stopped runs were ended by us or by the cluster while they had no job.
	Stopped Outcome = "Stopped"
)

package fakegithub

import "time"

// Settings are the switches that can change while the server runs.
type Settings struct {
	Behavior

	// Latency delays each request, half before its effect and half after. A long poll has only the
	// second half, and runners have none.
	Latency   time.Duration
	ClockSkew time.Duration // how far GitHub's clock is ahead

	ListLag        time.Duration // runner lists show how things were this long ago; set it before they change
	BusyLie        BusyLie
	ListSkip       float64 // the chance that a runner is left out of a page
	EmptyLists     bool    // runner lists have no entries
	NoDeprecations bool    // the deprecations endpoint is missing, as on an older GHES
	// BusyRunnersDeletable lets a DELETE remove a runner in mid-job, which ends the job as RunnerRemoved. No source
	// rules this out, but no client could then remove a runner safely, so it is not part of Behavior.
	BusyRunnersDeletable bool
	// ZeroStatisticsBesideAssigned zeroes the statistics of each message that holds a JobAssigned.
	ZeroStatisticsBesideAssigned bool

	StepDuration         time.Duration // how long each step of a running job takes; 10 seconds
	DeadRunnerBusyFor    time.Duration // how long a runner that died mid-job stays busy; 10 minutes
	RegistrationTokenTTL time.Duration // one hour
	InstallationTokenTTL time.Duration // one hour

	// RateLimit, when not zero, is the primary limit per user or installation. When zero nothing is
	// refused, and the headers report a limit too large to reach.
	RateLimit       int
	RateLimitWindow time.Duration // one hour
	RateLimitStatus int           // 403; GitHub also uses 429
	Secondary       SecondaryLimits

	// RegistrationLimit, when not zero, is how many JIT configs a scope gets per window before 429; 1,500.
	RegistrationLimit  int
	RegistrationWindow time.Duration // five minutes

	AdminTokenTTL  time.Duration // of the scale-set sign-in; one hour
	QueueTokenTTL  time.Duration // one hour
	PollTimeout    time.Duration // of an empty long poll; 50 seconds
	SessionTimeout time.Duration // how long a session that nobody polls blocks another; one minute
	ReassignAfter  time.Duration // a job that no runner took is cancelled and routed again, three times; five minutes; zero is never
	OldGHES        bool          // a scale set keeps only its name as a label
}

// BusyLie is a way in which REST replies misreport runners. Deleting a busy runner is refused regardless.
type BusyLie string

// The lies.
const (
	BusyShownIdle    BusyLie = "busy-shown-idle"
	BusyShownOffline BusyLie = "busy-shown-offline"
	IdleShownBusy    BusyLie = "idle-shown-busy"
)

// SecondaryLimits are per user or installation. Zero turns one off.
type SecondaryLimits struct {
	Concurrent   int
	Points       int           // per endpoint and window: a read costs 1, a write 5
	Creations    int           // POSTs per window
	Window       time.Duration // default one minute
	NoRetryAfter bool          // only the message identifies the limit
}

// DocumentedSecondaryLimits returns the limits of github.com. Creations is left off, because it is
// unconfirmed that registering a runner counts as one; GitHub's figure is 80.
func DocumentedSecondaryLimits() SecondaryLimits {
	return SecondaryLimits{Concurrent: 100, Points: 900}
}

func defaultSettings() Settings {
	return Settings{
		DeadRunnerBusyFor:    10 * time.Minute,
		RegistrationTokenTTL: time.Hour,
		InstallationTokenTTL: time.Hour,
		RateLimitWindow:      time.Hour,
		RateLimitStatus:      403,
		AdminTokenTTL:        time.Hour,
		QueueTokenTTL:        time.Hour,
		PollTimeout:          50 * time.Second,
		SessionTimeout:       time.Minute,
		ReassignAfter:        5 * time.Minute,
		StepDuration:         10 * time.Second,
		RegistrationLimit:    1500,
		RegistrationWindow:   5 * time.Minute,
	}
}

// Set changes settings. The function must not call the server.
func (s *Server) Set(change func(*Settings)) {
	defer s.lock()()
	change(&s.settings)
}

// Settings returns the current settings.
func (s *Server) Settings() Settings {
	defer s.lock()()
	return s.settings
}

package fakegithub

import (
	"math/rand/v2"
	"time"
)

// Behavior holds the facts on which GitHub's products differ, or on which the public sources disagree or are silent.
// The operator must work under every value. The zero value is what github.com is reported to do.
type Behavior struct {
	// UnknownRunner404 answers the deletion of an unknown runner with 404 instead of 204.
	UnknownRunner404 bool
	// UsedRunnerListedFor is how long an ephemeral runner stays registered after its job. It takes no other job.
	UsedRunnerListedFor time.Duration
	// IdleSetRunnersShownOffline makes the REST API list the idle runners of scale sets as offline. The scale set
	// service still knows that they are online.
	IdleSetRunnersShownOffline bool
	// NameFilterIgnored answers a request for the runners of one name with the whole list, as an older server does.
	NameFilterIgnored bool
	// InheritedGroupsFirst lists an enterprise's runner groups before the organization's own.
	InheritedGroupsFirst bool
	// QueuedRunsShownPending gives a run the status "pending" until one of its jobs starts.
	QueuedRunsShownPending bool
	// SeparateRegistrationQuota keeps JIT configs and registration tokens out of the primary rate limit.
	SeparateRegistrationQuota bool
	// RegistrationRetryAfter adds Retry-After to the 429 for too many registrations.
	RegistrationRetryAfter bool
	// RegistrationTokenDelay is how long the scale set sign-in rejects a new registration token.
	RegistrationTokenDelay time.Duration
	// ETagsDifferByURL gives equal replies from two addresses different ETags. Otherwise only token and body count.
	ETagsDifferByURL bool
	// TokensKeepGrants denies an installation token the permissions and repositories that were granted after its issue.
	TokensKeepGrants bool

	// CarriedJobsKeepID makes a new attempt list the jobs that it does not run again as they were. Otherwise each gets a
	// new id, the attempt's number and time of creation, and another webhook.
	CarriedJobsKeepID bool
	// CancelledRunShownFailed gives a cancelled run the conclusion "failure" if one of its jobs had failed.
	CancelledRunShownFailed bool
	// RerunShownAfter is how long reads of a run and of its jobs still show the attempt before the latest.
	RerunShownAfter time.Duration
	// UnknownJobHidesPermission answers the rerun of an unknown job with 404, even to a token that may rerun none.
	UnknownJobHidesPermission bool

	// NoBroker serves the scale set service and its queues at Server.URL instead of Server.BrokerURL.
	NoBroker bool
	// RequireAcquire only offers jobs until acquirejobs claims them. Without it, runnerRequestId is 0.
	RequireAcquire bool
	// NoOffersToNewSession does not offer unacquired jobs again when a session opens.
	NoOffersToNewSession bool
	// QueueTimeSet fills in the queueTime of job messages.
	QueueTimeSet bool
	// OldestSetFirst gives a job to the oldest of the scale sets that have room for it, instead of to any.
	OldestSetFirst bool
	// DispatchDelay is the time from a job's assignment until an idle runner of the set starts it.
	DispatchDelay time.Duration
	// PromptJobStarted makes JobStarted end a waiting poll. Otherwise it comes with the next message or poll.
	PromptJobStarted bool
	// LateJobCompleted keeps JobCompleted from ending a waiting poll.
	LateJobCompleted bool
	// QueueEndsWithSession drops the messages of a set that has no session.
	QueueEndsWithSession bool
	// ExpiredSession404 answers calls about an ended session with 404 instead of 400.
	ExpiredSession404 bool
	// StaleReplayedStatistics repeats the statistics of its first delivery when a message is delivered again.
	StaleReplayedStatistics bool
	// GetStatistics is what reading a scale set says about its jobs and runners.
	GetStatistics StatisticsMode
	// PatchLabels is what updating a scale set does with labels.
	PatchLabels PatchLabelsMode
	// MaxSetNameLength limits a scale set's name and each of its labels, unless it is zero.
	MaxSetNameLength int
}

// StatisticsMode is how a reply reports a scale set's statistics.
type StatisticsMode string

// The values of StatisticsMode.
const (
	StatisticsCurrent StatisticsMode = ""
	StatisticsZero    StatisticsMode = "zero"
	StatisticsMissing StatisticsMode = "missing"
)

// PatchLabelsMode is what a PATCH does with a scale set's labels.
type PatchLabelsMode string

// The values of PatchLabelsMode.
const (
	LabelsIgnored PatchLabelsMode = ""
	LabelsEchoed  PatchLabelsMode = "echoed" // ignored, although the reply shows them
	LabelsApplied PatchLabelsMode = "applied"
)

// GHES changes settings to those of a current GitHub Enterprise Server: gh.Set(fakegithub.GHES).
func GHES(s *Settings) {
	s.Behavior = Behavior{NoBroker: true, RequireAcquire: true, QueueTimeSet: true, PromptJobStarted: true}
	s.RegistrationLimit = 0
}

// DrawBehavior chooses every field of a Behavior from a seed. The same seed always gives the same result.
func DrawBehavior(seed uint64) Behavior {
	r := rand.New(rand.NewPCG(seed, 2))
	coin := func() bool { return r.IntN(2) == 0 }
	enterpriseServer := r.IntN(3) == 0
	return Behavior{
		UnknownRunner404:           coin(),
		UsedRunnerListedFor:        oneOf(r, 0, 500*time.Millisecond, 3*time.Second),
		IdleSetRunnersShownOffline: r.IntN(4) == 0,
		InheritedGroupsFirst:       coin(),
		QueuedRunsShownPending:     r.IntN(4) == 0,
		SeparateRegistrationQuota:  coin(),
		RegistrationRetryAfter:     coin(),
		RegistrationTokenDelay:     oneOf(r, 0, 500*time.Millisecond),
		NoBroker:                   enterpriseServer,
		RequireAcquire:             enterpriseServer,
		NoOffersToNewSession:       enterpriseServer && coin(),
		QueueTimeSet:               enterpriseServer,
		DispatchDelay:              oneOf(r, 0, 200*time.Millisecond, time.Second),
		PromptJobStarted:           enterpriseServer && coin(),
		LateJobCompleted:           coin(),
		QueueEndsWithSession:       enterpriseServer && coin(),
		ExpiredSession404:          coin(),
		StaleReplayedStatistics:    coin(),
		GetStatistics:              oneOf(r, StatisticsCurrent, StatisticsZero, StatisticsMissing),
		PatchLabels:                oneOf(r, LabelsIgnored, LabelsEchoed, LabelsApplied),
		MaxSetNameLength:           oneOf(r, 0, 64, 255),
		CarriedJobsKeepID:          coin(),
		CancelledRunShownFailed:    coin(),
		RerunShownAfter:            oneOf(r, 0, 2*time.Second),
		UnknownJobHidesPermission:  coin(),
		OldestSetFirst:             coin(),
		ETagsDifferByURL:           coin(),
		TokensKeepGrants:           coin(),
		NameFilterIgnored:          enterpriseServer && coin(),
	}
}

func oneOf[T any](r *rand.Rand, values ...T) T { return values[r.IntN(len(values))] }

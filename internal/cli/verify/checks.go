package verify

import (
	"context"
	"slices"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// check is one assumption, and the way to test it.
type check struct {
	name, assumption string
	// ability completes "It can ...", of a pool. It is what rests on the assumption.
	ability  string
	concerns poolKind
	// after names an earlier check on which this one builds.
	after    string
	needsJob bool
	// run may be called again after an error.
	run func(*run, context.Context) (Result, error)
	// impossible says why the command never makes this check.
	impossible string
}

// poolKind is the kind of pool that relies on an assumption. Empty is every pool.
type poolKind string

const (
	scaleSetPools  poolKind = "a pool with a scale set"
	pollingPools   poolKind = "a pool that polls for jobs"
	jitPools       poolKind = "a pool that registers with JIT configs and has no scale set"
	longLivedPools poolKind = "a pool of long-lived runners"
)

// includes reports whether a pool is of this kind. With no pool, only polling is optional, because it takes a
// permission that most credentials are not meant to have.
func (k poolKind) includes(pool *v1alpha1.GithubActionRunner) bool {
	switch {
	case pool == nil:
		return k != pollingPools
	case k == scaleSetPools:
		return pool.Spec.UsesScaleSet()
	case k == pollingPools:
		return pool.Spec.UsesQueue()
	case k == jitPools:
		return pool.Spec.UsesJIT() && !pool.Spec.UsesScaleSet()
	case k == longLivedPools:
		return !pool.Spec.Ephemeral
	default:
		return true
	}
}

const needsRunner = "This needs a connected runner, and verify starts none."

// checks are made in this order. Whatever creates something comes after rate-limit.
var checks = []check{
	{name: "sign-in", run: (*run).checkSignIn,
		assumption: "The credentials may list the scope's runners.", ability: "reach GitHub and see its runners"},
	{name: "rate-limit", after: "sign-in", run: (*run).checkRateLimit,
		assumption: "Replies state the rate limit, if there is one.", ability: "stay within the rate limit"},
	{name: "registration-token", after: "rate-limit", run: (*run).checkRegistrationToken,
		assumption: "The credentials may get a registration token.", ability: "register runners with a token"},
	{name: "group", after: "rate-limit", run: (*run).checkGroup,
		assumption: "The runner group exists, and the default one has id 1.", ability: "put its runners in the right group"},
	{name: "workflow-runs", after: "rate-limit", concerns: pollingPools, run: (*run).checkWorkflowRuns,
		assumption: "The credentials may list workflow runs.", ability: "poll for jobs"},
	{name: "deprecations", after: "rate-limit", run: (*run).checkDeprecations,
		assumption: "GitHub says when a runner version stops working.", ability: "warn before its runners are too old"},

	{name: "jit", after: "rate-limit", concerns: jitPools, run: (*run).checkJIT,
		assumption: "The credentials may register a runner for one job.", ability: "start ephemeral runners"},
	{name: "runner-list", after: "jit", run: (*run).checkRunnerList,
		assumption: "A new registration is listed, with the labels that it was given.", ability: "match its pods with registrations"},
	{name: "name-conflict", after: "runner-list", concerns: jitPools, run: (*run).checkNameConflict,
		assumption: "A runner's name can be taken only once.", ability: "replace a registration whose reply was lost"},
	{name: "runner-name-length", after: "jit", run: (*run).checkRunnerNameLength,
		assumption: "A runner's name may be as long as the longest that a pool gives.", ability: "name each runner after its pod"},
	{name: "paging", after: "runner-list", run: (*run).checkPaging,
		assumption: "A page of a list says whether another follows.", ability: "see more than 100 runners"},
	{name: "etag", after: "rate-limit", run: (*run).checkETag,
		assumption: "An unchanged list answers 304, which is free.", ability: "watch idle runners at no cost"},
	{name: "empty-etag", after: "etag", run: (*run).checkEmptyETag,
		assumption: "All empty lists have one ETag.", ability: "poll idle repositories and find that a runner has gone at no cost"},
	{name: "name-filter", after: "runner-list", run: (*run).checkNameFilter,
		assumption: "The runner list can be filtered by name.", ability: "look its own runners up in a large scope"},
	{name: "runner-labels", after: "runner-list", concerns: longLivedPools, run: (*run).checkRunnerLabels,
		assumption: "A runner's custom labels can be removed and restored.", ability: "keep new jobs from a runner that is leaving"},
	{name: "removal", after: "runner-list", run: (*run).checkRemoval,
		assumption: "An idle runner can be deleted, and leaves the list.", ability: "remove runners"},
	{name: "unknown-runner", after: "removal", run: (*run).checkUnknownRunner,
		assumption: "Deleting a runner that has gone answers 204 or 404.", ability: "repeat a removal"},

	{name: "service-sign-in", after: "rate-limit", concerns: scaleSetPools, run: (*run).checkServiceSignIn,
		assumption: "The scale set service can be reached, and accepts the credentials.", ability: "use scale sets"},
	{name: "scale-set", after: "service-sign-in", concerns: scaleSetPools, run: (*run).checkScaleSet,
		assumption: "A scale set can be created and found by name, and keeps its labels.", ability: "create its scale set"},
	{name: "set-update", after: "scale-set", concerns: scaleSetPools, run: (*run).checkSetUpdate,
		assumption: "Reading a set shows whether an update changed its labels.", ability: "change its labels"},
	{name: "set-name-length", after: "scale-set", concerns: scaleSetPools, run: (*run).checkSetNameLength,
		assumption: "A set's name and labels may be as long as the pool's.", ability: "use its name and labels"},
	{name: "session", after: "scale-set", concerns: scaleSetPools, run: (*run).checkSession,
		assumption: "A set has one session at a time.", ability: "be the only owner of its jobs"},
	{name: "session-handover", after: "session", concerns: scaleSetPools, run: (*run).checkSessionHandover,
		assumption: "A closed session frees the set, and cannot be renewed.", ability: "pass its set to the next leader"},
	{name: "session-lapse", after: "session", concerns: scaleSetPools, run: (*run).checkSessionLapse,
		assumption: "An abandoned session ends by itself.", ability: "recover from a crash of the operator"},
	{name: "set-jit", after: "session", concerns: scaleSetPools, run: (*run).checkSetJIT,
		assumption: "A runner can be registered in a set, and the REST API lists it.", ability: "start runners in its set"},
	{name: "set-runner-lookup", after: "set-jit", concerns: scaleSetPools, run: (*run).checkSetRunnerLookup,
		assumption: "The service finds a runner by name, and gives its state.", ability: "see its runners in a large scope"},
	{name: "statistics", after: "set-jit", concerns: scaleSetPools, run: (*run).checkStatistics,
		assumption: "Renewing a session, or reading a set, gives current statistics.", ability: "correct its counts after a lost message"},
	{name: "set-runner-removal", after: "set-jit", concerns: scaleSetPools, run: (*run).checkSetRunnerRemoval,
		assumption: "The service deletes an idle runner, and accepts a repeat.", ability: "remove the runners of its set"},
	{name: "long-poll", after: "session", concerns: scaleSetPools, run: (*run).checkLongPoll,
		assumption: "A poll stays open, and is answered within 70 seconds.", ability: "hear of jobs at once"},

	{name: "job-announced", after: "long-poll", needsJob: true, concerns: scaleSetPools, run: (*run).checkJobAnnounced,
		assumption: "A job is assigned to the set, or offered to it.", ability: "learn of its jobs"},
	{name: "job-acquired", after: "job-announced", needsJob: true, concerns: scaleSetPools, run: (*run).checkJobAcquired,
		assumption: "A job needs no acquiring, or a new session can find its offer and acquire it.", ability: "get the jobs that came before a restart"},
	{name: "job-counted", after: "job-acquired", needsJob: true, concerns: scaleSetPools, run: (*run).checkJobCounted,
		assumption: "The statistics count an assigned job.", ability: "start one runner for each job"},
	{name: "job-listed", after: "job-announced", needsJob: true, concerns: pollingPools, run: (*run).checkJobListed,
		assumption: "The REST API lists a waiting job as queued, in an active run.", ability: "find waiting jobs by polling"},
	{name: "message-replay", after: "job-acquired", needsJob: true, concerns: scaleSetPools, run: (*run).checkMessageReplay,
		assumption: "A new session learns of an assigned job, from a message or its statistics.", ability: "keep its jobs through a restart"},
	{name: "job-cancelled", after: "job-acquired", needsJob: true, concerns: scaleSetPools, run: (*run).checkJobCancelled,
		assumption: "A cancelled job is announced, and no longer counted.", ability: "scale down after a cancellation"},

	{name: "set-deletion", after: "scale-set", concerns: scaleSetPools, run: (*run).checkSetDeletion,
		assumption: "A set can be deleted, and its name is free at once.", ability: "delete its set, or create it again with new labels"},

	{name: "busy-runner", impossible: needsRunner,
		assumption: "GitHub refuses to delete a runner that has a job.", ability: "scale down without killing a job"},
	{name: "idle-runner", impossible: needsRunner,
		assumption: "The REST API or the service shows a set's idle runner as online.", ability: "keep idle runners"},
	{name: "used-runner", impossible: needsRunner,
		assumption: "An ephemeral runner takes one job, and then leaves the list.", ability: "give each job a fresh runner"},
	{name: "registration-limit", impossible: "This would take 1,500 registrations.",
		assumption: "Too many registrations get 429, with or without Retry-After.", ability: "slow down in a very large burst"},
}

// These two follow the others, even after an interruption.
var (
	cleanUpCheck = check{name: "clean-up", assumption: "All that this run created can be removed.", ability: "remove what it creates"}
	sweepCheck   = check{name: "earlier-runs", assumption: "No earlier run has left anything."}
)

func allChecks() []check { return slices.Concat(checks, []check{cleanUpCheck, sweepCheck}) }

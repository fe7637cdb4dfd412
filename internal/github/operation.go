package github

import "context"

// operation is a kind of request.
type operation struct {
	// name labels metrics.
	name string
	// doing completes "while ..." in a message.
	doing  string
	family family
	needs  permission
	// deferrable requests are the first to stop when the rate limit is low.
	deferrable bool
	// registers is set for requests that count toward the limit on registrations in a scope.
	registers bool
}

// family groups the requests that GitHub limits together, which follows from what signs them.
type family int

const (
	familyREST family = iota
	familyApp
	familySignIn
	familyService
	familyCount
)

type permission int

const (
	manageRunners permission = iota
	readActions
	writeActions
	readMetadata
)

var (
	opListRunners       = &operation{name: "list_runners", doing: "listing runners"}
	opFindRunner        = &operation{name: "find_runner", doing: "looking up a runner"}
	opRemoveRunner      = &operation{name: "remove_runner", doing: "removing a runner"}
	opRegistrationToken = &operation{name: "registration_token", doing: "getting a registration token"}
	opGenerateJIT       = &operation{name: "generate_jit", doing: "registering a runner", registers: true}
	opRemoveLabels      = &operation{name: "remove_labels", doing: "removing a runner's labels"}
	opAddLabels         = &operation{name: "add_labels", doing: "restoring a runner's labels"}
	opListGroups        = &operation{name: "list_runner_groups", doing: "listing runner groups"}
	opDeprecation       = &operation{name: "runner_deprecation", doing: "reading a runner version's end of support"}

	opListRuns         = &operation{name: "list_runs", doing: "listing workflow runs", needs: readActions, deferrable: true}
	opListJobs         = &operation{name: "list_jobs", doing: "listing a run's jobs", needs: readActions, deferrable: true}
	opListRepositories = &operation{name: "list_repositories", doing: "listing repositories", needs: readMetadata, deferrable: true}
	opGetRepository    = &operation{name: "get_repository", doing: "reading a repository", needs: readMetadata}

	opFindInstallation  = &operation{name: "find_installation", doing: "looking up the App's installation", family: familyApp}
	opInstallationToken = &operation{name: "installation_token", doing: "getting an installation token", family: familyApp}

	opSignIn = &operation{name: "scale_set_sign_in", doing: "signing in to the scale set service", family: familySignIn}

	opSetFindGroup    = serviceOperation("find_group", "looking up the runner group")
	opSetRead         = serviceOperation("read", "reading the scale set")
	opSetCreate       = serviceOperation("create", "creating the scale set")
	opSetUpdate       = serviceOperation("update", "updating the scale set's labels")
	opSetDelete       = serviceOperation("delete", "deleting the scale set")
	opSetOpenSession  = serviceOperation("open_session", "opening the scale set's session")
	opSetRenewSession = serviceOperation("renew_session", "renewing the scale set's session")
	opSetCloseSession = serviceOperation("close_session", "closing the scale set's session")
	opSetPoll         = serviceOperation("poll", "waiting for jobs")
	opSetAcknowledge  = serviceOperation("acknowledge", "acknowledging a message")
	opSetAcquire      = serviceOperation("acquire", "acquiring jobs")
	opSetGenerateJIT  = &operation{name: "scale_set_generate_jit", doing: "registering a runner", family: familyService, registers: true}
	opSetListOffers   = serviceOperation("list_offers", "listing the jobs on offer")
	opSetListRunners  = serviceOperation("list_runners", "listing runners")
	opSetFindRunner   = serviceOperation("find_runner", "looking up a runner")
	opSetRemoveRunner = serviceOperation("remove_runner", "removing a runner")
)

func serviceOperation(name, doing string) *operation {
	return &operation{name: "scale_set_" + name, doing: doing, family: familyService}
}

// call is what a request is for. It travels in the context, since libraries stand between its maker and the transport.
type call struct {
	op *operation
	// about is the repository that is read, or the scope in which a runner registers.
	about Scope
	// runner is the runner's name. It is kept out of messages, which would otherwise differ for each pod.
	runner string
}

type callKey struct{}

func (c call) in(ctx context.Context) context.Context { return context.WithValue(ctx, callKey{}, c) }

func callIn(ctx context.Context) call {
	c, _ := ctx.Value(callKey{}).(call)
	return c
}

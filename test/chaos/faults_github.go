package main

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

var (
	badGateway = fakegithub.Fault{Status: http.StatusBadGateway}
	hang       = fakegithub.Fault{Kind: fakegithub.Hang}
	cutOff     = fakegithub.Fault{Kind: fakegithub.CutBody}
	notJSON    = fakegithub.Fault{Kind: fakegithub.NotJSON}
	lostJIT    = fakegithub.Fault{Kind: fakegithub.LoseReply, Operation: fakegithub.OpGenerateJIT}
	lostSetJIT = fakegithub.Fault{Kind: fakegithub.LoseReply, Operation: fakegithub.OpScaleSetJIT}
)

// sometimes lets half of the requests through, so that work of several calls breaks off in the middle.
func sometimes(rule fakegithub.Fault) fakegithub.Fault {
	rule.Probability = 0.5
	return rule
}

func gitHubOutages() []fault {
	return []fault{
		{name: "GitHub answers 502", inject: failGitHub(sometimes(badGateway)), short: true},
		{name: "GitHub hangs", inject: failGitHub(hang), short: true},
		{name: "GitHub cuts replies off", inject: failGitHub(sometimes(cutOff)), short: true},
		{name: "GitHub answers in HTML", inject: failGitHub(sometimes(notJSON))},
		{name: "GitHub acts, then answers 504", inject: failGitHub(sometimes(fakegithub.Fault{Kind: fakegithub.LoseReply, Status: http.StatusGatewayTimeout}))},
		{name: "JIT replies are lost", inject: failGitHub(lostJIT, lostSetJIT), short: true},
		{name: "the scale set service is unreachable", inject: failGitHub(fakegithub.Fault{Kind: fakegithub.DropConnection, Path: "/_services/"})},
		{name: "installation and scale set tokens expire", inject: expireTokens, short: true},
		{name: "webhooks are lost, doubled and reordered", inject: disturbWebhooks},
	}
}

func gitHubMisreports() []fault {
	type settings = fakegithub.Settings
	return []fault{
		{name: "lists skip entries", inject: misreport(func(s *settings) { s.ListSkip = 0.5 }), short: true},
		{name: "lists are empty", inject: misreport(func(s *settings) { s.EmptyLists = true }), short: true},
		{name: "lists lag", inject: misreport(func(s *settings) { s.ListLag = 3 * time.Second })},
		{name: "busy runners show as idle", inject: misreport(func(s *settings) { s.BusyLie = fakegithub.BusyShownIdle }), short: true},
		{name: "busy runners show as offline", inject: misreport(func(s *settings) { s.BusyLie = fakegithub.BusyShownOffline })},
		{name: "idle runners show as busy", inject: misreport(func(s *settings) { s.BusyLie = fakegithub.IdleShownBusy })},
		{name: "statistics are zero beside JobAssigned", inject: misreportIn(fakegithub.OpAcknowledge, func(s *settings) { s.ZeroStatisticsBesideAssigned = true }), short: true},
		{name: "GitHub's clock is two hours ahead", inject: misreport(func(s *settings) { s.ClockSkew = 2 * time.Hour })},
		{name: "GitHub's clock is two hours behind", inject: misreport(func(s *settings) { s.ClockSkew = -2 * time.Hour })},
	}
}

// gitHubPoolFaults mostly match on the pool's token, which a scale set hardly uses once it has signed in.
func gitHubPoolFaults() []fault {
	usesREST := func(k kind) bool { return k.hasOwnToken() && !k.has(scaleSet) }
	hasSet, hasQueue := func(k kind) bool { return k.has(scaleSet) }, func(k kind) bool { return k.has(queue) }
	one401 := fakegithub.Fault{Operation: fakegithub.OpListRunners, Status: http.StatusUnauthorized, Count: 1}
	const stated = 5 * time.Second
	return []fault{
		{name: "GitHub answers 502 to a token", inject: failGitHub(badGateway), fits: usesREST},
		{name: "GitHub hangs for a token", inject: failGitHub(hang), fits: usesREST},
		{name: "JIT replies are lost for a token", inject: failGitHub(lostJIT), fits: func(k kind) bool { return usesREST(k) && k.has(jit) }},
		{name: "one runner list gets a 401", inject: failGitHub(one401), fits: usesREST, short: true},
		{name: "the token may not register runners", inject: forbidRegistration, fits: func(k kind) bool { return usesREST(k) && k.has(jit) }},
		{name: "a runner registers again under a new id", inject: reregisterRunners, fits: func(k kind) bool { return !k.ephemeral() }},
		{name: "a job stays queued in a run that has ended", inject: leaveJobQueued, fits: hasQueue},
		{name: "a message is unreadable", inject: sendUnreadableMessage, fits: hasSet},
		{name: "statistics overstate the assigned jobs", inject: overstateJobs, fits: hasSet},
		{name: "primary limit, as 403", inject: limit(fakegithub.PrimaryLimit, http.StatusForbidden, stated), fits: usesREST, short: true},
		{name: "primary limit, as 429", inject: limit(fakegithub.PrimaryLimit, http.StatusTooManyRequests, stated), fits: kind.hasOwnToken},
		{name: "secondary limit, as 429", inject: limit(fakegithub.SecondaryLimit, http.StatusTooManyRequests, stated), fits: usesREST},
		{name: "secondary limit, as 403 with no time", inject: limit(fakegithub.SecondaryLimit, http.StatusForbidden, 0), fits: usesREST, slow: true},
	}
}

// failGitHub applies rules to every request, or to those with the token of the injection's pool.
func failGitHub(rules ...fakegithub.Fault) func(context.Context, *injection) error {
	return func(ctx context.Context, in *injection) error {
		began, removes := time.Now(), []func(){}
		for _, rule := range rules {
			rule.Credential = in.token(in.pool.name)
			removes = append(removes, in.GitHub.AddFault(rule))
		}
		in.hold(ctx, func() int {
			if rules[0].Kind == fakegithub.Hang {
				// The log holds only requests that have ended.
				return in.GitHub.Counts().InFlight
			}
			return len(in.faultedRequests(began, rules))
		})
		for _, remove := range removes {
			remove()
		}
		return nil
	}
}

// faultedRequests returns the requests since a time that met a fault, of those that the rules cover.
func (in *injection) faultedRequests(since time.Time, rules []fakegithub.Fault) []fakegithub.Request {
	token := in.token(in.pool.name)
	return slices.DeleteFunc(in.GitHub.Requests(), func(r fakegithub.Request) bool {
		covers := func(rule fakegithub.Fault) bool { return cmp.Or(rule.Operation, r.Operation) == r.Operation }
		return !r.Faulted || r.Time.Before(since) || cmp.Or(token, r.Credential) != r.Credential || !slices.ContainsFunc(rules, covers)
	})
}

// limit ends at the reset that GitHub last stated. Where it states none, its manual asks for a minute's wait.
func limit(which fakegithub.FaultKind, status int, stated time.Duration) func(context.Context, *injection) error {
	return func(ctx context.Context, in *injection) error {
		began, rule := time.Now(), fakegithub.Fault{Kind: which, Status: status, Duration: stated, Credential: in.token(in.pool.name)}
		refusals := func() []fakegithub.Request {
			return slices.DeleteFunc(in.faultedRequests(began, []fakegithub.Fault{rule}), func(r fakegithub.Request) bool { return !r.RateLimited })
		}
		remove := in.GitHub.AddFault(rule)
		in.addLoad()
		await(ctx, hitTimeout, func() bool { return len(refusals()) > 0 })
		remove()
		if refused := refusals(); len(refused) > 0 {
			in.hits = len(refused)
			sleep(ctx, time.Until(refused[len(refused)-1].Time.Add(cmp.Or(stated, time.Minute))))
		}
		return nil
	}
}

// misreport changes settings that only this sequence changes.
func misreport(change func(*fakegithub.Settings)) func(context.Context, *injection) error {
	return misreportIn(fakegithub.OpListRunners, change)
}

// misreportIn counts the calls of an operation as its hits.
func misreportIn(operation string, change func(*fakegithub.Settings)) func(context.Context, *injection) error {
	return func(ctx context.Context, in *injection) error {
		calls := func() int { return in.GitHub.Counts().ByOperation[operation] }
		original, before := in.GitHub.Settings(), calls()
		in.GitHub.Set(change)
		// A wrong list has an effect only after scaleDownDelay.
		sleep(ctx, in.faultDuration/2)
		in.hold(ctx, func() int { return calls() - before })
		in.GitHub.Set(func(settings *fakegithub.Settings) { *settings = original })
		return nil
	}
}

func forbidRegistration(ctx context.Context, in *injection) error {
	began, token := time.Now(), in.token(in.pool.name)
	in.GitHub.AddToken(fakegithub.TokenSpec{Value: token, CannotRegister: true})
	in.hold(ctx, func() int {
		return len(slices.DeleteFunc(in.Calls(fakegithub.OpGenerateJIT), func(r fakegithub.Request) bool {
			return r.Credential != token || r.Status != http.StatusForbidden || r.Time.Before(began)
		}))
	})
	in.GitHub.AddToken(fakegithub.TokenSpec{Value: token})
	return nil
}

func reregisterRunners(ctx context.Context, in *injection) error {
	in.forEachRunner(ctx, func(runner fakegithub.Runner) { in.GitHub.ReregisterRunner(runner.ID) })
	return nil
}

// leaveJobQueued queues more jobs than the pool has runners, so that the operator sees the last one wait.
func leaveJobQueued(ctx context.Context, in *injection) error {
	job := in.pool.job()
	job.Hold = true
	ids := in.GitHub.QueueJobs(in.pool.max+1, job)
	sleep(ctx, in.faultDuration)
	last := ids[len(ids)-1]
	if in.GitHub.CancelJobLeavingItQueued(last); in.GitHub.Job(last).Outcome == fakegithub.Cancelled {
		in.hits++
	}
	in.withdraw(ids)
	return nil
}

func sendUnreadableMessage(_ context.Context, in *injection) error {
	if set, found := in.GitHub.ScaleSet(in.pool.name); found && in.GitHub.SendMessage(set.ID, "", "not JSON") {
		in.hits++
	}
	return nil
}

func overstateJobs(ctx context.Context, in *injection) error {
	if set, found := in.GitHub.ScaleSet(in.pool.name); found && in.GitHub.OverstateAssignedJobs(set.ID, in.pool.max) {
		in.hits++
		in.waitOut(ctx)
		in.GitHub.OverstateAssignedJobs(set.ID, 0)
	}
	return nil
}

func expireTokens(ctx context.Context, in *injection) error {
	in.replicas.awaitLeader(ctx)
	in.GitHub.ExpireInstallationTokens()
	in.GitHub.ExpireAdminTokens()
	in.GitHub.ExpireQueueTokens()
	in.hits++
	return nil
}

func disturbWebhooks(ctx context.Context, in *injection) error {
	before := in.GitHub.Deliveries().Dropped
	in.replicas.editWebhook(func(hook *fakegithub.Webhook) { hook.Drop, hook.Duplicate, hook.Reorder = 0.4, 0.3, 2*time.Second })
	in.hold(ctx, func() int { return in.GitHub.Deliveries().Dropped - before })
	in.replicas.editWebhook(func(hook *fakegithub.Webhook) { hook.Drop, hook.Duplicate, hook.Reorder = 0, 0, 0 })
	return nil
}

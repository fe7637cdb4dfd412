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
		{name: "GitHub answers 502", inject: spoil(sometimes(badGateway)), short: true},
		{name: "GitHub hangs", inject: spoil(hang), short: true},
		{name: "GitHub cuts replies off", inject: spoil(sometimes(cutOff)), short: true},
		{name: "GitHub answers in HTML", inject: spoil(sometimes(notJSON))},
		{name: "GitHub acts, then answers 504", inject: spoil(sometimes(fakegithub.Fault{Kind: fakegithub.LoseReply, Status: http.StatusGatewayTimeout}))},
		{name: "JIT replies are lost", inject: spoil(lostJIT, lostSetJIT), short: true},
		{name: "installation and scale set tokens expire", inject: expireTokens, short: true},
		{name: "webhooks are lost, doubled and reordered", inject: spoilWebhooks},
	}
}

func gitHubLies() []fault {
	type settings = fakegithub.Settings
	return []fault{
		{name: "lists skip entries", inject: mislead(func(s *settings) { s.ListSkip = 0.5 }), short: true},
		{name: "lists are empty", inject: mislead(func(s *settings) { s.EmptyLists = true }), short: true},
		{name: "lists lag", inject: mislead(func(s *settings) { s.ListLag = 3 * time.Second })},
		{name: "busy runners show as idle", inject: mislead(func(s *settings) { s.BusyLie = fakegithub.BusyShownIdle }), short: true},
		{name: "busy runners show as offline", inject: mislead(func(s *settings) { s.BusyLie = fakegithub.BusyShownOffline })},
		{name: "idle runners show as busy", inject: mislead(func(s *settings) { s.BusyLie = fakegithub.IdleShownBusy })},
		{name: "GitHub's clock is two hours ahead", inject: mislead(func(s *settings) { s.ClockSkew = 2 * time.Hour })},
		{name: "GitHub's clock is two hours behind", inject: mislead(func(s *settings) { s.ClockSkew = -2 * time.Hour })},
	}
}

// gitHubPoolFaults go by the pool's token, which a scale set hardly uses once it has signed in.
func gitHubPoolFaults() []fault {
	usesREST := func(k kind) bool { return k.hasOwnToken() && !k.has(scaleSet) }
	const stated = 5 * time.Second
	return []fault{
		{name: "GitHub answers 502 to a token", inject: spoil(badGateway), fits: usesREST},
		{name: "GitHub hangs for a token", inject: spoil(hang), fits: usesREST},
		{name: "JIT replies are lost for a token", inject: spoil(lostJIT), fits: func(k kind) bool { return usesREST(k) && k.has(jit) }},
		{name: "primary limit, as 403", inject: limit(fakegithub.PrimaryLimit, http.StatusForbidden, stated), fits: usesREST, short: true},
		{name: "primary limit, as 429", inject: limit(fakegithub.PrimaryLimit, http.StatusTooManyRequests, stated), fits: kind.hasOwnToken},
		{name: "secondary limit, as 429", inject: limit(fakegithub.SecondaryLimit, http.StatusTooManyRequests, stated), fits: usesREST},
		{name: "secondary limit, as 403 with no time", inject: limit(fakegithub.SecondaryLimit, http.StatusForbidden, 0), fits: usesREST, slow: true},
	}
}

// spoil applies rules to every request, or to those with the token of the strike's pool.
func spoil(rules ...fakegithub.Fault) func(context.Context, *strike) error {
	return func(ctx context.Context, s *strike) error {
		began, removes := time.Now(), []func(){}
		for _, rule := range rules {
			rule.Credential = s.token(s.pool.name)
			removes = append(removes, s.GitHub.AddFault(rule))
		}
		s.hold(ctx, func() int {
			if rules[0].Kind == fakegithub.Hang {
				// The log holds only requests that have ended.
				return s.GitHub.Counts().InFlight
			}
			return len(s.spoilt(began, rules))
		})
		for _, remove := range removes {
			remove()
		}
		return nil
	}
}

// spoilt returns the requests since a time that met a fault, of those that the rules cover.
func (s *strike) spoilt(since time.Time, rules []fakegithub.Fault) []fakegithub.Request {
	token := s.token(s.pool.name)
	return slices.DeleteFunc(s.GitHub.Requests(), func(r fakegithub.Request) bool {
		covers := func(rule fakegithub.Fault) bool { return cmp.Or(rule.Operation, r.Operation) == r.Operation }
		return !r.Faulted || r.Time.Before(since) || cmp.Or(token, r.Credential) != r.Credential || !slices.ContainsFunc(rules, covers)
	})
}

// limit ends at the reset that GitHub last stated. Where it states none, its manual asks for a minute's wait.
func limit(which fakegithub.FaultKind, status int, stated time.Duration) func(context.Context, *strike) error {
	return func(ctx context.Context, s *strike) error {
		began, rule := time.Now(), fakegithub.Fault{Kind: which, Status: status, Duration: stated, Credential: s.token(s.pool.name)}
		refusals := func() []fakegithub.Request {
			return slices.DeleteFunc(s.spoilt(began, []fakegithub.Fault{rule}), func(r fakegithub.Request) bool { return !r.RateLimited })
		}
		remove := s.GitHub.AddFault(rule)
		s.stir()
		await(ctx, strikeWait, func() bool { return len(refusals()) > 0 })
		remove()
		if refused := refusals(); len(refused) > 0 {
			s.hits = len(refused)
			sleep(ctx, time.Until(refused[len(refused)-1].Time.Add(cmp.Or(stated, time.Minute))))
		}
		return nil
	}
}

// mislead changes settings that only this lane changes.
func mislead(change func(*fakegithub.Settings)) func(context.Context, *strike) error {
	return func(ctx context.Context, s *strike) error {
		lists := func() int { return s.GitHub.Counts().ByOperation[fakegithub.OpListRunners] }
		truthful, before := s.GitHub.Settings(), lists()
		s.GitHub.Set(change)
		// A lie does its harm only after scaleDownDelay.
		sleep(ctx, s.faultLasts/2)
		s.hold(ctx, func() int { return lists() - before })
		s.GitHub.Set(func(settings *fakegithub.Settings) { *settings = truthful })
		return nil
	}
}

func expireTokens(ctx context.Context, s *strike) error {
	s.replicas.awaitLeader(ctx)
	s.GitHub.ExpireInstallationTokens()
	s.GitHub.ExpireAdminTokens()
	s.GitHub.ExpireQueueTokens()
	s.hits++
	return nil
}

func spoilWebhooks(ctx context.Context, s *strike) error {
	before := s.GitHub.Deliveries().Dropped
	s.replicas.editWebhook(func(hook *fakegithub.Webhook) { hook.Drop, hook.Duplicate, hook.Reorder = 0.4, 0.3, 2*time.Second })
	s.hold(ctx, func() int { return s.GitHub.Deliveries().Dropped - before })
	s.replicas.editWebhook(func(hook *fakegithub.Webhook) { hook.Drop, hook.Duplicate, hook.Reorder = 0, 0, 0 })
	return nil
}

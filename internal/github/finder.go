package github

import (
	"context"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// noRunnersName is a name that no runner has, so the reply to its lookup never changes.
	noRunnersName = "-"
	// maxFoundRunners bounds the replies that are kept for their ETags.
	maxFoundRunners = 5000
)

// finder looks single runners up at the least cost. It is safe for concurrent use.
type finder struct {
	shared  *sharedScope
	replies *pageCache[Runner]
	// filterIgnored is set once the server has answered a lookup with other runners, as an older one does.
	filterIgnored atomic.Bool

	mu sync.Mutex
	// The service is left alone until serviceRetryAt after it has failed.
	serviceRetryAt  time.Time
	serviceFailures int
}

func newFinder(shared *sharedScope) *finder {
	return &finder{shared: shared, replies: newPageCache[Runner](maxFoundRunners * (1 + pageOverhead))}
}

// find asks the REST API, which charges nothing if the answer is the one that we expect.
func (f *finder) find(ctx context.Context, wanted Lookup) (Entry, *callError) {
	path := f.shared.runnersPath() + "?" + url.Values{"name": {wanted.Name}}.Encode()
	if wanted.LikelyGone {
		// The request then has the ETag that empty lists share.
		f.replies.forget(path)
	}
	named := list[Runner]{call: call{op: opFindRunner, runner: wanted.Name}, cache: f.replies}
	if wanted.Name == noRunnersName {
		named.call = call{op: opListRunners}
	}
	reply, failure := readPage[runnersBody](ctx, f.shared.api, named, path)
	if failure != nil {
		return Entry{}, failure
	}
	if reply.more || wanted.Name == noRunnersName && len(reply.items) > 1 {
		f.filterIgnored.Store(true)
	}
	if i := slices.IndexFunc(reply.items, func(r Runner) bool { return r.Name == wanted.Name }); i >= 0 {
		return Entry{Runner: reply.items[i], Found: true}, nil
	}
	return Entry{}, nil
}

// findInScaleSet prefers the scale set service, which is outside the REST API's rate limit. As in the whole list, a
// runner that the REST API calls offline is online if the service says so. An outage of the service changes nothing.
func (f *finder) findInScaleSet(ctx context.Context, wanted Lookup, last Entry) (Entry, *callError) {
	var atService serviceAnswer
	if wanted.ServiceSuffices {
		atService = f.askService(ctx, wanted.Name)
		if entry, complete := atService.entry(); complete {
			return entry, nil
		}
	}
	entry, failure := f.find(ctx, wanted)
	if !entry.Found || entry.Online {
		return entry, failure
	}
	if !wanted.ServiceSuffices {
		atService = f.askService(ctx, wanted.Name)
	}
	switch {
	case atService.failed:
		entry.Online = last.Online
	case atService.agent != nil:
		entry.Online = atService.Status == "online"
	}
	return entry, nil
}

// serviceAnswer has no agent if the service does not know the runner, or has failed.
type serviceAnswer struct {
	*agent
	failed bool
}

// entry reports false unless the answer gives all of the runner's state.
func (a serviceAnswer) entry() (_ Entry, complete bool) {
	switch {
	case a.agent == nil:
		return Entry{FromService: true}, !a.failed
	case a.Busy == nil || a.Status != "online" && a.Status != "offline":
		return Entry{}, false
	default:
		return Entry{Runner: Runner{ID: a.ID, Name: a.Name, Online: a.Status == "online", Busy: *a.Busy}, Found: true, FromService: true}, true
	}
}

func (f *finder) askService(ctx context.Context, name string) serviceAnswer {
	if !f.serviceWorks() {
		return serviceAnswer{failed: true}
	}
	answer, failure := f.shared.findAgent(ctx, name)
	f.recordService(failure)
	return answer
}

func (s *sharedScope) findAgent(ctx context.Context, name string) (serviceAnswer, *callError) {
	agents, failure := s.listAgents(ctx, opSetFindRunner, url.Values{"agentName": {name}}.Encode())
	if i := slices.IndexFunc(agents, func(a agent) bool { return a.Name == name }); i >= 0 {
		return serviceAnswer{agent: &agents[i]}, nil
	}
	return serviceAnswer{failed: failure != nil}, failure
}

func (f *finder) serviceWorks() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return !time.Now().Before(f.serviceRetryAt)
}

func (f *finder) recordService(failure *callError) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if now := time.Now(); failure == nil {
		f.serviceFailures = 0
	} else if !now.Before(f.serviceRetryAt) {
		f.serviceFailures++
		f.serviceRetryAt = now.Add(offlineCheckInterval.Delay(f.shared.id, f.serviceFailures))
	}
}

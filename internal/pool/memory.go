// Package pool decides what a pool does next. Values go in and values come out: it has no client, no clock and no
// goroutine.
//
// A round is Memory.Observe, Decide, then Memory.Begin for each action of the plan, and Memory.Finish whenever one
// ends. Memory holds only what can be learnt again, so losing it in a restart breaks no promise.
package pool

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// Facts is what the outside world says about a pool.
type Facts struct {
	Settings Settings
	// Hash is that of the current spec.
	Hash string
	// Epoch changes when the spec or the credentials do, which ends every backoff.
	Epoch string
	// DeletedAt is set once the pool is being deleted.
	DeletedAt time.Time

	// Pods are the pool's pods in the cache, and Vanished those that it has seen deleted since the last round.
	Pods, Vanished []Pod
	Listing        github.Listing
	Demand         demand.Demand

	// Connected is set while there are credentials to call GitHub with.
	Connected bool
	// Blocker is why the pool must stay as it is.
	Blocker *problem.Problem
	// Unprepared is set while something that new pods need is still being put in place.
	Unprepared bool
	// Crowded is set while the operator has very many calls to the API server under way, over all pools.
	Crowded bool
}

// Snapshot is Facts together with what is remembered. It is valid until the Memory is used again.
type Snapshot struct {
	Facts
	*Memory
}

// Memory is what a pool remembers between rounds. It is not safe for concurrent use.
type Memory struct {
	names  Names
	random *rand.Rand
	// born is when this operator first saw the pool.
	born time.Time

	// slots keeps its order, so that equal histories give equal plans.
	slots  []*slot
	byName map[string]*slot
	round  uint64

	epoch, hash string
	// proven is set once a runner of the current spec has been online.
	proven bool
	// version is what a list gave, at versionAt, for such a runner.
	version   string
	versionAt time.Time
	// window is how many starts may be under way. It doubles with each round of successes.
	window                         int
	creates, registrations, starts backoff

	listedAt time.Time
	// emptyLists counts the lists in a row that showed none of the pool's runners while it knew of none.
	emptyLists int
	// changedAt is when the pool last changed in a way that makes more change likely.
	changedAt    time.Time
	surplusSince time.Time

	news []News
}

const (
	firstWindow = 2
	// widestWindow stays well under GitHub's 100 concurrent requests.
	widestWindow = 64
)

// NewMemory returns the memory of a pool. The pods named in existing were there when this operator took the lead:
// they count against the cap even if its cache is behind.
func NewMemory(names Names, random *rand.Rand, existing []string, now time.Time) *Memory {
	m := &Memory{names: names, random: random, born: now, byName: map[string]*slot{}, window: firstWindow}
	for _, name := range existing {
		m.add(name, rumoured, now).confirmAt = now
	}
	return m
}

// News returns what has happened since it was last called.
func (m *Memory) News() []News {
	news := m.news
	m.news = nil
	return news
}

// Observe takes in the facts of one round.
func (m *Memory) Observe(facts Facts, now time.Time) Snapshot {
	m.round++
	m.noteSpec(facts, now)
	for _, pod := range facts.Pods {
		m.noteCached(pod, now)
	}
	for _, pod := range facts.Vanished {
		m.noteVanished(pod, now)
	}
	if facts.Listing.At.After(m.listedAt) {
		m.noteListing(facts.Listing, now)
	}
	for _, s := range m.slots {
		if s.presence == present && s.seenIn != m.round {
			s.awaitCache(now)
		}
		if s.presence == present || s.presence == absent {
			m.noteJob(s, facts.Demand, now)
			m.judge(s, &facts, now)
		}
	}
	m.slots = slices.DeleteFunc(m.slots, func(s *slot) bool {
		// A cache that still holds the pod would bring it back, and a source may yet tell how its job ended.
		awaited := s.seenIn == m.round || s.onJob || s.usedUnnamedJob(&facts, now)
		forget := s.presence == absent && s.unregistered && s.doing == "" && !awaited
		if forget {
			delete(m.byName, s.name)
		}
		return forget
	})
	return Snapshot{Facts: facts, Memory: m}
}

func (m *Memory) noteSpec(facts Facts, now time.Time) {
	if facts.Hash != m.hash {
		m.hash, m.proven, m.window = facts.Hash, false, firstWindow
		m.version, m.versionAt = "", time.Time{}
	}
	if facts.Epoch != m.epoch {
		m.epoch, m.changedAt = facts.Epoch, now
		m.creates, m.registrations, m.starts = backoff{}, backoff{}, backoff{}
		for _, s := range m.slots {
			s.removal = backoff{}
		}
	}
}

func (m *Memory) add(name string, p presence, now time.Time) *slot {
	s := &slot{name: name, presence: p, since: now}
	m.slots = append(m.slots, s)
	m.byName[name] = s
	m.emptyLists = 0
	return s
}

func (m *Memory) tell(s *slot, news News) {
	news.Runner = s.name
	m.news = append(m.news, news)
}

package fakegithub

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/google/uuid"
)

const maxBatch = 50

type session struct {
	id, owner string
	token     string
	expires   time.Time // of the token
	lastSeen  time.Time
	polls     int
	changed   chan struct{}

	events    []object // not yet acknowledged
	sent      int      // how many of them make up the message that is out
	messageID int
}

func (held *session) wake() {
	close(held.changed)
	held.changed = make(chan struct{})
}

// HoldSession gives a set's session to an owner who never polls, as a crash leaves it. It lasts for
// Settings.SessionTimeout. It reports whether the set exists, as does DropSession.
func (s *Server) HoldSession(setID int64, owner string) bool {
	return s.withSet(setID, func(set *scaleSet) { s.openSession(set, owner) })
}

// DropSession ends a set's session without its owner's consent.
func (s *Server) DropSession(setID int64) bool { return s.withSet(setID, (*scaleSet).closeSession) }

// ExpireQueueTokens ends every session's token, and the polls that use one.
func (s *Server) ExpireQueueTokens() {
	defer s.lock()()
	for _, set := range s.sets {
		if held := set.session; held != nil {
			held.expires = time.Time{}
			held.wake()
		}
	}
}

// ExpireAdminTokens ends every scale-set sign-in before its stated time.
func (s *Server) ExpireAdminTokens() {
	defer s.lock()()
	clear(s.adminTokens)
}

func (set *scaleSet) closeSession() {
	if set.session != nil {
		set.session.wake()
		set.session = nil
	}
}

func (s *Server) liveSession(set *scaleSet) *session {
	if held := set.session; held != nil && held.polls == 0 && time.Since(held.lastSeen) > s.settings.SessionTimeout {
		set.closeSession()
	}
	return set.session
}

func (s *Server) openSession(set *scaleSet, owner string) {
	set.closeSession()
	set.session = &session{id: uuid.NewString(), owner: owner, lastSeen: time.Now(), changed: make(chan struct{})}
	for e := set.available.Front(); e != nil; e = e.Next() {
		s.tell(e.Value.(*job), "JobAvailable")
	}
}

// renewSession issues a queue token, and describes the session.
func (s *Server) renewSession(set *scaleSet) reply {
	held := set.session
	held.lastSeen, held.expires = time.Now(), time.Now().Add(s.settings.QueueTokenTTL)
	held.token = s.newJWT(held.expires)
	return reply{http.StatusOK, object{
		"sessionId": held.id, "ownerName": held.owner, "runnerScaleSet": s.setJSON(set), "statistics": set.statistics(),
		"messageQueueUrl": fmt.Sprintf("%s%s/%d", s.URL, queuePrefix, set.ID), "messageQueueAccessToken": held.token,
	}}
}

func (s *Server) createSession(c *call, set *scaleSet) reply {
	var in struct{ OwnerName string }
	if !c.decode(&in) {
		return badArgument("session")
	}
	if held := s.liveSession(set); held != nil {
		return exception(http.StatusConflict, "RunnerScaleSetSessionConflictException",
			fmt.Sprintf("The runner scale set %s already has an active session for owner %s.", set.Name, held.owner))
	}
	s.openSession(set, in.OwnerName)
	return s.renewSession(set)
}

func noSession() reply {
	return exception(http.StatusNotFound, "RunnerScaleSetSessionNotFoundException", "The session was not found.")
}

func (s *Server) refreshSession(c *call, set *scaleSet) reply {
	if held := s.liveSession(set); held == nil || held.id != c.PathValue("session") {
		return noSession()
	}
	return s.renewSession(set)
}

func (s *Server) deleteSession(c *call, set *scaleSet) reply {
	if held := s.liveSession(set); held == nil || held.id != c.PathValue("session") {
		return noSession()
	}
	set.closeSession()
	return reply{status: http.StatusNoContent}
}

func (s *Server) queueOf(c *call) (*scaleSet, reply) {
	set := s.sets[c.id("set")]
	if set == nil {
		return nil, noScaleSet(c)
	}
	held := s.liveSession(set)
	if held == nil || held.token != c.entry.Credential || !time.Now().Before(held.expires) {
		return nil, exception(http.StatusUnauthorized, "UnauthorizedException", "The message queue access token is not valid.")
	}
	held.lastSeen = time.Now()
	return set, reply{}
}

func (s *Server) withQueue(handle func(*call, *scaleSet) reply) func(*call) reply {
	return func(c *call) reply {
		set, refusal := s.queueOf(c)
		if set == nil {
			return refusal
		}
		return handle(c, set)
	}
}

// poll is the one handler that lets go of the lock, while it waits.
func (s *Server) poll(c *call, set *scaleSet) reply {
	capacity, err := strconv.Atoi(c.Header.Get("X-ScaleSetMaxCapacity"))
	if err != nil || capacity < 0 {
		return badArgument("X-ScaleSetMaxCapacity")
	}
	set.Capacity = capacity
	s.fill(set)
	held := set.session
	held.polls++
	defer func() { held.polls, held.lastSeen = held.polls-1, time.Now() }()
	timeout := time.NewTimer(s.settings.PollTimeout)
	defer timeout.Stop()
	for len(held.events) == 0 {
		changed, over := held.changed, true
		s.mu.Unlock()
		select {
		case <-changed:
			over = false
		case <-timeout.C:
		case <-c.Context().Done():
		}
		s.mu.Lock()
		if over {
			return reply{status: http.StatusAccepted}
		}
		if still, refusal := s.queueOf(c); still == nil {
			return refusal
		}
	}
	if held.sent == 0 {
		set.lastMessageID++
		held.sent, held.messageID = min(len(held.events), maxBatch), set.lastMessageID
	}
	body, _ := json.Marshal(held.events[:held.sent])
	return reply{http.StatusOK, object{
		"messageId": held.messageID, "messageType": "RunnerScaleSetJobMessages", "statistics": set.statistics(), "body": string(body),
	}}
}

func (s *Server) acknowledge(c *call, set *scaleSet) reply {
	if held := set.session; int64(held.messageID) == c.id("message") {
		held.events, held.sent = held.events[held.sent:], 0
	}
	return reply{status: http.StatusNoContent}
}

func (s *Server) acquireJobs(c *call, set *scaleSet) reply {
	var ids, won []int64
	if !c.decode(&ids) {
		return badArgument("requestIds")
	}
	for _, id := range ids {
		if j := s.jobs[id]; j != nil && j.queue == &set.available {
			s.assign(j)
			won = append(won, id)
		}
	}
	return listOf(won)
}

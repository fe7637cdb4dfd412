package fakegithub

import (
	"fmt"
	"net/http"
	"time"

	"github.com/google/uuid"
)

type session struct {
	id, owner string
	token     string
	expires   time.Time // of the token
	lastSeen  time.Time
	polls     int
	changed   chan struct{}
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
	if s.settings.QueueEndsWithSession {
		set.queue = messageQueue{}
	}
	if s.settings.NoOffersToNewSession {
		return
	}
	for e := set.available.Front(); e != nil; e = e.Next() {
		s.publish(e.Value.(*job), jobAvailable)
	}
}

// renewSession issues a queue token, and describes the session.
func (s *Server) renewSession(set *scaleSet) reply {
	held := set.session
	held.lastSeen, held.expires = time.Now(), time.Now().Add(s.settings.QueueTokenTTL)
	held.token = s.newJWT(held.expires)
	return reply{http.StatusOK, object{
		"sessionId": held.id, "ownerName": held.owner, "runnerScaleSet": s.setJSON(set), "statistics": set.reportedStatistics(),
		"messageQueueUrl": fmt.Sprintf("%s%s/%d", s.serviceURL(), queuePrefix, set.ID), "messageQueueAccessToken": held.token,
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

func (s *Server) noSession() reply {
	if s.settings.ExpiredSession404 {
		return exception(http.StatusNotFound, "RunnerScaleSetSessionNotFoundException", "The session was not found.")
	}
	return exception(http.StatusBadRequest, "RunnerScaleSetSessionExpiredException", "The session has expired.")
}

func (s *Server) refreshSession(c *call, set *scaleSet) reply {
	if held := s.liveSession(set); held == nil || held.id != c.PathValue("session") {
		return s.noSession()
	}
	return s.renewSession(set)
}

func (s *Server) deleteSession(c *call, set *scaleSet) reply {
	if held := s.liveSession(set); held == nil || held.id != c.PathValue("session") {
		return s.noSession()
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

func (s *Server) listOffers(_ *call, set *scaleSet) reply {
	var offers []object
	for e := set.available.Front(); e != nil; e = e.Next() {
		offers = append(offers, s.eventJSON(e.Value.(*job), jobAvailable))
	}
	if len(offers) == 0 {
		return reply{status: http.StatusNoContent}
	}
	return listOf(offers)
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

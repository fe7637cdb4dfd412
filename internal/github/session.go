package github

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/actions/scaleset"
)

// Session gives access to a scale set's messages, which one owner has at a time. Its calls run one after another,
// so cancel a poll before Close.
type Session struct {
	service ScaleSets
	library *scaleset.MessageSessionClient
}

// OpenSession takes a scale set's session. It fails with ErrSessionHeld while another is open.
func (s ScaleSets) OpenSession(ctx context.Context, setID int, owner string) (*Session, error) {
	session, c := &Session{service: s}, call{op: opSetOpenSession}
	failure := s.use(ctx, c, func(ctx context.Context, library *scaleset.Client) (err error) {
		session.library, err = library.MessageSessionClient(ctx, setID, owner)
		return err
	})
	if failure == nil && session.library.Session().MessageQueueURL == "" {
		// GitHub counts the session as open, and would refuse the next. If this fails too, the session expires.
		_ = session.Close(ctx)
		failure = unexpectedReply(c)
	}
	if failure != nil {
		return nil, s.errorOf(failure)
	}
	return session, nil
}

// Refresh proves that the session is still held, and renews its Statistics.
func (s *Session) Refresh(ctx context.Context) error {
	return s.errorOf(s.service.guard(ctx, call{op: opSetRenewSession}, func(ctx context.Context) error {
		// The adapter answers this with 401 before and after the refresh, and acquires nothing.
		if _, err := s.library.AcquireJobs(ctx, nil); !errors.Is(err, scaleset.MessageQueueTokenExpiredError) {
			return err
		}
		return nil
	}))
}

// Statistics returns the statistics that came with the session or its latest refresh, or nil.
func (s *Session) Statistics() *scaleset.RunnerScaleSetStatistic {
	return s.library.Session().Statistics
}

// Message is one message of a scale set's queue.
type Message struct {
	scaleset.RunnerScaleSetMessage
	// Unreadable is set if the message's type or events could not be decoded. It still has to be acknowledged.
	Unreadable bool
}

// Poll advertises capacity and waits for the message after lastID, until ctx ends. It returns nil when the service
// says that there is none.
func (s *Session) Poll(ctx context.Context, lastID, capacity int) (message *Message, err error) {
	failure := s.service.guard(ctx, call{op: opSetPoll}, func(ctx context.Context) error {
		decoded, err := s.library.GetMessage(ctx, lastID, capacity)
		if decoded != nil {
			message = &Message{RunnerScaleSetMessage: *decoded}
		}
		// The library drops the id of a message that it cannot decode, which would then come back for ever.
		var envelope scaleset.RunnerScaleSetMessage
		if err != nil && json.Unmarshal(libraryCallIn(ctx).reply, &envelope) == nil && envelope.MessageID > 0 {
			message = &Message{envelope, true}
			return nil
		}
		return err
	})
	if failure != nil && failure.call.op == opSetPoll && (failure.kind == timedOut || failure.kind == malformed) {
		return nil, marked{s.errorOf(failure), ErrNoMessage}
	}
	return message, s.errorOf(failure)
}

// Acknowledge keeps a message from coming again.
func (s *Session) Acknowledge(ctx context.Context, messageID int) error {
	failure := s.service.guard(ctx, call{op: opSetAcknowledge}, func(ctx context.Context) error {
		return s.library.DeleteMessage(ctx, messageID)
	})
	if failure.is(opSetAcknowledge, http.StatusNotFound) {
		return nil // Either it was acknowledged before, or the next poll finds the session gone.
	}
	return s.errorOf(failure)
}

// Acquire asks for jobs that were offered, and returns those that it won.
func (s *Session) Acquire(ctx context.Context, requestIDs []int64) (won []int64, err error) {
	failure := s.service.guard(ctx, call{op: opSetAcquire}, func(ctx context.Context) (err error) {
		won, err = s.library.AcquireJobs(ctx, requestIDs)
		return err
	})
	return won, s.errorOf(failure)
}

// Close gives the session up. It fails only if another try could help.
func (s *Session) Close(ctx context.Context) error {
	failure := s.service.guard(ctx, call{op: opSetCloseSession}, s.library.Close)
	if failure == nil || failure.refusedByService() {
		return nil
	}
	return s.service.errorOf(failure)
}

func (s *Session) errorOf(f *callError) error {
	err := s.service.errorOf(f)
	if f != nil && f.refusedByService() {
		return marked{err, ErrSessionBroken}
	}
	return err
}

func (f *callError) refusedByService() bool {
	return f.call.op.family == familyService && f.status/100 == 4
}

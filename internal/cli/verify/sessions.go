package verify

import (
	"context"
	"errors"
	"time"

	"github.com/runneroperator/runner-operator/internal/github"
)

const (
	// lapseTimeout is well above the 75 seconds within which an abandoned session has been seen to end.
	lapseTimeout = 2 * time.Minute
	// pollTimeout is how long the operator lets a poll go unanswered.
	pollTimeout = 70 * time.Second
)

// awaitSession opens a session as soon as the set has none.
func (r *run) awaitSession(ctx context.Context) (waited time.Duration, err error) {
	var held error
	waited, opened, err := await(ctx, lapseTimeout, func() (bool, error) {
		session, err := r.created.openSession(ctx, r.set.ID)
		if errors.Is(err, github.ErrSessionHeld) {
			held = err
			return false, nil
		}
		if err == nil {
			r.session, r.lastMessage = session, 0
		}
		return err == nil, err
	})
	if err == nil && !opened {
		err = held
	}
	return waited, err
}

// replaceSession does what a restart of the operator does.
func (r *run) replaceSession(ctx context.Context) (waited time.Duration, err error) {
	if err := r.created.closeSession(ctx, r.session); err != nil {
		return 0, err
	}
	return r.awaitSession(ctx)
}

func (r *run) checkSession(ctx context.Context) (Result, error) {
	if _, err := r.replaceSession(ctx); err != nil {
		return Result{}, err
	}
	if _, err := r.created.openSession(ctx, r.set.ID); !errors.Is(err, github.ErrSessionHeld) {
		return fault("It opened a second session beside the first."), err
	}
	return passed("It opened one, and refused a second with %d.", r.replies.last("").Status), nil
}

func (r *run) checkSessionHandover(ctx context.Context) (Result, error) {
	old := r.session
	waited, err := r.replaceSession(ctx)
	if err != nil {
		return Result{}, err
	}
	if err := old.Refresh(ctx); !errors.Is(err, github.ErrSessionBroken) {
		return fault("It renewed a session that was closed."), err
	}
	status := r.replies.last(opSetRenewSession).Status
	if waited > 0 {
		return warning("It opened the next session only after %v, and refused the old one with %d.", waited, status).
			means("Its jobs wait that long at each restart of the operator."), nil
	}
	return passed("It opened the next session at once, and refused the old one with %d.", status), nil
}

func (r *run) checkSessionLapse(ctx context.Context) (Result, error) {
	r.say("Waiting for an unused session to end, which takes about a minute.")
	waited, err := r.awaitSession(ctx)
	if errors.Is(err, github.ErrSessionHeld) {
		result := warning("The session still blocked the set after %v.", waited).means("After a crash of the operator, its jobs wait at least that long.")
		_, err = r.replaceSession(ctx)
		return result, err
	}
	return passed("It allowed a new session after %v.", waited), err
}

// poll waits for one message. The capacity is that of the one job that the user may send.
func (r *run) poll(ctx context.Context, timeout time.Duration) (*github.Message, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return r.session.Poll(ctx, r.lastMessage, 1)
}

func (r *run) acknowledge(ctx context.Context, message *github.Message) error {
	err := r.session.Acknowledge(ctx, message.MessageID)
	if err == nil {
		r.lastMessage = message.MessageID
	}
	return err
}

func (r *run) checkLongPoll(ctx context.Context) (Result, error) {
	r.say("Waiting for the answer to an empty poll, which takes about 50 seconds.")
	// A new session may begin with messages that hold only statistics.
	for range 5 {
		began := time.Now()
		message, err := r.poll(ctx, pollTimeout)
		took := time.Since(began).Round(time.Second)
		switch {
		case errors.Is(err, github.ErrNoMessage):
			return fault("The poll had no proper answer after %v.", took).withDetail("%v", err), nil
		case err != nil:
			return Result{}, err
		case message == nil && took == 0:
			return warning("It answered at once that there is no message.").means("It polls four times a second."), nil
		case message == nil:
			return passed("It held the poll for %v.", took), nil
		}
		if err := r.acknowledge(ctx, message); err != nil {
			return Result{}, err
		}
	}
	return unchecked("It kept sending messages, so no poll was empty."), nil
}

package verify

import (
	"slices"
	"sync"

	"github.com/runneroperator/runner-operator/internal/github"
)

// The operations whose replies the checks read.
const (
	opListRunners       = "list_runners"
	opRegistrationToken = "registration_token"
	opGenerateJIT       = "generate_jit"
	opRemoveRunner      = "remove_runner"
	opDeprecation       = "runner_deprecation"
	opSetSignIn         = "scale_set_sign_in"
	opSetRead           = "scale_set_read"
	opSetRenewSession   = "scale_set_renew_session"
	opSetRemoveRunner   = "scale_set_remove_runner"
)

// replyLog keeps GitHub's replies since the latest reset.
type replyLog struct {
	mu      sync.Mutex
	replies []github.Reply
	total   int
}

func (l *replyLog) add(reply github.Reply) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.replies, l.total = append(l.replies, reply), l.total+1
}

func (l *replyLog) reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.replies = nil
}

// count returns the number of replies in the whole run.
func (l *replyLog) count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.total
}

// to returns the replies to an operation, or to all for "".
func (l *replyLog) to(operation string) []github.Reply {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.replies), func(r github.Reply) bool { return operation != "" && r.Operation != operation })
}

// last returns the latest reply to an operation, or the zero Reply.
func (l *replyLog) last(operation string) github.Reply {
	if replies := l.to(operation); len(replies) > 0 {
		return replies[len(replies)-1]
	}
	return github.Reply{}
}

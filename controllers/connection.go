package controllers

import (
	"github.com/runneroperator/runner-operator/internal/github"
)

// connection holds a pool's GitHub clients. They outlive the Secret that they came from, because the deletion of a
// namespace may remove the Secret before the pool has cleaned up.
type connection struct {
	// current has the latest credentials that the pool has named.
	current *github.Client
	// lastGood has the latest earlier credentials that GitHub accepted. Only a deleted pool uses them.
	lastGood *github.Client
	// changes counts the changes of current.
	changes int
}

// update opens a client if the target has changed, and reports whether it has replaced one. It does not call GitHub.
func (c *connection) update(clients *github.Clients, target github.Target, enqueue func()) (replaced bool, err error) {
	old := c.current
	if old != nil && old.Target() == target {
		return false, nil
	}
	opened, err := clients.Open(target, enqueue)
	if err != nil {
		return false, err
	}
	if c.current, c.changes = opened, c.changes+1; old == nil {
		return false, nil
	}
	if was := old.Target(); was.Host != target.Host || was.Scope != target.Scope {
		closeClients(old, c.lastGood)
		c.lastGood = nil
	} else if accepted(old.Listing()) {
		closeClients(c.lastGood)
		c.lastGood = old
	} else {
		closeClients(old)
	}
	return true, nil
}

// client returns the client to use, or nil.
func (c *connection) client(deleting bool) *github.Client {
	if deleting && c.lastGood != nil && c.current.Listing().Problem.Denied() && !c.lastGood.Listing().Problem.Denied() {
		return c.lastGood
	}
	return c.current
}

func (c *connection) close() { closeClients(c.current, c.lastGood) }

// accepted reports whether GitHub has listed the scope's runners, and has not denied the credentials since.
func accepted(listing github.Listing) bool { return !listing.At.IsZero() && !listing.Problem.Denied() }

func closeClients(clients ...*github.Client) {
	for _, client := range clients {
		if client != nil {
			client.Close()
		}
	}
}

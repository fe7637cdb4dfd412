// Package volumes decides which cache volume each pod of a pool gets, and which volumes are deleted. Like package pool,
// which drives it, it has no client, no clock and no goroutine.
//
// A lease is the holder's name on the claim. It is written before the pod is created, and only if the claim has not
// changed since it was read. A volume is leased again only if that holder is known to be gone and to have stopped in
// good order. Any doubt deletes the volume instead, so losing the Store in a restart can cost a cache, and never
// shares one.
package volumes

import (
	"strings"
	"time"

	"github.com/runneroperator/runner-operator/internal/problem"
)

// Volume is what the decisions know of a claim. Package kube reads it from the real one.
type Volume struct {
	Name string
	// Revision is the resource version. Every write to the claim requires it.
	Revision uint64
	// Shape is the hash of the settings that the volume was made for.
	Shape string
	// Holder is the last runner that the volume was leased to.
	Holder  string
	Created time.Time

	Bound bool
	// Provisioning is set once the scheduler has chosen a node, and waits for the volume to be made there.
	Provisioning bool
	// Cleared is set if a person has asked for the volume's deletion.
	Cleared  bool
	Deleting bool
}

// NameFor returns the name of the volume that is made for a runner.
func NameFor(runner string) string {
	suffix := strings.LastIndexByte(runner, '-') + 1
	return runner[:suffix] + "cache-" + runner[suffix:]
}

// Listing is a pool's claims, as one consistent list showed them.
type Listing struct {
	// At is when the list was asked for, so it shows every write that had been answered by then.
	At      time.Time
	Volumes []Volume
	// Problem is why the last try to list them failed. Denied is set if the operator lacks the permission.
	Problem *problem.Problem
	Denied  bool
}

// LeaseKind is how a pod comes by its volume. It is empty for a pod that has no cache.
type LeaseKind string

// The kinds of lease.
const (
	// Reuse writes the runner's name on a free volume.
	Reuse LeaseKind = "reuse"
	// Fresh creates a volume.
	Fresh LeaseKind = "fresh"
	// Empty gives the pod an emptyDir.
	Empty LeaseKind = "empty"
)

// Lease is the volume of a pod that is about to be created.
type Lease struct {
	Kind   LeaseKind
	Volume Volume
}

// Outcome is what came of a write to a claim. It is zero if none was sent.
type Outcome struct {
	// Volume is the claim as the API server returned it.
	Volume *Volume
	// Stale means that the claim has changed or gone since it was read, so that the write had no effect.
	Stale bool
	// Problem is why the write failed otherwise. Ambiguous is set if it may have taken effect all the same.
	Problem   *problem.Problem
	Ambiguous bool
}

// Cause is why a volume is never leased again.
type Cause string

// The causes.
const (
	// Killed is a holder that did not stop in good order, or whose node was lost.
	Killed Cause = "Killed"
	// Unaccounted is a holder whose end nobody saw.
	Unaccounted Cause = "Unaccounted"

	// Pinned, Unbound and Unmountable kept the holder from getting a node, or from starting on it.
	Pinned      Cause = "Pinned"
	Unbound     Cause = "Unbound"
	Unmountable Cause = "Unmountable"
	// Full, Unwritable and DockerFailed are what the holder's init containers found.
	Full         Cause = "Full"
	Unwritable   Cause = "Unwritable"
	DockerFailed Cause = "DockerFailed"
	// FailedStarts are two holders in a row that did not come online, while a runner between them did.
	FailedStarts Cause = "FailedStarts"

	Cleared     Cause = "Cleared"
	MaxAge      Cause = "MaxAge"
	Unused      Cause = "Unused"
	Outdated    Cause = "Outdated"
	Surplus     Cause = "Surplus"
	PoolDeleted Cause = "PoolDeleted"
)

// Causes lists every Cause.
var Causes = []Cause{
	Killed, Unaccounted, Pinned, Unbound, Unmountable, Full, Unwritable, DockerFailed, FailedStarts,
	Cleared, MaxAge, Unused, Outdated, Surplus, PoolDeleted,
}

// Start is what a runner came online with.
type Start string

// The kinds of start.
const (
	WarmStart  Start = "warm"
	FreshStart Start = "fresh"
	EmptyStart Start = "empty"
)

// Starts lists every Start.
var Starts = []Start{WarmStart, FreshStart, EmptyStart}

// Release says that a runner's pod is gone, and left its volume in good order. That stays true for ever.
type Release struct {
	Runner string
	// LastUsed is zero if no pod has started on the volume.
	LastUsed time.Time
}

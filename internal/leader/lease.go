// Package leader wraps the leader election lease, to tell whether this replica still holds it and where the holder is.
package leader

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// With these times, a killed leader is replaced within 20 seconds.
const (
	Duration      = 15 * time.Second
	RenewDeadline = 12 * time.Second
	RetryPeriod   = time.Second + 500*time.Millisecond
)

const namespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

// Lease is a resourcelock.Interface that remembers what it reads and writes.
type Lease struct {
	resourcelock.Interface
	// Logger records each change of leader. The zero value discards it.
	Logger logr.Logger

	mu        sync.Mutex
	holder    string
	renewedAt time.Time
	// lost is closed once this replica has held the lease and no longer does.
	lost chan struct{}
}

// errLost has the words with which the manager reports a lease that it could not renew.
var errLost = errors.New("leader election lost: another replica has taken the lease")

func wrap(lock resourcelock.Interface) *Lease {
	return &Lease{Interface: lock, lost: make(chan struct{})}
}

// NewLease returns the named lease. With no namespace it is in the pod's own. The address, which may be empty, is
// where other replicas reach this one's webhook server: it travels in the holder's identity, and so needs no permission.
func NewLease(config *rest.Config, namespace, name, address string) (*Lease, error) {
	if namespace == "" {
		own, err := os.ReadFile(namespaceFile)
		if err != nil {
			return nil, errors.New("leader election outside a pod needs --leader-election-namespace")
		}
		namespace = strings.TrimSpace(string(own))
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, fmt.Errorf("reading the host name: %w", err)
	}
	identity := host + "_" + string(uuid.NewUUID())
	if address != "" {
		identity += "@" + address
	}

	config = rest.CopyConfig(config)
	// One request that hangs must not cost the lease.
	config.Timeout = RenewDeadline / 3
	leases, err := coordinationv1.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("making the lease client: %w", err)
	}
	return wrap(&resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: namespace, Name: name},
		Client:     leases,
		LockConfig: resourcelock.ResourceLockConfig{Identity: identity},
	}), nil
}

// Held reports whether no other replica can have taken the lease yet. The elector alone would let a process that
// was frozen act on until its renew deadline.
func (l *Lease) Held() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.holder == l.Identity() && time.Since(l.renewedAt) < RenewDeadline
}

// Leader reports whether this replica leads, and else the leader's webhook address, if it has given one.
func (l *Lease) Leader() (self bool, address string) {
	if l.Held() {
		return true, ""
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holder == l.Identity() {
		return false, ""
	}
	_, address, _ = strings.Cut(l.holder, "@")
	return false, address
}

// Start implements manager.Runnable, and stops the manager as soon as the lease is lost. The elector alone would go on
// until its renew deadline, while this replica's scale sets took the sessions and messages of the next leader.
func (l *Lease) Start(ctx context.Context) error {
	select {
	case <-l.lost:
		return errLost
	case <-ctx.Done():
		return nil
	}
}

// Get implements resourcelock.Interface.
func (l *Lease) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	if err == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.setHolder(record.HolderIdentity)
	}
	return record, raw, err
}

// Create implements resourcelock.Interface.
func (l *Lease) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Create)
}

// Update implements resourcelock.Interface.
func (l *Lease) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Update)
}

func (l *Lease) write(ctx context.Context, record resourcelock.LeaderElectionRecord,
	send func(context.Context, resourcelock.LeaderElectionRecord) error,
) error {
	began := time.Now()
	if l.wasLost() {
		// Another leader may have acted since, so all that this process knows is out of date.
		return errLost
	}
	if err := send(ctx, record); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.setHolder(record.HolderIdentity)
	l.renewedAt = began
	return nil
}

func (l *Lease) wasLost() bool {
	select {
	case <-l.lost:
		return true
	default:
		return false
	}
}

// setHolder must be called with mu held.
func (l *Lease) setHolder(holder string) {
	previous, self := l.holder, l.Identity()
	switch l.holder = holder; {
	case holder == previous:
	case holder == self:
		l.Logger.Info("Became the leader", "identity", self, "previous", previous)
	case previous == self:
		if !l.wasLost() {
			close(l.lost)
		}
		l.Logger.Info("Stopped leading", "identity", self, "leader", holder)
	case holder != "":
		l.Logger.Info("Another replica leads", "identity", self, "leader", holder)
	}
}

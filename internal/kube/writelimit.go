package kube

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// These many writes keep an API server busy. More would not go faster, and would starve its watches, the scheduler's
	// too, and the renewal of our lease.
	maxStartWrites = 48
	maxOtherWrites = 16

	// A write that hangs, as behind a broken admission webhook, is no load and must not hold up other pools. So it stops
	// counting after maxCountedTime, or once no write of its kind has ended for stallTimeout.
	maxCountedTime = 2 * time.Second
	stallTimeout   = 250 * time.Millisecond
)

var errNotLeading = errors.New("this replica lost its lease while the write waited for its turn")

type startKey struct{}

// ForStart marks the writes that a job waits for. They never queue behind others.
func ForStart(ctx context.Context) context.Context { return context.WithValue(ctx, startKey{}, true) }

// LimitWrites returns a transport wrapper that bounds the writes in flight, over all the clients that it wraps. A write
// that had to wait is sent only if the replica is still leading.
func LimitWrites(leading func() bool) func(http.RoundTripper) http.RoundTripper {
	starts, others := newWriteQueue(maxStartWrites), newWriteQueue(maxOtherWrites)
	return func(next http.RoundTripper) http.RoundTripper { return &writeLimiter{next, starts, others, leading} }
}

type writeLimiter struct {
	next           http.RoundTripper
	starts, others *writeQueue
	leading        func() bool
}

func (l *writeLimiter) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet {
		return l.next.RoundTrip(request)
	}
	queue := l.others
	if request.Context().Value(startKey{}) != nil {
		queue = l.starts
	}
	waited := !queue.inFlight.TryAcquire(1)
	if waited {
		if err := queue.await(request.Context(), namespaceOf(request)); err != nil {
			return nil, err
		}
	}
	defer queue.count()()
	if waited && !l.leading() {
		return nil, errNotLeading
	}
	return l.next.RoundTrip(request)
}

// WrappedRoundTripper lets client-go reach the transport, to cancel requests and close connections.
func (l *writeLimiter) WrappedRoundTripper() http.RoundTripper { return l.next }

type writeQueue struct {
	inFlight *semaphore.Weighted
	// ended counts the writes that have ended.
	ended atomic.Uint64

	mu sync.Mutex
	// lines has an entry for each namespace with writes that wait.
	lines map[string]*line
}

// line holds the waiting writes of a namespace. Only its first waits for a place, so namespaces take turns, and a slow
// admission webhook in one barely delays the others.
type line struct {
	first  *semaphore.Weighted
	writes int
}

// namespaceOf returns "" for a request outside any namespace.
func namespaceOf(request *http.Request) string {
	_, rest, _ := strings.Cut(request.URL.Path, "/namespaces/")
	namespace, _, _ := strings.Cut(rest, "/")
	return namespace
}

func newWriteQueue(limit int64) *writeQueue {
	return &writeQueue{inFlight: semaphore.NewWeighted(limit), lines: map[string]*line{}}
}

// await acquires a place in a namespace's turn.
func (q *writeQueue) await(ctx context.Context, namespace string) error {
	l := q.join(namespace)
	defer q.leave(namespace)
	if err := l.first.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.first.Release(1)
	return q.inFlight.Acquire(ctx, 1)
}

func (q *writeQueue) join(namespace string) *line {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.lines[namespace] == nil {
		q.lines[namespace] = &line{first: semaphore.NewWeighted(1)}
	}
	q.lines[namespace].writes++
	return q.lines[namespace]
}

func (q *writeQueue) leave(namespace string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.lines[namespace].writes--; q.lines[namespace].writes == 0 {
		delete(q.lines, namespace)
	}
}

// count keeps an acquired place until the returned function is called, or the write seems to hang.
func (q *writeQueue) count() (end func()) {
	release := sync.OnceFunc(func() { q.inFlight.Release(1) })
	done, endedBefore := make(chan struct{}), q.ended.Load()
	check := time.AfterFunc(stallTimeout, func() {
		defer release()
		for counted := stallTimeout; counted < maxCountedTime && q.ended.Load() != endedBefore; counted += stallTimeout {
			endedBefore = q.ended.Load()
			select {
			case <-done:
				return
			case <-time.After(stallTimeout):
			}
		}
	})
	return func() {
		check.Stop()
		close(done)
		q.ended.Add(1)
		release()
	}
}

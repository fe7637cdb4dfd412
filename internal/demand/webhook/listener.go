package webhook

import (
	"container/list"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// maxBufferedBytes bounds what all connections together are charged for.
	maxBufferedBytes = 16 << 20
	// connectionBytes is the charge for a connection's goroutine and buffers.
	connectionBytes = 32 << 10
	// acceptInterval spaces out new connections once half of the bytes are in use. Without it, a burst could push out
	// connections whose requests have not had a turn on the CPU.
	acceptInterval = time.Millisecond
)

// boundedListener bounds the memory of requests in flight, which must be held before their signature can be checked.
// It charges each connection for the bytes of its current request, and closes the oldest while the total is too high.
// A good delivery arrives in milliseconds, so slow ones can neither outlast it nor make it wait.
type boundedListener struct {
	net.Listener

	mu sync.Mutex
	// conns holds the open connections, in the order in which their latest requests began.
	conns    list.List
	buffered int
}

type boundedConn struct {
	// TCPConn gives net/http the CloseWrite with which it delivers an early error intact.
	*net.TCPConn
	listener *boundedListener
	// element is nil once the connection is closed.
	element *list.Element
	charged int
}

func (l *boundedListener) Accept() (net.Conn, error) {
	if l.bufferedBytes() > maxBufferedBytes/2 {
		time.Sleep(acceptInterval)
	}
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &boundedConn{TCPConn: accepted.(*net.TCPConn), listener: l}
	l.mu.Lock()
	defer l.mu.Unlock()
	c.element = l.conns.PushBack(c)
	l.charge(c, connectionBytes)
	return c, nil
}

func (c *boundedConn) Read(p []byte) (int, error) {
	n, err := c.TCPConn.Read(p)
	c.listener.mu.Lock()
	defer c.listener.mu.Unlock()
	c.listener.charge(c, n)
	return n, err
}

func (l *boundedListener) onConnState(conn net.Conn, state http.ConnState) {
	c := conn.(*boundedConn)
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case c.element == nil:
	case state == http.StateActive:
		l.conns.MoveToBack(c.element)
	case state == http.StateIdle:
		l.charge(c, connectionBytes-c.charged)
	case state == http.StateClosed, state == http.StateHijacked:
		l.release(c)
	}
}

func (l *boundedListener) bufferedBytes() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.buffered
}

func (l *boundedListener) charge(c *boundedConn, bytes int) {
	if c.element == nil {
		return
	}
	c.charged += bytes
	for l.buffered += bytes; l.buffered > maxBufferedBytes; {
		oldest := l.conns.Front().Value.(*boundedConn)
		l.release(oldest)
		_ = oldest.Close() // Its handler sees the error.
	}
}

func (l *boundedListener) release(c *boundedConn) {
	l.conns.Remove(c.element)
	c.element = nil
	l.buffered -= c.charged
}

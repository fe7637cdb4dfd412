package webhook

import (
	"bytes"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	// maxBufferedBytes bounds what all requests in flight are charged for.
	maxBufferedBytes = 8 << 20
	// requestBytes is the charge for a connection's goroutine and buffers.
	requestBytes = 32 << 10
	// headerLineBytes is the charge for a parsed header, which takes a map entry however short it is.
	headerLineBytes = 160

	// A request looks like GitHub's while it stays under this charge and this age.
	usualBytes = 128 << 10
	usualAge   = time.Second

	// acceptInterval spaces out new connections once half of the bytes are in use. Without it, a burst could push out
	// requests that have not had a turn on the CPU.
	acceptInterval = time.Millisecond
)

// boundedListener bounds the memory of requests in flight, which must be held before their signature can be checked.
// It charges each for the bytes that it has sent, and closes the oldest while the total is too high. A good delivery
// arrives in milliseconds, so slow ones can neither outlast it nor make it wait.
type boundedListener struct {
	net.Listener

	mu sync.Mutex
	// inFlight is in the order in which the requests began.
	inFlight []*boundedConn
	buffered int
}

type connPhase int

const (
	// betweenRequests is free of charge, since only a signed delivery leaves its connection open.
	betweenRequests connPhase = iota
	inHeaders
	inBody
	closed
)

type boundedConn struct {
	// TCPConn gives net/http the CloseWrite with which it delivers an early error intact.
	*net.TCPConn
	listener *boundedListener

	// These are guarded by the listener's lock.
	phase   connPhase
	began   time.Time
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
	l.charge(c, nil)
	return c, nil
}

func (c *boundedConn) Read(p []byte) (int, error) {
	n, err := c.TCPConn.Read(p)
	if n > 0 {
		c.listener.charge(c, p[:n])
	}
	return n, err
}

func (l *boundedListener) charge(c *boundedConn, read []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	cost := len(read)
	switch c.phase {
	case closed:
		return
	case betweenRequests:
		c.phase, c.began, l.inFlight = inHeaders, time.Now(), append(l.inFlight, c)
		cost += requestBytes
	}
	if c.phase == inHeaders {
		cost += headerLineBytes * bytes.Count(read, []byte("\n"))
	}
	c.charged += cost
	for l.buffered += cost; l.buffered > maxBufferedBytes; {
		unusual := slices.IndexFunc(l.inFlight, func(c *boundedConn) bool { return c.charged > usualBytes || time.Since(c.began) > usualAge })
		oldest := l.inFlight[max(unusual, 0)]
		l.release(oldest, closed)
		_ = oldest.Close() // Its handler sees the error.
	}
}

func (l *boundedListener) onConnState(conn net.Conn, state http.ConnState) {
	c := conn.(*boundedConn)
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case c.phase == closed:
	case state == http.StateActive && c.phase == inHeaders:
		c.phase = inBody
	case state == http.StateIdle:
		l.release(c, betweenRequests)
	case state == http.StateClosed, state == http.StateHijacked:
		l.release(c, closed)
	}
}

func (l *boundedListener) release(c *boundedConn, next connPhase) {
	l.inFlight = slices.DeleteFunc(l.inFlight, func(other *boundedConn) bool { return other == c })
	l.buffered -= c.charged
	c.phase, c.charged = next, 0
}

func (l *boundedListener) bufferedBytes() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.buffered
}

// Package memnet is a network in memory. Unlike a socket, it lets the clock of testing/synctest advance while a
// goroutine waits to read.
package memnet

import (
	"context"
	"fmt"
	"net"
	"sync"
)

// Network connects its Dial to its own listeners, and to nothing else. The zero value is ready for use.
type Network struct {
	listeners sync.Map
}

// Listen returns a listener for an address such as "github.test:80".
func (n *Network) Listen(addr string) net.Listener {
	l := &listener{addr: address(addr), incoming: make(chan net.Conn)}
	l.open, l.close = context.WithCancel(context.Background())
	n.listeners.Store(addr, l)
	return l
}

// Dial has the signature of net.Dialer.DialContext.
func (n *Network) Dial(ctx context.Context, _, addr string) (net.Conn, error) {
	if found, ok := n.listeners.Load(addr); ok {
		l := found.(*listener)
		client, server := net.Pipe()
		select {
		case l.incoming <- server:
			return client, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-l.open.Done():
		}
	}
	return nil, fmt.Errorf("dial %s: connection refused", addr)
}

type listener struct {
	addr     address
	incoming chan net.Conn
	open     context.Context
	close    context.CancelFunc
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.incoming:
		return conn, nil
	case <-l.open.Done():
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.close()
	return nil
}

func (l *listener) Addr() net.Addr { return l.addr }

type address string

func (address) Network() string  { return "memory" }
func (a address) String() string { return string(a) }

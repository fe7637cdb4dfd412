package child

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
)

// The kernel hands out ports above this range, so no outgoing connection takes one while its owner restarts.
const firstPort, lastPort = 10_000, 32_000

// Port is a loopback TCP port that is set aside for a child. Nothing listens on it until the child does.
type Port struct {
	Number int
	// claim holds the UDP port of the same number, which keeps other test processes away.
	claim net.PacketConn
}

// ReservePort finds a free port.
func ReservePort() (*Port, error) {
	var err error
	for range 200 {
		port := &Port{Number: firstPort + rand.IntN(lastPort-firstPort)}
		if port.claim, err = net.ListenPacket("udp", port.Addr()); err != nil {
			continue
		}
		var probe net.Listener
		if probe, err = net.Listen("tcp", port.Addr()); err == nil {
			return port, probe.Close()
		}
		port.Release()
	}
	return nil, fmt.Errorf("finding a free loopback port: %w", err)
}

// Addr returns the port as host:port.
func (p *Port) Addr() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(p.Number)) }

// Release lets others have the port.
func (p *Port) Release() { _ = p.claim.Close() }

package fakegithub

import (
	"net"
	"net/http"
	"strings"
)

// listenAsBroker opens the second address, as github.com has one for the scale set service and its queues. It returns
// nil where clients could not reach one.
func listenAsBroker(o Options, web net.Listener) (net.Listener, error) {
	addr, isTCP := web.Addr().(*net.TCPAddr)
	if o.PublicURL != "" || o.Listener != nil || !isTCP || !addr.IP.IsLoopback() {
		return nil, nil
	}
	// Another host is closer to the truth than another port, but a certificate does not name it and macOS lacks it.
	if o.Certificate == nil {
		if listener, err := net.Listen("tcp", "127.0.0.2:0"); err == nil {
			return listener, nil
		}
	}
	return net.Listen("tcp", net.JoinHostPort(addr.IP.String(), "0"))
}

func (s *Server) serviceURL() string {
	if s.settings.NoBroker {
		return s.URL
	}
	return s.BrokerURL
}

// misdirected reports whether a request came to an address that does not serve its path.
func (s *Server) misdirected(r *http.Request) bool {
	if s.BrokerAddr == s.Addr || s.settings.NoBroker {
		return false
	}
	atBroker := r.Context().Value(http.LocalAddrContextKey).(net.Addr).String() == s.BrokerAddr
	return atBroker != (strings.HasPrefix(r.URL.Path, servicePrefix) || strings.HasPrefix(r.URL.Path, queuePrefix))
}

package webhook

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"
)

const slowDeliveries = 2000

// slowHead starts a wrongly signed delivery whose end never comes.
const slowHead = "POST /webhook HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\n" +
	headerSignature + ": sha256=00\r\nContent-Length: 1000000\r\n"

// sendSlowly opens n connections that each send start, and calls between after each hundred.
func sendSlowly(t *testing.T, addr string, n int, start string, between func()) (conns []net.Conn) {
	request := []byte(start)
	for i := range n {
		conn, err := net.Dial("tcp", addr)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		conns = append(conns, conn)
		_, _ = conn.Write(request) // The server may have closed it already.
		if i%100 == 99 {
			between()
		}
	}
	return conns
}

func TestSlowDeliveriesAreDroppedOldestFirstWhileGoodOnesAreServed(t *testing.T) {
	t.Run("in the body", func(t *testing.T) { testSlowDeliveries(t, slowHead+"\r\n"+strings.Repeat(" ", 129<<10), 129<<10) })
	t.Run("in the headers", func(t *testing.T) {
		testSlowDeliveries(t, slowHead+strings.Repeat("a:\r\n", 1000), 1000*headerLineBytes)
	})
}

// testSlowDeliveries sends requests that stop after start, and that each take at least cost bytes of memory.
func testSlowDeliveries(t *testing.T, start string, cost int) {
	received := new(inbox)
	server := newTestServer(t, received, nil)
	// With no timeout, only the bound can close a connection.
	server.Server.ReadTimeout = 0
	addr, good := serve(t, server), 0
	conns := sendSlowly(t, addr, slowDeliveries, start, func() {
		for _, size := range []int{20 << 10, MaxBodyBytes} {
			if good++; jobHook(paddedPayload(size)).send(t, addr) != http.StatusOK {
				t.Errorf("a good delivery of %d bytes was refused", size)
			}
		}
	})
	if received.count() != good {
		t.Errorf("%d of %d good deliveries were passed on", received.count(), good)
	}
	// The server reads all that it is sent, so it can hold at most this many. A read ends when it drops the connection.
	held := maxBufferedBytes / cost
	for i, conn := range conns[:slowDeliveries-2*held] {
		_ = conn.SetReadDeadline(time.Now().Add(time.Minute))
		if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatalf("slow delivery %d of %d is still held", i, slowDeliveries)
		}
	}

	for _, conn := range conns {
		conn.Close()
	}
	bounded := server.Listener.(*boundedListener)
	for deadline := time.Now().Add(time.Minute); bounded.bufferedBytes() != 0; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("with no connection left, %d bytes are charged", bounded.bufferedBytes())
		}
	}
}

func TestGitHubsConnectionIsChargedForItsCurrentRequestOnly(t *testing.T) {
	addr := startWebhooks(t, new(inbox), nil)
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	answers := bufio.NewReader(conn)
	const size = 64 << 10
	for i := range maxBufferedBytes/size + 2 {
		hook := jobHook(paddedPayload(size))
		request := httptest.NewRequest(hook.method, hook.path, hook.body)
		request.Header = hook.header
		if err := request.Write(conn); err != nil {
			t.Fatalf("delivery %d: %v", i, err)
		}
		answer, err := http.ReadResponse(answers, request)
		if err != nil {
			t.Fatalf("delivery %d: %v", i, err)
		}
		answer.Body.Close()
		if i == 0 {
			sendSlowly(t, addr, 2*maxBufferedBytes/requestBytes, slowHead, func() {})
		}
	}
}

func TestOnlyASignedDeliveryKeepsItsConnection(t *testing.T) {
	handler := newTestServer(t, new(inbox), nil).Server.Handler
	for name, hook := range map[string]hookRequest{
		"signed":         jobHook(queuedPayload),
		"wrongly signed": jobHook(queuedPayload).with(headerSignature, "sha256=00"),
		"a health check": jobHook("").to(http.MethodGet, "/healthz"),
	} {
		request, answer := httptest.NewRequest(hook.method, hook.path, hook.body), httptest.NewRecorder()
		request.Header = hook.header
		handler.ServeHTTP(answer, request)
		if kept := answer.Header().Get("Connection") != "close"; kept != (name == "signed") {
			t.Errorf("%s: the connection is kept: %t", name, kept)
		}
	}
}

package webhook

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"
)

const slowDeliveries = 2000

// slowRequests are the starts of wrongly signed deliveries whose rest never comes.
var slowRequests = map[string]string{
	"no bytes":     "",
	"many headers": "POST /webhook HTTP/1.1\r\nHost: x\r\n" + manyHeaders(),
	"129 KiB":      slowHead + strings.Repeat(" ", 129<<10),
	"nearly 1 MiB": slowHead + strings.Repeat(" ", 999_000),
}

const slowHead = "POST /webhook HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\n" +
	headerSignature + ": sha256=00\r\nContent-Length: 1000000\r\n\r\n"

func manyHeaders() string {
	var headers strings.Builder
	for i := int64(0); headers.Len() < maxHeaderBytes+3000; i++ {
		headers.WriteString(strconv.FormatInt(i, 36) + ":\r\n")
	}
	return headers.String()
}

// sendSlowly opens n connections that each send start, and calls between after each hundred.
func sendSlowly(t testing.TB, addr string, n int, start string, between func()) (conns []net.Conn) {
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
	received := new(inbox)
	server := newTestServer(t, received, nil)
	// With no timeout, only the bound can close a connection.
	server.Server.ReadTimeout = 0
	addr, good := start(t, server), 0
	conns := sendSlowly(t, addr, slowDeliveries, slowRequests["129 KiB"], func() {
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
	const held = maxBufferedBytes / (129 << 10)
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

func TestAConnectionIsChargedForItsCurrentRequestOnly(t *testing.T) {
	conn, err := net.Dial("tcp", startWebhooks(t, new(inbox), nil))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	answers := bufio.NewReader(conn)
	for i := range maxBufferedBytes/MaxBodyBytes + 2 {
		hook := jobHook(paddedPayload(MaxBodyBytes))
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
	}
}

// BenchmarkSlowDeliveries reports the most heap and stack in use, garbage and the senders' share included.
func BenchmarkSlowDeliveries(b *testing.B) {
	for name, request := range slowRequests {
		b.Run(name, func(b *testing.B) {
			addr := start(b, newTestServer(b, new(inbox), nil))
			runtime.GC()
			var peak uint64
			var slowest time.Duration
			for b.Loop() {
				conns := sendSlowly(b, addr, slowDeliveries, request, func() {
					began := time.Now()
					if status := jobHook(paddedPayload(20<<10)).send(b, addr); status != http.StatusOK {
						b.Errorf("a good delivery got %d", status)
					}
					var stats runtime.MemStats
					runtime.ReadMemStats(&stats)
					peak, slowest = max(peak, stats.HeapInuse+stats.StackInuse), max(slowest, time.Since(began))
				})
				for _, conn := range conns {
					conn.Close()
				}
			}
			b.ReportMetric(float64(peak)/(1<<20), "peak-MiB")
			b.ReportMetric(float64(slowest.Milliseconds()), "slowest-good-ms")
		})
	}
}

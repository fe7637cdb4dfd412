package main

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"
)

const (
	slowDeliveryCount = 2000
	// slowHead starts a wrongly signed delivery whose end never comes.
	slowHead = "POST /webhook HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\n" +
		"X-Hub-Signature-256: sha256=00\r\nContent-Length: 1000000\r\n"
)

func (b *bench) slowDeliveries(ctx context.Context) error {
	var headers strings.Builder
	for i := range int64(2000) {
		headers.WriteString(strconv.FormatInt(i, 36) + ":\r\n")
	}
	for _, slow := range []struct{ name, start string }{
		{"129 KiB each", slowHead + "\r\n" + strings.Repeat(" ", 129<<10)},
		{"975 KiB each", slowHead + "\r\n" + strings.Repeat(" ", 975<<10)},
		{"2,000 headers each", slowHead + headers.String()},
	} {
		for range b.runs {
			err := b.runTrial(ctx, "slow deliveries", layout{webhook, 1, 1}, func(t *trial) error {
				// The hook's ping may have come before the operator led.
				failedBefore := t.GitHub.Deliveries().Failed
				if err := t.sendSlowly(ctx, []byte(slow.start)); err != nil {
					return err
				}
				b.logf("%s: %+v", slow.name, t.GitHub.Deliveries())
				used, err := t.usage()
				b.figures.add(slow.name, "peak resident memory", inMiB, 128, used.peak)
				b.figures.add(slow.name, "good deliveries that failed", asCount, 0, float64(t.GitHub.Deliveries().Failed-failedBefore))
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// sendSlowly holds connections to the operator that each send start. Meanwhile GitHub delivers jobs of another pool.
func (t *trial) sendSlowly(ctx context.Context, start []byte) error {
	for i := range slowDeliveryCount {
		conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", t.operator.WebhookAddr)
		if err != nil {
			return fmt.Errorf("opening slow delivery %d: %w", i, err)
		}
		defer conn.Close()
		go func() { _, _ = conn.Write(start) }() // The operator may close it first.
		if i%20 == 0 {
			t.holdJobs(1, "another-pool")
		}
	}
	if err := t.WaitFor(ctx, "the good deliveries", func() (bool, error) { return t.GitHub.Deliveries().Pending == 0, nil }); err != nil {
		return err
	}
	return pause(ctx, 3*time.Second)
}

package backoff

import (
	"math"
	"strconv"
	"testing"
	"time"
)

var secondToMinute = Backoff{Base: time.Second, Max: time.Minute}

func TestDelayDoublesUpToTheMaximum(t *testing.T) {
	for failures, longest := range map[int]time.Duration{
		0: 0, 1: time.Second, 2: 2 * time.Second, 6: 32 * time.Second, 7: time.Minute, math.MaxInt: time.Minute,
	} {
		if got := secondToMinute.Delay("ci", failures); got > longest || got < longest*4/5 {
			t.Errorf("after %d failures the delay is %s, want at most a fifth under %s", failures, got, longest)
		}
	}
}

func TestJitterSpreadsKeysAndRepeatsForOneKey(t *testing.T) {
	delays := map[time.Duration]bool{}
	for i := range 20 {
		key := "pool-" + strconv.Itoa(i)
		delay := secondToMinute.Delay(key, 3)
		if again := secondToMinute.Delay(key, 3); again != delay {
			t.Errorf("%s waits %s, and then %s for the same input", key, delay, again)
		}
		delays[delay] = true
	}
	if len(delays) < 20 {
		t.Errorf("20 keys share %d delays", len(delays))
	}
}

package main

import (
	"testing"
	"time"
)

func TestOnlyAFaultThatTouchesAllPoolsGivesAPoolMoreTime(t *testing.T) {
	began := time.Now()
	own := faultPeriod{fault: "no node", pool: "set"}
	for name, tt := range map[string]struct {
		other faultPeriod
		want  time.Duration
	}{
		"another pool's fault": {faultPeriod{fault: "eviction", pool: "jit"}, time.Minute},
		"an earlier outage":    {faultPeriod{fault: "outage", ended: began.Add(-time.Second)}, time.Minute},
		"an outage since":      {faultPeriod{fault: "outage", ended: began.Add(20 * time.Second)}, 40 * time.Second},
		"an outage now":        {faultPeriod{fault: "outage"}, 0},
	} {
		past := history{faultPeriods: []faultPeriod{own, tt.other}}
		if got := past.undisturbedFor(began, began.Add(time.Minute)); got != tt.want {
			t.Errorf("with %s, the pool has had %s, want %s", name, got, tt.want)
		}
	}
}

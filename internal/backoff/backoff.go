// Package backoff spaces out the retries of something that keeps failing.
package backoff

import (
	"hash/fnv"
	"math/rand/v2"
	"time"
)

// jitter is the largest share by which a delay is shortened.
const jitter = 0.2

// Backoff is a delay that doubles with each failure, from Base up to Max.
type Backoff struct{ Base, Max time.Duration }

// Delay returns how long to wait after that many failures in a row. The key names what failed. It seeds the jitter,
// so that things that failed together do not retry together, while equal inputs still give equal delays.
func (b Backoff) Delay(key string, failures int) time.Duration {
	if failures <= 0 {
		return 0
	}
	delay := b.Base
	for i := 1; i < failures && delay < b.Max; i++ {
		delay *= 2
	}
	seed := fnv.New64a()
	_, _ = seed.Write([]byte(key))
	share := rand.New(rand.NewPCG(seed.Sum64(), uint64(failures))).Float64()
	return time.Duration(float64(min(delay, b.Max)) * (1 - jitter*share))
}

// The longest waits after a denial, which each cost a request of the rate limit.
const (
	// MaxWhileDown is for a denial that keeps a pool from working.
	MaxWhileDown = time.Minute
	// MaxWhileDegraded is for one that leaves the rest of its work alone.
	MaxWhileDegraded = 5 * time.Minute
)

// Lasting returns how long to wait after a fault that only a person can fix: a quarter of the time that it has lasted,
// and at most longest. The wait is never less than usual, so a quick fix is noticed as quickly as any other.
func Lasting(lasted, usual, longest time.Duration) time.Duration {
	return max(usual, min(lasted/4, longest))
}

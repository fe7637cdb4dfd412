package scaleset

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// The runners come online over 40 seconds, as they do in the benchmark's burst of this size.
func TestTenJobsInEachOf200SetsCostAtMostTwoAndAHalfRequestsEach(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		const sets, jobsPerSet, startEvery = 200, 10, 4 * time.Second
		f.Set(func(s *fakegithub.Settings) { s.RegistrationLimit = 0 })
		sources := map[string]*Source{}
		for i := range sets {
			name := fmt.Sprint("set-", i)
			source := Open(f.client, Options{Name: name, Capacity: jobsPerSet})
			t.Cleanup(func() { <-source.Close() })
			sources[name] = source
		}
		time.Sleep(time.Second)
		f.ResetRequests()

		var pools sync.WaitGroup
		for name, source := range sources {
			f.QueueJobs(jobsPerSet, fakegithub.JobSpec{Repository: "acme/web", Labels: []string{name}, Hold: true})
			pools.Go(func() {
				for i := range jobsPerSet {
					time.Sleep(startEvery)
					jit, err := source.GenerateJIT(t.Context(), fmt.Sprint(name, "-", i))
					if err != nil {
						t.Error(err)
					}
					f.SetOnline(jit.RunnerID, true)
				}
			})
		}
		pools.Wait()
		for _, source := range sources {
			f.awaitDemand(source, 0, jobsPerSet)
		}
		f.ReleaseAll()
		for _, source := range sources {
			f.awaitDemand(source, 0, 0)
		}
		counts := f.Counts()
		perJob := float64(counts.Total) / (sets * jobsPerSet)
		if t.Logf("%.2f requests per job: %v", perJob, counts.ByOperation); perJob > 2.5 {
			t.Error("want at most 2.5")
		}
	})
}

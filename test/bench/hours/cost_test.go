package hours

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/figure"
	"github.com/runneroperator/runner-operator/test/support/memnet"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

const (
	jobInterval, jobLength = 10 * time.Second, 15 * time.Second
	// target bounds an hour's charged requests. Whole lists count at their average, which internal/github tests.
	target, listsPerHour = 1500, 125
)

var (
	// instantStart is that of the benchmark's fake node.
	instantStart = start{container: 500 * time.Millisecond}
	slowConnect  = start{container: 2 * time.Second, connect: 2 * time.Second, jitter: 3 * time.Second}
)

// The benchmark runs the tests whose names begin with TestCost, and prints their figures.
func TestCostOfAPoolWithOneSpare(t *testing.T) {
	polls := &v1alpha1.Queue{Repositories: []string{"web"}}
	for name, tt := range map[string]struct {
		queue  *v1alpha1.Queue
		others int
		start  start
		// scattered jobs come at any moment of their 10 seconds.
		scattered bool
		wait      float64
		// firstHourExtra is by how much the first hour may miss the target.
		firstHourExtra float64
	}{
		"polled, beside 3,000":  {queue: polls, others: 3000, start: instantStart, wait: 1.5},
		"polled, beside 30,000": {queue: polls, others: 30_000, start: instantStart, wait: 1.5},
		// Its polls reach their slowest, and go on although the allowance is spent.
		"polled, slow to connect":     {queue: polls, others: 3000, start: slowConnect, scattered: true, wait: 7.5, firstHourExtra: 75},
		"busy flags, slow to connect": {others: 3000, start: slowConnect, scattered: true, wait: 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				var network memnet.Network
				gh := fakegithub.Start(t, fakegithub.Options{Listener: network.Listen("localhost:8080")})
				// The requests in flight must end before the clock stops.
				t.Cleanup(func() { time.Sleep(time.Second) })
				gh.AddOrg("acme", "web")
				gh.Set(func(s *fakegithub.Settings) { s.RateLimit, s.Latency = 5000, 100*time.Millisecond })
				churn := (&rig.Env{GitHub: gh}).AddOthersRunners(fakegithub.Org("acme"), tt.others)
				startOperator(t, gh, github.NewClients(github.Options{Dial: network.Dial}), v1alpha1.Scaling{Queue: tt.queue, IdleRunners: new(1)}, tt.start)

				random := rand.New(rand.NewPCG(5, 6))
				tolerated := map[string]float64{"first": tt.firstHourExtra}
				for _, hour := range []string{"first", "second"} {
					for range time.Hour / jobInterval {
						var offset time.Duration
						if tt.scattered {
							offset = time.Duration(random.Int64N(int64(jobInterval)))
						}
						time.Sleep(offset)
						gh.QueueJob(fakegithub.JobSpec{Repository: "acme/web", Labels: []string{poolName}, Duration: jobLength})
						time.Sleep(jobInterval - offset)
						churn()
					}
					own, wholeLists := takeCharged(t, gh)
					figure.ReportNear(t, "charged requests in the "+hour+" hour, with 125 for whole lists", float64(own+listsPerHour), target, tolerated[hour])
					// A list that is under way as the hour ends is paid for afterwards.
					figure.Report(t, "charged pages of whole lists in the "+hour+" hour", float64(wholeLists), float64(listsPerHour+tt.others/100))
				}
				figure.Report(t, "mean wait of a job, in seconds", meanWait(gh.Jobs()), tt.wait)
			})
		})
	}
}

// takeCharged counts the charged requests since its last call, and logs their kinds.
func takeCharged(t *testing.T, gh *fakegithub.Server) (own, wholeLists int) {
	kinds := map[string]int{}
	for _, request := range gh.Requests() {
		switch {
		case !request.SpentQuota:
		case request.Operation == fakegithub.OpListRunners && !strings.Contains(request.Query, "name="):
			wholeLists++
		default:
			own++
			kinds[request.Operation]++
		}
	}
	t.Logf("charged, apart from whole lists: %v", kinds)
	gh.ResetRequests()
	return own, wholeLists
}

// meanWait counts a job that still waits too.
func meanWait(jobs []fakegithub.Job) float64 {
	var waited time.Duration
	for _, job := range jobs {
		if job.StartedAt.IsZero() {
			job.StartedAt = time.Now()
		}
		waited += job.StartedAt.Sub(job.QueuedAt)
	}
	return math.Round(10*waited.Seconds()/float64(len(jobs))) / 10
}

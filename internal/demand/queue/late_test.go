package queue

import (
	"testing"
	"time"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestAPoolThatOpensLateHearsOnceOfTheJobsThatWereDeliveredBefore(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.connect(fakegithub.Webhook{})
		job := r.queue("acme/web", 1)[0]
		r.addRunner("ci-0")
		r.gh.ReleaseJob(job)
		r.awaitDeliveries()

		for _, want := range []int{1, 0} {
			sleep(5 * time.Minute)
			ci := r.open(slowPool)
			if d := ci.Read(); len(d.Finished) != want || len(d.Jobs) != 0 {
				t.Errorf("%d finished and %d named, want %d and 0", len(d.Finished), len(d.Jobs), want)
			}
			<-ci.Close()
		}
	})
}

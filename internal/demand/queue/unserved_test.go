package queue

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestJobsThatFitNoPoolAreCountedAndLoggedOnce(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		var logged []string
		r.queues.Logger = funcr.New(func(_, line string) { logged = append(logged, line) }, funcr.Options{})
		want := func(jobs int, wait time.Duration) {
			t.Helper()
			if got, waited := r.queues.Unserved(); got != jobs || (waited-wait).Abs() > time.Minute {
				t.Errorf("%d jobs have waited up to %s, want %d and %s", got, waited, jobs, wait)
			}
		}
		queue := func(labels ...string) int64 {
			return r.gh.QueueJob(fakegithub.JobSpec{Repository: "acme/web", Labels: labels})
		}
		gpu, typo := queue("self-hosted", "ubuntu-24.04", "gpu"), queue("cii")
		queue("ci")
		queue("Ubuntu-Latest")
		gated := r.gh.QueueJob(fakegithub.JobSpec{Repository: "acme/web", Labels: []string{"deploy"}, NeedsApproval: true})
		ci := r.open(testPool{Options: Options{Period: 10 * time.Second}})
		sleep(20 * time.Minute)
		want(2, 20*time.Minute)
		r.queues.mu.Lock()
		if all := strings.Join(logged, "\n"); len(logged) != 2 || !strings.Contains(all, fmt.Sprint("/job/", typo)) || !strings.Contains(all, "gpu") {
			t.Errorf("logged %s", all)
		}
		r.queues.mu.Unlock()

		r.gh.CancelJob(gpu)
		r.gh.ApproveJob(gated)
		r.gh.AddRunner(fakegithub.RunnerSpec{Scope: fakegithub.Org("acme"), Name: "elsewhere", Labels: []string{"cii"}, Online: true})
		sleep(time.Minute)
		want(1, time.Minute)

		<-ci.Close()
		want(0, 0)
	})
}

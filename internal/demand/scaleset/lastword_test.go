package scaleset

import (
	"testing"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

func TestAClosedSourceShowsTheJobsOfAMessageThatItCouldNotCount(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		// Each message then takes a refresh of the session to count.
		f.withoutStatistics.Store(new("/queues/"))
		s := f.listen(1)
		job := f.runJob(s, "ci-a")
		f.awaitDemand(s, 0, 1)
		f.awaitPoll()

		f.AddFault(fakegithub.Fault{Operation: fakegithub.OpRefreshSession})
		refreshes := f.sent(fakegithub.OpRefreshSession)
		f.ReleaseJob(job)
		f.await("the count to fail", func() bool { return f.sent(fakegithub.OpRefreshSession) > refreshes })
		<-s.Close()
		if last := s.Read().Jobs["ci-a"]; !last.Succeeded {
			t.Errorf("the last word on the job is %+v, want its success", last)
		}
	})
}

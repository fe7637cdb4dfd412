package fakegithub_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	fg "github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/fakegithub/speccheck"
)

type shownJob struct {
	ID               int64
	Name, Conclusion string
	Attempt          int `json:"run_attempt"`
}

func runPath(id int64) string { return fmt.Sprint("/repos/acme/web/actions/runs/", id) }

func rerunPath(job int64) string { return fmt.Sprint("/repos/acme/web/actions/jobs/", job, "/rerun") }

// startRun starts a run of held jobs, each on a runner of its own.
func (w world) startRun(names ...string) (run int64, jobs []int64) {
	var specs []fg.JobSpec
	for _, name := range names {
		w.AddRunner(ciRunner(fmt.Sprint("r", len(specs))))
		specs = append(specs, fg.JobSpec{Repository: "acme/web", Labels: []string{"ci"}, Hold: true, Name: name, FailFast: true})
	}
	return w.QueueRun(specs...)
}

func (w world) shownJobs(run int64, query string) []shownJob {
	w.t.Helper()
	var body struct{ Jobs []shownJob }
	must(w.t, json.Unmarshal([]byte(w.want(200, "GET", runPath(run)+"/jobs"+query, "").text), &body))
	return body.Jobs
}

func TestOnlyJobsOfTheLatestAttemptOfAnEndedRunAreRerun(t *testing.T) {
	w := newWorld(t, fg.Options{Middleware: speccheck.ForTest(t)})
	run, jobs := w.startRun("a", "b")
	w.FailJob(jobs[0])
	contains(t, w.want(403, "POST", rerunPath(jobs[0]), "").text, "already running")
	w.want(403, "POST", runPath(run)+"/rerun-failed-jobs", "")

	w.FailJob(jobs[1])
	w.want(201, "POST", rerunPath(jobs[0]), "")
	shown := w.shownJobs(run, "")
	equal(t, "the second attempt", shown, []shownJob{{shown[0].ID, "b", "failure", 2}, {shown[1].ID, "a", "", 2}})
	equal(t, "the jobs of all attempts", len(w.shownJobs(run, "?filter=all")), 4)
	contains(t, w.want(200, "GET", "/repos/acme/web/actions/runs?status=in_progress", "").text, `"run_attempt":2`)

	w.ReleaseJob(jobs[0])
	contains(t, w.want(403, "POST", rerunPath(jobs[1]), "").text, "current attempt")
	w.want(201, "POST", rerunPath(shown[0].ID), "")
	equal(t, "the jobs that were rerun", [][]int64{w.Reruns()[0].Jobs, w.Reruns()[1].Jobs}, [][]int64{jobs[:1], jobs[1:]})
}

func TestACarriedJobKeepsItsIDWhenSwitched(t *testing.T) {
	w := newWorld(t)
	w.Set(func(s *fg.Settings) { s.CarriedJobsKeepID = true })
	run, jobs := w.startRun("a", "b")
	w.FailJob(jobs[0])
	w.FailJob(jobs[1])
	w.RerunJob(jobs[0])
	equal(t, "the job that was left out", w.shownJobs(run, "")[0], shownJob{jobs[1], "b", "failure", 1})
	equal(t, "the jobs of all attempts", len(w.shownJobs(run, "?filter=all")), 3)
}

func TestRerunningFailedJobsTakesThoseThatFailFastCancelled(t *testing.T) {
	w := newWorld(t)
	run, jobs := w.startRun("test (a)", "test (b)", "lint")
	w.FailJob(jobs[0])
	w.ReleaseJob(jobs[2])
	contains(t, w.want(200, "GET", runPath(run), "").text, `"conclusion":"failure"`)
	w.want(201, "POST", runPath(run)+"/rerun-failed-jobs", "")
	equal(t, "the jobs that were rerun", w.Reruns()[0].Jobs, jobs[:2])

	w.ReleaseAll()
	contains(t, w.want(403, "POST", runPath(run)+"/rerun-failed-jobs", "").text, "cannot be retried")
}

func TestACancelledRunCanBeRerunFiftyTimes(t *testing.T) {
	w := newWorld(t)
	run, jobs := w.startRun("a", "b")
	w.FailJob(jobs[0])
	w.CancelRun(run)
	contains(t, w.want(200, "GET", runPath(run), "").text, `"conclusion":"cancelled"`)
	w.Set(func(s *fg.Settings) { s.CancelledRunShownFailed = true })
	contains(t, w.want(200, "GET", runPath(run), "").text, `"conclusion":"failure"`)
	for range 50 {
		w.want(201, "POST", runPath(run)+"/rerun-failed-jobs", "")
		w.CancelRun(run)
	}
	w.want(403, "POST", runPath(run)+"/rerun-failed-jobs", "")
}

func TestARerunNeedsPermissionToWriteActions(t *testing.T) {
	w := newWorld(t)
	run, jobs := w.startRun("a")
	w.FailJob(jobs[0])
	reader := w.as(w.AddToken(fg.TokenSpec{Permissions: []fg.Permission{fg.ReadActions}}))
	for _, path := range []string{rerunPath(jobs[0]), rerunPath(0), runPath(run) + "/rerun-failed-jobs"} {
		contains(t, reader.want(403, "POST", path, "").text, "not accessible")
	}
	w.want(404, "POST", rerunPath(0), "")
	w.Set(func(s *fg.Settings) { s.UnknownJobHidesPermission = true })
	reader.want(404, "POST", rerunPath(0), "")
	w.as(w.AddToken(fg.TokenSpec{Permissions: []fg.Permission{fg.WriteActions}})).want(201, "POST", rerunPath(jobs[0]), "")
}

func TestANewAttemptIsShownLateWhenSwitched(t *testing.T) {
	w := newWorld(t)
	w.Set(func(s *fg.Settings) { s.RerunShownAfter = time.Hour })
	run, jobs := w.startRun("a")
	w.FailJob(jobs[0])
	w.RerunFailedJobs(run)
	contains(t, w.want(200, "GET", runPath(run), "").text, `"run_attempt":1`)
	equal(t, "the jobs", w.shownJobs(run, ""), []shownJob{{jobs[0], "a", "failure", 1}})
	w.want(403, "POST", rerunPath(jobs[0]), "")
}

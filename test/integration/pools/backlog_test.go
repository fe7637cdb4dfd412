package pools

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

// With a backlog, GitHub hands a long-lived runner its next job as it reports the last, so it is never idle.

// busyWithBacklog makes a pool of three long-lived runners that each hold a job, with more jobs behind them.
func (e *env) busyWithBacklog(pool string) (pods []*corev1.Pod, running, backlog []int64) {
	e.T.Helper()
	e.addPool(pool, "{minRunners: 3, maxRunners: 3}")
	pods = e.settle(pool, 3)
	running = e.hold(3, pool)
	e.waitForBusy(pool, 3)
	return pods, running, e.GitHub.QueueJobs(18, fakegithub.JobSpec{Repository: rig.Repository, Labels: []string{pool}, Duration: 300 * time.Millisecond})
}

// withLabel counts a pool's registrations that have its name as a label.
func (e *env) withLabel(pool string) int {
	return len(slices.DeleteFunc(e.runners(pool), func(r fakegithub.Runner) bool { return !slices.Contains(r.Labels, pool) }))
}

func (e *env) allUntouched(jobs []int64) func() bool {
	return func() bool { return !slices.ContainsFunc(jobs, func(job int64) bool { return !e.untouched(job)() }) }
}

func TestALongLivedRunnerThatMustGoBeginsAtMostOneMoreJobOfABacklog(t *testing.T) {
	e := start(t)
	for pool, tt := range map[string]struct {
		change  func(e *env, pool string)
		leaving int
		// serves is whether the pool goes on to run the backlog.
		serves bool
	}{
		"suspend":  {func(e *env, pool string) { e.PatchSpec(pool, "suspend: true") }, 3, false},
		"delete":   {func(e *env, pool string) { e.DeletePool(pool) }, 3, false},
		"lower":    {func(e *env, pool string) { e.PatchSpec(pool, "{minRunners: 1, maxRunners: 1}") }, 2, true},
		"template": {func(e *env, pool string) { e.PatchSpec(pool, image(newImage)) }, 3, true},
	} {
		e.run(pool, func(e *env) {
			pods, running, backlog := e.busyWithBacklog(pool)
			// The backlog must outlast the runners that go. Otherwise the one that served it is idle, and may go instead.
			last := e.HoldJobs(1, pool)
			tt.change(e, pool)
			e.stays(pool, "no busy pod is deleted", e.allUntouched(running))
			e.finish(running...)

			var gone []fakenode.Record
			e.WaitFor("the runners to go", func() bool {
				gone = slices.DeleteFunc(e.everMade(pool), func(r fakenode.Record) bool {
					return r.Removed.IsZero() || !slices.Contains(names(pods), r.Name)
				})
				return len(gone) == tt.leaving
			})
			for _, runner := range gone {
				if more := runner.Jobs - 1; more > 1 {
					e.T.Errorf("runner %s began %d more jobs", runner.Name, more)
				}
			}
			if tt.serves {
				e.WaitForSuccess(backlog...)
				e.WaitForJobs(fakegithub.InProgress, last...)
				e.finish(last...)
			}
		})
	}
	e.run("its pod is deleted", func(e *env) {
		pods, running, backlog := e.busyWithBacklog("by-hand")
		e.Delete(pods[0])
		e.stays("by-hand", "the jobs run on", func() bool { return e.GitHub.JobCounts().Killed == 0 })
		e.finish(running...)
		e.waitUntilPodGone(pods[0])
		if more := e.Node.Record(pods[0]).Jobs - 1; more > 1 {
			e.T.Errorf("the runner began %d more jobs", more)
		}
		e.WaitForSuccess(backlog...)
	})
}

func TestResumingAPoolRestoresTheLabelsOfItsBusyRunners(t *testing.T) {
	e := start(t)
	pods, running, backlog := e.busyWithBacklog("ci")
	e.PatchSpec("ci", "suspend: true")
	e.WaitFor("the custom labels to be removed", func() bool { return e.withLabel("ci") == 0 })
	e.PatchSpec("ci", "suspend: false")
	e.WaitFor("the custom labels to be restored", func() bool { return e.withLabel("ci") == 3 })
	e.finish(running...)
	e.WaitForSuccess(backlog...)
	same(e, "pods", names(pods), names(e.settle("ci", 3)))
}

// A new operator does not know which labels the last one removed.
func TestAPoolResumedAfterARestartReplacesItsUnlabelledRunnersOnceTheyAreIdle(t *testing.T) {
	e := start(t)
	_, running, backlog := e.busyWithBacklog("ci")
	e.PatchSpec("ci", "suspend: true")
	e.WaitFor("the custom labels to be removed", func() bool { return e.withLabel("ci") == 0 })
	e.Operator.Kill()
	e.PatchSpec("ci", "suspend: false")
	e.Must(e.Operator.Start(t.Context()))
	e.stays("ci", "no busy pod is deleted", e.allUntouched(running))
	e.finish(running...)
	e.WaitForSuccess(backlog...)
	e.WaitFor("every runner to have the label", func() bool { return e.withLabel("ci") == 3 })
}

// Default labels cannot be removed, so nothing keeps such jobs from a runner that is still registered.
func TestASuspendedPoolSaysThatJobsWithOnlyDefaultLabelsStillStart(t *testing.T) {
	e := start(t)
	e.addPool("ci", "maxRunners: 1")
	e.settle("ci", 1)
	jobs := e.HoldJobs(3, anyRunner)
	e.waitForBusy("ci", 1)
	e.PatchSpec("ci", "suspend: true")
	for _, job := range jobs {
		e.WaitForJobs(fakegithub.InProgress, job)
		e.stays("ci", "the busy pod is not deleted", e.untouched(job))
		same(e, "the status explains the busy runner", true, slices.ContainsFunc(e.Pool("ci").Status.Conditions, func(c metav1.Condition) bool {
			return c.Reason == string(v1alpha1.ReasonSuspended) && strings.Contains(c.Message, "default labels")
		}))
		e.finish(job)
	}
	e.settle("ci", 0)
}

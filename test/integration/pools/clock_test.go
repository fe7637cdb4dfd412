package pools

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	clocktesting "k8s.io/utils/clock/testing"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/controllers"
	"github.com/runneroperator/runner-operator/internal/credentials"
	"github.com/runneroperator/runner-operator/internal/demand/queue"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/metrics"
	"github.com/runneroperator/runner-operator/internal/options"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// startControllerWithClock runs the controller in the test's process. Its clock ticks as the real one does, and the
// returned function sets it forward.
func startControllerWithClock(e *rigtest.Env) (skip func(time.Duration)) {
	ctrl.SetLogger(logr.Discard())
	opts, err := options.Parse("manager", []string{"--github-api-url", e.GitHub.APIURL}, func(string) string { return "" }, nil)
	e.Must(err)
	policy, err := credentials.NewPolicy(opts.GitHub)
	e.Must(err)
	mgr, err := ctrl.NewManager(e.Proxy.Config("in-process"), ctrl.Options{
		Scheme: e.Client.Scheme(), Cache: controllers.CacheOptions(e.Namespaces()),
		Metrics: metricsserver.Options{BindAddress: options.Off}, Controller: config.Controller{SkipNameValidation: new(true)},
	})
	e.Must(err)

	var skipped atomic.Int64
	clock := clocktesting.NewFakeClock(time.Now())
	go wait.UntilWithContext(e.T.Context(), func(context.Context) { clock.SetTime(time.Now().Add(time.Duration(skipped.Load()))) }, 5*time.Millisecond)
	e.Must(controllers.Register(mgr, controllers.Options{
		Policy: policy, GitHub: github.NewClients(github.Options{}), Queues: queue.New(), Metrics: metrics.New(), Images: opts.Images,
		Namespaces: e.Namespaces(), Leading: func() bool { return true }, Clock: clock,
	}))
	stopped := make(chan error)
	go func() { stopped <- mgr.Start(e.T.Context()) }()
	e.T.Cleanup(func() { e.Must(<-stopped) })
	return func(d time.Duration) { skipped.Add(int64(d)) }
}

func TestTheDisruptionBudgetOutlastsJobsAndComesBackIfDeleted(t *testing.T) {
	e := rigtest.New(t)
	skip := startControllerWithClock(e)
	budget := &policyv1.PodDisruptionBudget{}
	exists := func() bool { return e.Get("ci-busy", budget) }
	e.Apply(rigtest.Manifest("ci", "{minRunners: 1, maxRunners: 1, reconciliationPeriod: 1s}"))
	job := e.HoldJobs(1, "ci")[0]
	e.WaitForJobs(fakegithub.InProgress, job)
	e.WaitFor("the PodDisruptionBudget", exists)
	e.WaitForPool("ci", "the runner to be busy", func(pool *v1alpha1.GithubActionRunner) bool { return pool.Status.Busy == 1 })
	e.Delete(budget)
	skip(time.Minute)
	e.WaitFor("the PodDisruptionBudget to come back", exists)

	e.GitHub.ReleaseJob(job)
	e.WaitForPool("ci", "the runner to be idle", func(pool *v1alpha1.GithubActionRunner) bool {
		return pool.Status.Busy == 0 && e.Pods("ci")[0].Labels[v1alpha1.LabelBusy] == ""
	})
	skip(11 * time.Minute)
	e.HoldsUntil("the PodDisruptionBudget stays", exists, e.Reconciled("ci"))
}

package pools

import (
	"net/http"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/test/support/rig"
)

func TestJobPodsGoWithARunnerWhoseDeletionTheWatchMissed(t *testing.T) {
	e := start(t)
	e.ApplyFile("../../../config/rbac/job_role.yaml")
	e.addAccount("jobs")
	e.bindJobRole("jobs")
	e.addPool("ci", jobsAs("jobs"))
	runner := e.settle("ci", 1)[0]
	orphan := e.addJobPod(runner.Name)

	// With every watch refused, the informer learns of changes only by listing again.
	refused := e.Proxy.Inject(rig.Fault{Match: rig.Match{Verb: "watch", Resource: "pods"}, Refuse: http.StatusMethodNotAllowed})
	e.Proxy.DropWatches()
	e.WaitFor("the watch to be refused", func() bool { return refused.Hits() > 0 })
	e.Delete(runner, client.GracePeriodSeconds(0))
	e.waitUntilPodGone(orphan)
}

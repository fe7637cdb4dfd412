package pools

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func TestAPodThatLosesItsPoolLabelOrOwnerStaysInThePool(t *testing.T) {
	t.Parallel()
	noLabel, noOwner := fmt.Sprintf(`"labels":{%q:null}`, v1alpha1.LabelPool), `"ownerReferences":null`
	for what, metadata := range map[string]string{"the label": noLabel, "the owner": noOwner, "both": noLabel + "," + noOwner} {
		for when, operatorIsDown := range map[string]bool{"while the operator runs": false, "while the operator is down": true} {
			t.Run(what+" "+when, func(t *testing.T) {
				e := rigtest.Start(t)
				e.Apply(rigtest.Manifest("ci", "{minRunners: 2, maxRunners: 2}"))
				pool := e.WaitForReady("ci", 2)
				job := e.HoldJobs(1, "ci")[0]
				e.WaitForJobs(fakegithub.InProgress, job)
				pods := e.Pods("ci")

				if operatorIsDown {
					e.Must(e.Operator.Stop())
				}
				for _, pod := range pods {
					e.Must(e.Client.Patch(t.Context(), pod, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{`+metadata+"}}"))))
				}
				if operatorIsDown {
					e.Must(e.Operator.Start(t.Context()))
				}
				restored := rig.Observed("the label and the owner to be restored", func() bool {
					return !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
						latest := &corev1.Pod{}
						return !e.Get(pod.Name, latest) || latest.Labels[v1alpha1.LabelPool] != "ci" || !metav1.IsControlledBy(latest, pool)
					})
				})
				e.HoldsUntil("the pool creates no third pod", func() bool { return len(e.Node.Records()) == 2 }, restored, e.Reconciled("ci"))

				e.GitHub.ReleaseJob(job)
				e.WaitForSuccess(job)
				e.DeletePool("ci")
				e.AssertNothingLeft()
			})
		}
	}
}

// The garbage collector strips the owner references of a pool that is deleted with --cascade=orphan. If the operator
// put one back, the pod would be deleted with the pool.
func TestAnOrphanedPodIsNotAdoptedByAPoolThatTheCacheStillShows(t *testing.T) {
	e := rigtest.New(t)
	e.StartOperator()
	e.Apply(rigtest.Manifest("ci", "{minRunners: 1, maxRunners: 1}"))
	e.WaitForReady("ci", 1)
	pod := e.Pods("ci")[0]

	watches := rig.Match{Verb: "watch", Resource: "githubactionrunners"}
	lag := e.Proxy.Inject(rig.Fault{Match: watches, Lag: 15 * time.Second})
	podWatches := len(e.Proxy.Requests(rig.Match{Verb: "watch", Resource: "pods"}))
	e.Proxy.DropWatches()
	e.WaitFor("the watches to be reopened", func() bool {
		return lag.Hits() > 0 && len(e.Proxy.Requests(rig.Match{Verb: "watch", Resource: "pods"})) > podWatches
	})
	e.DeletePool("ci", client.PropagationPolicy(metav1.DeletePropagationOrphan))
	e.HoldsUntil("the pod is neither patched nor deleted", func() bool {
		return len(e.Proxy.Requests(rig.Match{Verb: "patch", Name: pod.Name})) == 0 && e.Get(pod.Name, pod) && pod.DeletionTimestamp == nil
	}, e.Logged(`"Adopt"`))
}

func TestAPoolThatWasOrphanedWhileTheOperatorWasDownLeavesItsRunners(t *testing.T) {
	e := rigtest.Start(t)
	e.Apply(rigtest.Manifest("ci", "{minRunners: 1, maxRunners: 1}"))
	pool := e.WaitForReady("ci", 1)
	pod := e.Pods("ci")[0]

	e.Must(e.Operator.Stop())
	e.DeletePool("ci", client.PropagationPolicy(metav1.DeletePropagationOrphan))
	e.WaitFor("the garbage collector to finish", func() bool {
		return e.Get("ci", pool) && !slices.Contains(pool.Finalizers, metav1.FinalizerOrphanDependents)
	})
	e.Must(e.Operator.Start(t.Context()))
	e.HoldsUntil("the runner stays", func() bool {
		return e.Get(pod.Name, pod) && pod.DeletionTimestamp == nil && len(pod.OwnerReferences) == 0 && pod.Status.Phase == corev1.PodRunning
	}, rig.Observed("the pool to go", func() bool { return !e.Get("ci", pool) }))
}

func TestATerminatingPodThatLosesItsPoolLabelStillCounts(t *testing.T) {
	e := rigtest.Start(t)
	e.Apply(rigtest.Manifest("ci", "{minRunners: 1, maxRunners: 1}"))
	job := e.HoldJobs(1, "ci")[0]
	e.WaitForJobs(fakegithub.InProgress, job)
	pod := e.Pods("ci")[0]
	e.Delete(pod)
	e.Must(e.Client.Patch(t.Context(), pod, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{%q:null}}}`, v1alpha1.LabelPool))))
	e.HoldsUntil("the pool creates no second pod", func() bool { return len(e.Node.Records()) == 1 },
		rig.Observed("the label to be restored", func() bool {
			latest := &corev1.Pod{}
			return e.Get(pod.Name, latest) && latest.Labels[v1alpha1.LabelPool] == "ci"
		}))
	e.GitHub.ReleaseJob(job)
	e.WaitForSuccess(job)
}

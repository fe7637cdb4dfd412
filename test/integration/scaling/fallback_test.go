package scaling_test

import (
	"slices"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// The fake node has no label "spot" until a test adds it.
var (
	spotOrAny = []string{"podTemplateSpec: {spec: {nodeSelector: {spot: here}}}", "fallback: {after: 2s, nodeSelector: {}}"}
	spotNode  = map[string]string{"spot": "here"}
)

func waitForPlacement(e *rigtest.Env, placement v1alpha1.Placement, fallbackRunners int) {
	e.T.Helper()
	e.WaitForPool("ci", "the placement "+string(placement), func(pool *v1alpha1.GithubActionRunner) bool {
		return pool.Status.Placement == placement && pool.Status.FallbackRunners == fallbackRunners
	})
}

// holdJobOn starts a job, and checks the placement of its pod.
func holdJobOn(e *rigtest.Env, placement v1alpha1.Placement) int64 {
	e.T.Helper()
	job, pod := e.HoldJobs(1, "ci")[0], &corev1.Pod{}
	e.WaitForJobs(fakegithub.InProgress, job)
	e.Get(e.GitHub.Job(job).RunnerName, pod)
	want := placement == v1alpha1.PlacementFallback
	if _, labeled := pod.Labels[v1alpha1.LabelFallback]; labeled != want || (len(pod.Spec.NodeSelector) == 0) != want {
		e.T.Fatalf("want the placement %s, got the labels %v and the nodeSelector %v", placement, pod.Labels, pod.Spec.NodeSelector)
	}
	return job
}

func wantGauge(e *rigtest.Env, name, pool string, want float64) {
	e.T.Helper()
	if got, found := e.Metrics().Sum("runner_operator_"+name, map[string]string{"pool": pool}); !found || got != want {
		e.T.Errorf("%s is %v (found: %t), want %v", name, got, found, want)
	}
}

func TestAPoolFallsBackThroughARestartAndReturns(t *testing.T) {
	t.Parallel()
	for name, manifest := range map[string]string{
		"a scale set":          scaleSet.pool("ci", 3, spotOrAny...),
		"one place":            scaleSet.pool("ci", 1, spotOrAny...),
		"registered by itself": polling.pool("ci", 3, append(spotOrAny, "registration: Token")...),
	} {
		t.Run(name, func(t *testing.T) {
			e := rigtest.Start(t)
			e.Apply(manifest)
			waitForPlacement(e, v1alpha1.PlacementFirstChoice, 0)
			first := holdJobOn(e, v1alpha1.PlacementFallback)
			waitForPlacement(e, v1alpha1.PlacementFallback, 1)
			rigtest.AssertMentions(t, e.WaitForEvent("ci", v1alpha1.ReasonUsingFallback).Message, "didn't match Pod's node affinity/selector")
			wantGauge(e, "fallback_active", "ci", 1)
			wantGauge(e, "fallback_runners", "ci", 1)

			// No pod could be overdue after this, so only the pods can tell a new operator where the pool stands.
			e.PatchSpec("ci", "fallback: {after: 1h}")
			e.WaitUntilObserved("ci")
			e.Must(e.Operator.Stop())
			e.Must(e.Operator.Start(t.Context()))
			e.HoldsUntil("the pool stays on its fallback", func() bool { return e.Pool("ci").Status.Placement == v1alpha1.PlacementFallback }, e.Reconciled("ci"))
			e.GitHub.ReleaseJob(first)
			e.WaitFor("a probe to be the only pod", func() bool {
				pods := e.Pods("ci")
				return len(pods) == 1 && len(pods[0].Spec.NodeSelector) > 0 && len(pods[0].Spec.SchedulingGates) == 0
			})
			e.WaitForCondition("ci", v1alpha1.ConditionScalingLimited, v1alpha1.ReasonNotLimited)
			e.GitHub.ReleaseJob(holdJobOn(e, v1alpha1.PlacementFallback))

			e.PatchSpec("ci", "fallback: {after: 2s}")
			e.Node.AddLabels(spotNode)
			waitForPlacement(e, v1alpha1.PlacementFirstChoice, 0)
			wantGauge(e, "fallback_active", "ci", 0)
			e.GitHub.ReleaseJob(holdJobOn(e, v1alpha1.PlacementFirstChoice))
			e.DeletePool("ci")
			e.AssertNothingLeft()
		})
	}
}

func TestAPodWhoseNodeArrivesJustBeforeItsDeletionRunsTheJob(t *testing.T) {
	e := rigtest.Start(t)
	var raced atomic.Pointer[string]
	e.Proxy.Inject(rig.Fault{Match: rig.Match{Verb: "delete", Resource: "pods"}, Times: 1, Before: func(request rig.Request) {
		raced.Store(&request.Name)
		e.Node.AddLabels(spotNode)
		// On a timeout the deletion goes ahead, and the test fails below.
		_ = e.Env.WaitFor(t.Context(), "the pod to be bound", func() (bool, error) {
			pod := &corev1.Pod{}
			err := e.Client.Get(t.Context(), e.Key(request.Name), pod)
			return pod.Spec.NodeName != "", err
		})
	}})
	e.Apply(scaleSet.pool("ci", 1, spotOrAny...))
	job := holdJobOn(e, v1alpha1.PlacementFirstChoice)
	if runner := e.GitHub.Job(job).RunnerName; raced.Load() == nil || runner != *raced.Load() || podsMade(e) != 1 {
		t.Errorf("the job runs on %s, one of %d pods, and not on the one that was to be deleted", runner, podsMade(e))
	}
}

func TestLongLivedRunnersMoveOffAFallbackThatIsChangedOrNoLongerNeeded(t *testing.T) {
	e := rigtest.Start(t)
	e.Apply(rigtest.Manifest("ci", append(spotOrAny, "minRunners: 2", "maxRunners: 4")...))
	runOn := func(key string) {
		t.Helper()
		e.WaitFor("two runners on nodes with "+key, func() bool {
			pods := slices.DeleteFunc(e.Pods("ci"), func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" })
			return len(pods) == 2 && pods[0].Spec.NodeSelector[key] != "" && pods[1].Spec.NodeSelector[key] != ""
		})
	}
	e.WaitForOnline(2)
	e.PatchSpec("ci", "fallback: {nodeSelector: {kubernetes.io/os: linux}}")
	runOn(corev1.LabelOSStable)
	e.Node.AddLabels(spotNode)
	runOn("spot")
	waitForPlacement(e, v1alpha1.PlacementFirstChoice, 0)
}

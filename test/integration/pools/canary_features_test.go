package pools

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

func TestCanaryBesideOtherFeatures(t *testing.T) {
	e := start(t)
	e.Node.SetUnpullable(absentImage)
	e.run("the proven spec keeps its cache volume, although the new spec has another cache", func(e *env) {
		e.addProvenPool("warm", canaryAtZero, cached)
		e.settle("warm", 0)
		volume := e.warmUp("warm")
		e.PatchSpec("warm", image(absentImage), "cache: {paths: [/home/runner/.npm]}")
		e.waitForFailedCanary("warm", v1alpha1.ReasonImagePullFailed)
		same(e, "the job's volume", volume, e.serveOnVolume("warm"))
		same(e, "volumes", []string{volume}, e.volumes("warm"))

		e.PatchSpec("warm", image(newImage))
		e.WaitUntilAvailable("warm")
		e.waitUntilDiscarded("warm", volume)
		e.settle("warm", 0)
		e.warmUp("warm")
	})
	e.run("the proven spec falls back, and so does a canary", func(e *env) {
		const onSpot = "podTemplateSpec: {spec: {nodeSelector: {spot: none}, containers: [{name: runner, image: '" + oldImage + "'}]}}"
		e.addProvenPool("spot", canaryAtZero, onSpot, "fallback: {after: 1s, nodeSelector: {}}")
		e.PatchSpec("spot", image(absentImage))
		// The image is pulled only on a node, which only the fallback has.
		e.waitForFailedCanary("spot", v1alpha1.ReasonImagePullFailed)
		e.servesOn("spot", oldImage)
		e.PatchSpec("spot", image(newImage))
		e.waitForRevision("spot", newImage)
	})
	e.run("a mistyped nodeSelector is not proven on the fallback", func(e *env) {
		e.addProvenPool("typo", canaryAtZero, "fallback: {after: 1s, nodeSelector: {}}")
		e.settle("typo", 0)
		e.PatchSpec("typo", "podTemplateSpec: {spec: {nodeSelector: {sopt: none}}}")
		e.WaitForPods("typo", 1)
		began := time.Now()
		e.HoldsUntil("the pool is not Ready", func() bool {
			stored := e.Pool("typo")
			return rig.Condition(stored, v1alpha1.ConditionReady).Status == metav1.ConditionFalse || stored.Status.ObservedGeneration == 1
		}, rig.Observed("fallback.after to be long past", func() bool { return time.Since(began) > 4*time.Second }), e.RunnerLists(3))
		same(e, "pods ever made", 2, len(e.everMade("typo")))
	})
}

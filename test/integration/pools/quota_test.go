package pools

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestARolloutProceedsWhenTheQuotaIsExactlyFull(t *testing.T) {
	e := start(t)
	e.addPool("ci", image(oldImage), "{ephemeral: true, minRunners: 2}")
	e.settle("ci", 2)
	e.Apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: pods}, spec: {hard: {pods: 2}}}")
	e.WaitFor("the quota to be full", func() bool {
		var quota corev1.ResourceQuota
		return e.Get("pods", &quota) && quota.Status.Used.Pods().Value() == 2
	})
	e.PatchSpec("ci", image(newImage))
	same(e, "pods with the new image", 2, len(withImage(e.settle("ci", 2), newImage)))
}

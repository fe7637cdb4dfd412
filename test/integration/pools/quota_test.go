package pools

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestARolloutProceedsWhenTheQuotaIsExactlyFull(t *testing.T) {
	e := start(t)
	e.addPool("ci", image(oldImage), "{ephemeral: true, minRunners: 2}")
	e.settle("ci", 2)
	e.SetQuota("pods", corev1.ResourcePods, "2")
	e.PatchSpec("ci", image(newImage))
	same(e, "pods with the new image", 2, len(withImage(e.settle("ci", 2), newImage)))
}

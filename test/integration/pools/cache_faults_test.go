package pools

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// waitForColdCache waits until a pool that is ready says why its pods start cold.
func (e *env) waitForColdCache(pool string, phrases ...string) {
	e.T.Helper()
	e.assertSays(e.WaitForCondition(pool, v1alpha1.ConditionDegraded, v1alpha1.ReasonCacheUnavailable).Message, phrases...)
	e.WaitForEvent(pool, v1alpha1.ReasonCacheUnavailable)
	e.WaitUntilAvailable(pool)
}

func TestAJobWhoseVolumeIsOnALostNodeStartsOnANewOne(t *testing.T) {
	e := start(t)
	e.addPool("ci", scaleSet, fromZero, cached, "maxRunners: 1")
	warm := e.warmUp("ci")
	e.annotateClaim(warm, fakenode.AnnotationVolumeFault, fakenode.VolumePinned)
	if next := e.serveOnVolume("ci"); next == "" || next == warm {
		t.Errorf("the job ran on %q, and %s is pinned", next, warm)
	}
	e.waitForColdCache("ci", "tied its pod to a node or zone", "WaitForFirstConsumer")
	same(e, "discards", 1, e.metric("ci", "cache_discards_total", "cause", "Pinned"))
}

func TestANearlyFullVolumeIsReplacedBeforeItsRunnerStarts(t *testing.T) {
	t.Parallel()
	for kind, field := range kinds {
		t.Run(kind, func(t *testing.T) {
			e := start(t)
			e.addPool("ci", field, cached, "maxRunners: 1")
			full := rig.CacheClaim(e.settle("ci", 1)[0])
			e.annotateClaim(full, fakenode.AnnotationVolumeFault, fakenode.VolumeFull)
			e.PatchSpec("ci", "suspend: true")
			e.waitForCache("ci", "one free volume", func(s v1alpha1.CacheStatus) bool { return s.Free == 1 })
			e.PatchSpec("ci", "suspend: false")

			if next := rig.CacheClaim(e.settle("ci", 1)[0]); next == "" || next == full {
				t.Errorf("the runner has %q, and %s is full", next, full)
			}
			same(e, "discards", 1, e.metric("ci", "cache_discards_total", "cause", "Full"))
			same(e, "failed starts", 0, e.metric("ci", "failed_starts_total"))
			e.assertNoWarning("ci")
		})
	}
}

func TestJobsRunWithAnEmptyCacheWhileAQuotaRefusesClaims(t *testing.T) {
	e := start(t)
	setQuota := func(claims string) {
		e.SetQuota("storage", corev1.ResourcePersistentVolumeClaims, claims)
	}
	setQuota("0")
	e.addPool("ci", scaleSet, fromZero, cached)
	same(e, "the job's volume", "", e.serveOnVolume("ci"))
	e.waitForColdCache("ci", "exceeded quota", "empty cache", "Raise the ResourceQuota")

	setQuota("1")
	e.WaitFor("a job to get a volume", func() bool { return e.serveOnVolume("ci") != "" })
	e.WaitForPool("ci", "no degradation", func(p *v1alpha1.GithubActionRunner) bool {
		return rig.Condition(p, v1alpha1.ConditionDegraded).Reason == ""
	})
}

func TestAnInstallWithNoPermissionOnClaimsServesEveryPoolAndSaysSo(t *testing.T) {
	permissions, err := rig.ShippedPermissions()
	if err != nil {
		t.Fatal(err)
	}
	e := prepare(t, rigtest.Options{Options: rig.Options{Permissions: new(permissions.Without(claimsResource))}})
	e.StartOperator()
	e.addPool("plain", "ephemeral: true")
	e.addPool("ci", "ephemeral: true", cached)
	e.serve("plain")
	same(e, "the job's volume", "", e.serveOnVolume("ci"))
	e.waitForColdCache("ci", "list the cache volumes", "Apply this release's RBAC")
	e.assertNoWarning("plain")
	e.DeletePool("plain")
	e.DeletePool("ci")
	e.AssertNothingLeft()
}

func TestAPolicyThatChoosesTheGroupAsOpenShiftDoesCostsNoPod(t *testing.T) {
	e := start(t)
	e.enforceSaying("pods", "!object.spec.?securityContext.?fsGroup.hasValue()", "house rules: .spec.securityContext.fsGroup: 123 is not an allowed group",
		&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: "probe"},
			Spec: corev1.PodSpec{
				SecurityContext: &corev1.PodSecurityContext{FSGroup: new(int64(1))}, Containers: []corev1.Container{{Name: "probe", Image: "probe"}},
			},
		})
	e.addPool("ci", "ephemeral: true", cached)
	pod := e.settle("ci", 1)[0]
	same(e, "the volumes", []string{rig.CacheClaim(pod)}, e.volumes("ci"))
	same(e, "the policy for ownership", corev1.FSGroupChangeOnRootMismatch, *pod.Spec.SecurityContext.FSGroupChangePolicy)
	e.assertNoWarning("ci")
}

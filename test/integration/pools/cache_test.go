package pools

import (
	"maps"
	"net/http"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

const (
	claimsResource = "persistentvolumeclaims"
	fromZero       = "minRunners: 0"
	cached         = "cache: {volume: {resources: {requests: {storage: 1Gi}}}, paths: [/home/runner/.cache]}"
)

// volumes returns the names of a pool's claims that are not being deleted, sorted.
func (e *env) volumes(pool string) (names []string) {
	e.T.Helper()
	claims, err := e.Claims(e.T.Context(), pool)
	e.Must(err)
	for _, claim := range claims {
		if claim.DeletionTimestamp == nil {
			names = append(names, claim.Name)
		}
	}
	return names
}

func (e *env) waitUntilDiscarded(pool, volume string) {
	e.T.Helper()
	e.WaitFor("volume "+volume+" to be deleted", func() bool { return !slices.Contains(e.volumes(pool), volume) })
}

// serveOnVolume runs a job to its end, and returns the claim that its pod had, or "" for none.
func (e *env) serveOnVolume(pool string) string {
	e.T.Helper()
	job := e.hold(1, pool)[0]
	claim := rig.CacheClaim(e.podOfJob(job))
	e.finish(job)
	return claim
}

// warmUp leaves a pool that scales to zero with one free volume, and returns its name.
func (e *env) warmUp(pool string) string {
	e.T.Helper()
	volume := e.serveOnVolume(pool)
	// The status may still show the volume as it was before the job.
	e.WaitForPods(pool, 0)
	e.waitForCache(pool, "one free volume", func(s v1alpha1.CacheStatus) bool { return s.Free == 1 && s.InUse == 0 })
	return volume
}

func (e *env) waitForCache(pool, what string, done func(v1alpha1.CacheStatus) bool) {
	e.T.Helper()
	e.WaitForPool(pool, what, func(p *v1alpha1.GithubActionRunner) bool { return p.Status.Cache != nil && done(*p.Status.Cache) })
}

func (e *env) annotateClaim(name, key, value string) {
	e.T.Helper()
	e.Must(e.AnnotateClaim(e.T.Context(), name, key, value))
}

func TestThirtyJobsInSequenceUseOneOrTwoVolumes(t *testing.T) {
	e := start(t)
	e.addPool("ci", scaleSet, fromZero, cached, "docker: {}")
	used := map[string]bool{}
	for range 30 {
		used[e.serveOnVolume("ci")] = true
	}
	if len(used) > 2 || used[""] {
		t.Errorf("the jobs ran on %q", slices.Collect(maps.Keys(used)))
	}
	e.waitForCache("ci", "30 starts", func(s v1alpha1.CacheStatus) bool { return s.WarmStarts+s.ColdStarts >= 30 && s.InUse == 0 })
	if status := e.Pool("ci").Status.Cache; status.ColdStarts > 2 || status.Free > 2 {
		t.Errorf("the status is %+v", status)
	}
	same(e, "the metric of warm starts", float64(e.Pool("ci").Status.Cache.WarmStarts), e.metric("ci", "cache_starts_total", "volume", "warm"))
	same(e, "the metric of free volumes", float64(len(e.volumes("ci"))), e.metric("ci", "cache_volumes", "state", "free"))
	e.assertNoWarning("ci")
}

func TestJobsAtOnceGetAVolumeEachAndTheLastUsedGoesFirst(t *testing.T) {
	e := start(t)
	e.addPool("ci", scaleSet, fromZero, cached, "docker: {}", "maxRunners: 3")
	jobs := e.hold(3, "ci")
	var held []string
	for _, job := range jobs {
		held = append(held, rig.CacheClaim(e.podOfJob(job)))
	}
	same(e, "the volumes", e.volumes("ci"), slices.Sorted(slices.Values(held)))

	var claim corev1.PersistentVolumeClaim
	e.Get(held[0], &claim)
	same(e, "the access modes", []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}, claim.Spec.AccessModes)
	same(e, "the label for Velero", "true", claim.Labels[v1alpha1.LabelNoBackup])
	same(e, "whether the pool owns the claim", true, metav1.IsControlledBy(&claim, e.Pool("ci")))

	for finished, i := range []int{2, 0, 1} {
		e.finish(jobs[i])
		e.waitForCache("ci", "the volume to be free", func(s v1alpha1.CacheStatus) bool { return s.Free == finished+1 })
	}
	same(e, "the next job's volume", held[1], e.serveOnVolume("ci"))

	e.PatchSpec("ci", "maxRunners: 1")
	e.WaitFor("the surplus to go", func() bool { return len(e.volumes("ci")) == 1 })
	e.DeletePool("ci")
	e.AssertNothingLeft()
}

func TestAWarmJobCostsOneWriteMoreThanAnUncachedOne(t *testing.T) {
	e := start(t)
	writesOfAJob := func(pool string) map[string]int {
		e.Proxy.Reset()
		job := e.hold(1, pool)[0]
		e.waitForMark(job)
		e.waitForBusy(pool, 1)
		e.finish(job)
		e.settle(pool, 0)
		counts := map[string]int{}
		for _, write := range e.Proxy.Writes() {
			// The machine's speed decides how many changes share a write of the status or the history, and whether a
			// finished pod loses its busy label before it is deleted. The benchmark counts those too.
			if write.Resource != statusWrites.Resource && write.Resource != "configmaps" && write.Verb+" "+write.Resource != "patch pods" {
				counts[write.Verb+" "+write.Resource]++
			}
		}
		return counts
	}
	e.addPool("plain", scaleSet, fromZero)
	writesOfAJob("plain")
	want := writesOfAJob("plain")
	same(e, "requests about claims", nil, e.Proxy.Requests(rig.Match{Resource: claimsResource}))

	e.addPool("ci", scaleSet, fromZero, cached)
	// A pod stops counting before it is gone, and only then is its volume free.
	waitUntilFree := func() {
		e.waitForCache("ci", "a free volume", func(s v1alpha1.CacheStatus) bool { return s.InUse == 0 && s.Free > 0 })
	}
	// The first reuse may come before the pool has seen its new claim bound, and then takes a second try.
	for range 2 {
		writesOfAJob("ci")
		waitUntilFree()
	}
	want["patch "+claimsResource]++
	same(e, "the writes", want, writesOfAJob("ci"))

	waitUntilFree()
	stored := e.Pool("ci")
	same(e, "the status", &v1alpha1.CacheStatus{Free: 1, WarmStarts: 2, ColdStarts: 1}, stored.Status.Cache)
	same(e, "hinted releases", 1, len(stored.Status.Hints.Known().CacheReleases))
}

func TestLeasesAreRebuiltAfterARestart(t *testing.T) {
	e := start(t)
	e.addPool("ci", scaleSet, fromZero, cached)
	jobs := e.hold(4, "ci")
	volumeOf := func(job int64) string { return rig.CacheClaim(e.podOfJob(job)) }
	free, busy, endsMeanwhile, forced := volumeOf(jobs[0]), volumeOf(jobs[1]), volumeOf(jobs[2]), volumeOf(jobs[3])
	e.finish(jobs[0])
	e.waitForCache("ci", "one free volume", func(s v1alpha1.CacheStatus) bool { return s.Free == 1 })

	e.Must(e.Operator.Stop())
	e.finish(jobs[2])
	e.ExpectKilled(jobs[3])
	e.Delete(e.podOfJob(jobs[3]), client.GracePeriodSeconds(0))
	e.Must(e.Operator.Start(t.Context()))

	e.waitUntilDiscarded("ci", forced)
	e.waitForCache("ci", "two free volumes", func(s v1alpha1.CacheStatus) bool { return s.Free == 2 })
	next := e.hold(2, "ci")
	same(e, "the volumes of the next jobs", slices.Sorted(slices.Values([]string{free, endsMeanwhile})),
		slices.Sorted(slices.Values([]string{volumeOf(next[0]), volumeOf(next[1])})))
	same(e, "the busy runner's volume", busy, volumeOf(jobs[1]))
	e.finish(append(next, jobs[1])...)
}

func TestAVolumeFromAKilledPodIsDiscarded(t *testing.T) {
	t.Parallel()
	for name, kill := range map[string]func(*env, *corev1.Pod){
		"out of memory":    func(e *env, pod *corev1.Pod) { e.Must(e.Node.OOMKill(e.T.Context(), pod)) },
		"evicted":          func(e *env, pod *corev1.Pod) { e.Must(e.Node.EvictForDisk(e.T.Context(), pod)) },
		"deleted by force": func(e *env, pod *corev1.Pod) { e.Delete(pod, client.GracePeriodSeconds(0)) },
		"on a lost node":   func(e *env, pod *corev1.Pod) { e.Must(e.Node.LoseNode(e.T.Context(), pod)) },
	} {
		t.Run(name, func(t *testing.T) {
			e := start(t)
			e.addPool("ci", "{ephemeral: true, maxRunners: 1, drainTimeout: 2s}", cached)
			job := e.hold(1, "ci")[0]
			pod := e.waitForMark(job)
			e.ExpectKilled(job)
			kill(e, pod)
			e.waitUntilDiscarded("ci", rig.CacheClaim(pod))
			if next := e.serveOnVolume("ci"); next == "" || next == rig.CacheClaim(pod) {
				t.Errorf("the next job ran on %q", next)
			}
			same(e, "discards", 1, e.metric("ci", "cache_discards_total", "cause", "Killed"))
		})
	}
}

func TestNoOtherPodGetsTheVolumeOfACreateWithNoAnswer(t *testing.T) {
	e := start(t)
	e.addPool("ci", scaleSet, fromZero, cached)
	warm := e.warmUp("ci")
	e.Proxy.Inject(rig.Fault{Match: rig.Match{Verb: "create", Resource: "pods"}, Times: 1, Refuse: http.StatusGatewayTimeout})
	jobs := append(e.hold(1, "ci"), e.hold(1, "ci")...)
	held := []string{rig.CacheClaim(e.podOfJob(jobs[0])), rig.CacheClaim(e.podOfJob(jobs[1]))}
	// The first try may have made a pod that used the volume, so the second gets none.
	if held[0] != "" || held[1] == "" || held[1] == warm {
		t.Errorf("the pods hold %q, and %s was warm", held, warm)
	}
	e.finish(jobs...)
}

func TestAClearThatRacesALeaseWins(t *testing.T) {
	e := start(t)
	e.addPool("ci", scaleSet, fromZero, cached)
	warm := e.warmUp("ci")
	race := e.Proxy.Inject(rig.Fault{Match: rig.Match{Verb: "patch", Resource: claimsResource}, Times: 1, Before: func(rig.Request) {
		if err := e.AnnotateClaim(t.Context(), warm, v1alpha1.AnnotationCacheCleared, "true"); err != nil {
			t.Error(err)
		}
	}})
	if next := e.serveOnVolume("ci"); next == "" || next == warm {
		t.Errorf("the job ran on %q, and %s was cleared", next, warm)
	}
	same(e, "races", 1, race.Hits())
	same(e, "the answer to the lease", http.StatusConflict, e.Proxy.Requests(rig.Match{Verb: "patch", Resource: claimsResource})[0].Status)
	e.waitUntilDiscarded("ci", warm)
	e.assertNoWarning("ci")
}

func TestChangingTheCacheRollsThePoolAndRemovingItLeavesNoVolume(t *testing.T) {
	e := start(t)
	e.addPool("ci", "{ephemeral: true, minRunners: 2, maxRunners: 3}", "scaling: {idleRunners: 0}", cached)
	pods := e.settle("ci", 2)
	e.PatchSpec("ci", "cache: {maxAge: 100h}")
	e.keeps("ci", pods)

	job := e.hold(1, "ci")[0]
	busy := rig.CacheClaim(e.waitForMark(job))
	old := e.volumes("ci")
	e.PatchSpec("ci", "cache: {volume: {resources: {requests: {storage: 2Gi}}}}")
	for _, volume := range old {
		if volume != busy {
			e.waitUntilDiscarded("ci", volume)
		}
	}
	same(e, "whether the busy runner's volume stays", true, slices.Contains(e.volumes("ci"), busy))
	e.finish(job)
	e.waitUntilDiscarded("ci", busy)
	e.settle("ci", 2)

	e.Must(e.Operator.Stop())
	e.PatchSpec("ci", "cache: null")
	e.Must(e.Operator.Start(t.Context()))
	e.WaitFor("the volumes to go", func() bool { return len(e.volumes("ci")) == 0 })
	e.settle("ci", 2)
}

func TestAClaimThatThePoolDoesNotOwnIsNeitherLeasedNorDeleted(t *testing.T) {
	e := start(t)
	e.Apply("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: ci-cache-mine, labels: {" + v1alpha1.LabelPool + ": ci, " +
		v1alpha1.LabelCache + ": v1-0}}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}")
	e.addPool("ci", scaleSet, fromZero, cached)
	own := e.warmUp("ci")
	same(e, "the claims", slices.Sorted(slices.Values([]string{own, "ci-cache-mine"})), e.volumes("ci"))
	e.DeletePool("ci")
	e.AssertNothingLeft("ci-cache-mine")
	same(e, "the claims after the pool", []string{"ci-cache-mine"}, e.volumes("ci"))
}

func TestACanaryLeavesTheVolumesToTheProvenSpec(t *testing.T) {
	e := start(t)
	e.addPool("ci", scaleSet, fromZero, cached, image(oldImage), "rolloutStrategy: Canary", "scaling: {scaleSet: {}, scaleDownDelay: 0s}")
	e.WaitUntilAvailable("ci")
	warm := e.warmUp("ci")

	e.Node.SetUnpullable(absentImage)
	e.PatchSpec("ci", image(absentImage), "cache: {paths: [/other]}")
	same(e, "the canary's volume", "", rig.CacheClaim(e.WaitForPods("ci", 1)[0]))
	same(e, "the volume of a job meanwhile", warm, e.serveOnVolume("ci"))

	e.PatchSpec("ci", image(newImage))
	e.waitUntilDiscarded("ci", warm)
	e.settle("ci", 0)
	if next := e.serveOnVolume("ci"); next == "" {
		t.Error("a job of the new spec has no volume")
	}
}

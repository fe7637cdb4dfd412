package cli

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/cache"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

const withCache = "cache: {volume: {storageClassName: fast, resources: {requests: {storage: 5Gi}}}}"

func TestCacheListsVolumesAndClearsThemWithoutDisturbingAJob(t *testing.T) {
	s := admin(rigtest.Start(t))
	s.Apply(pool("ci", withToken+"ephemeral: true, minRunners: 0, scaling: {scaleSet: {}, scaleDownDelay: 0s}, "+withCache) + pool("plain", withToken))
	rigtest.AssertMentions(t, s.succeed("cache", "plain").stderr, "has no cache")
	jobs := s.HoldJobs(3, "ci")
	s.WaitForJobs(fakegithub.InProgress, jobs...)
	s.GitHub.ReleaseJob(jobs[1])
	s.GitHub.ReleaseJob(jobs[2])
	awaitFree := func(n int) {
		s.WaitForPool("ci", "its free volumes", func(p *v1alpha1.GithubActionRunner) bool { return p.Status.Cache != nil && p.Status.Cache.Free == n })
	}
	awaitFree(2)
	s.PatchSpec("ci", "minRunners: 2")
	s.WaitForReady("ci", 2)
	awaitFree(1)

	list := func() []cache.Volume { return decode[cache.Report](t, s.succeed("cache", "-o", "json")).Volumes }
	before, busy := list(), &corev1.Pod{}
	s.Get(s.GitHub.Job(jobs[0]).RunnerName, busy)
	held := slices.IndexFunc(before, func(v cache.Volume) bool { return v.Holder == busy.Name })
	if len(before) != 3 || held < 0 || before[held].Name != rig.CacheClaim(busy) || before[held].State != cache.InUse ||
		before[2].State != cache.Free || before[2].LastUsed.IsZero() {
		t.Fatalf("the volumes are %+v", before)
	}
	rigtest.AssertMentions(t, strings.Join(strings.Fields(s.succeed("cache", "ci").stdout), " "),
		"POOL VOLUME STATE SIZE AGE LAST USED HOLDER", rig.CacheClaim(busy)+" in-use 5Gi", "now "+busy.Name, "s ago -")

	for _, wrong := range []struct {
		args []string
		code int
		says string
	}{
		{[]string{"--clear"}, 2, "needs the name of a pool"},
		{[]string{"ci", "--clear", "--volume", before[2].Name, "--volume", "typo"}, 1, `no cache volume "typo"`},
	} {
		if got := s.run(append([]string{"cache"}, wrong.args...)...); got.code != wrong.code || !strings.Contains(got.stderr, wrong.says) {
			t.Errorf("%v gave %+v", wrong.args, got)
		}
	}
	if got := s.as(mayRead("githubactionrunners", "pods", "persistentvolumeclaims")).run("cache", "ci", "--clear"); got.code != 1 || !strings.Contains(got.stderr, "cannot patch") {
		t.Errorf("a reader's clear gave %+v", got)
	}
	if after := list(); !slices.Equal(after, before) {
		t.Fatalf("commands that failed changed the volumes to %+v", after)
	}

	rigtest.AssertMentions(t, s.succeed("cache", "ci", "--clear").stderr, "Cleared 3 volumes")
	oldOnes := func() []cache.Volume {
		return slices.DeleteFunc(list(), func(v cache.Volume) bool {
			return !slices.ContainsFunc(before, func(old cache.Volume) bool { return old.Name == v.Name })
		})
	}
	s.WaitFor("the free volume and the idle runner's to go", func() bool { return len(oldOnes()) == 1 })
	if left := oldOnes()[0]; left.State != cache.Cleared || left.Holder != busy.Name {
		t.Errorf("the volume that is left is %+v", left)
	}
	s.GitHub.ReleaseJob(jobs[0])
	s.WaitForSuccess(jobs...)
	s.WaitFor("the last volume to go", func() bool { return len(oldOnes()) == 0 })
}

func TestDoctorWarnsOfACacheThatStrangersCanWriteOrThatGetsNoVolumes(t *testing.T) {
	s := admin(rigtest.New(t))
	s.Apply("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: keeps}, provisioner: acme.example/disk, reclaimPolicy: Retain}")
	s.GitHub.AddRepo("acme/site")
	s.GitHub.SetPublic("acme/site", true)
	s.GitHub.SetGroup(fakegithub.Org("acme"), fakegithub.GroupSpec{Name: "open", AllowsPublic: true})
	s.Apply(pool("private", withToken+withCache) + pool("open", withToken+"runnerGroup: open, "+strings.Replace(withCache, "fast", "keeps", 1)) +
		pool("uncached", withToken+"runnerGroup: open") + pool("site", withToken+"repository: site, "+withCache))

	s.doctor("private").has("cache", verdict.Warning, `no StorageClass "fast"`).has("cache", verdict.OK, "dry run").count("cache", 2)
	s.doctor("open").has("cache", verdict.Warning, `Runner group "open" allows public repositories`).has("cache", verdict.Warning, "retains volumes")
	s.doctor("site").has("cache", verdict.Warning, "acme/site is public")
	s.doctor("uncached").count("cache", 0)

	s.SetQuota("storage", corev1.ResourceRequestsStorage, "1Gi")
	s.doctor("private").has("cache", verdict.Warning, "Raise the ResourceQuota")
}

package pools

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

const (
	canary       = "rolloutStrategy: Canary"
	canaryAtZero = "{rolloutStrategy: Canary, minRunners: 0, ephemeral: true, scaling: {scaleSet: {}, scaleDownDelay: 0s}}"
)

// runnerWith returns a template whose runner has the old image and these fields.
func runnerWith(fields string) string {
	return fmt.Sprintf("podTemplateSpec: {spec: {containers: [{name: runner, image: %q, %s}]}}", oldImage, fields)
}

// addProvenPool returns once the pool's first spec is proven and stored.
func (e *env) addProvenPool(name string, fields ...string) {
	e.T.Helper()
	e.addPool(name, append([]string{canary, image(oldImage)}, fields...)...)
	e.WaitUntilAvailable(name)
	e.waitForRevision(name, oldImage)
}

// waitForFailedCanary waits until a pool says that its current spec fails for this cause, and that no job waits for it.
func (e *env) waitForFailedCanary(pool string, cause v1alpha1.Reason, phrases ...string) {
	e.T.Helper()
	e.WaitForPool(pool, fmt.Sprintf("its canary to fail with %s, saying %q", cause, phrases), func(p *v1alpha1.GithubActionRunner) bool {
		ready := rig.Condition(p, v1alpha1.ConditionReady)
		return ready.ObservedGeneration == p.Generation && ready.Status == metav1.ConditionFalse &&
			ready.Reason == string(v1alpha1.ReasonCanaryFailed) && containsAll(ready.Message, append(phrases, string(cause))) &&
			rig.Condition(p, v1alpha1.ConditionScalingLimited).Status == metav1.ConditionFalse
	})
}

func (e *env) recordOf(pool, runner string) fakenode.Record {
	e.T.Helper()
	made := e.everMade(pool)
	i := slices.IndexFunc(made, func(r fakenode.Record) bool { return r.Name == runner })
	if i < 0 {
		e.T.Fatalf("pool %s never had the pod %q", pool, runner)
	}
	return made[i]
}

// servesOn asserts that a pool runs a job, and with this image.
func (e *env) servesOn(pool, image string) {
	e.T.Helper()
	same(e, "the job's image", image, e.recordOf(pool, e.serve(pool)).Image)
}

func (e *env) restartOperator() {
	e.T.Helper()
	e.Must(e.Operator.Stop())
	e.Must(e.Operator.Start(e.T.Context()))
}

// The simulation shows that these jobs wait no longer than they would with no change.
func TestJobsKeepRunningThroughAMissingTagACrashAndARestart(t *testing.T) {
	const load = 2
	e := start(t)
	e.Node.SetUnpullable(absentImage)
	e.addProvenPool("ci", canaryAtZero, fmt.Sprint("maxRunners: ", load+1))
	e.settle("ci", 0)
	var running []int64
	// Each call ends the jobs that run, and needs every place but one for the next.
	nextJobs := func(image string) {
		t.Helper()
		e.finish(running...)
		running = e.hold(load, "ci")
		for _, job := range running {
			same(e, "the job's image", image, rig.RunnerContainer(&e.podOfJob(job).Spec).Image)
		}
	}
	nextJobs(oldImage)

	e.PatchSpec("ci", image(absentImage))
	e.waitForFailedCanary("ci", v1alpha1.ReasonImagePullFailed, absentImage, "generation 1")
	e.assertSays(e.WaitForEvent("ci", v1alpha1.ReasonCanaryFailed).Message, absentImage)
	same(e, "the metric", 1.0, e.metric("ci", "canary_failed", "reason", string(v1alpha1.ReasonImagePullFailed)))
	nextJobs(oldImage)
	e.restartOperator()
	nextJobs(oldImage)

	e.PatchSpec("ci", runnerWith("command: [/opt/absent/run.sh]"))
	e.waitForFailedCanary("ci", v1alpha1.ReasonStartsFailing, "code 127")
	nextJobs(oldImage)
	e.WaitFor("the canary to be tried again", func() bool {
		return len(slices.DeleteFunc(e.everMade("ci"), func(r fakenode.Record) bool { return !slices.Contains(r.Command, "/opt/absent/run.sh") })) > 1
	})

	e.PatchSpec("ci", image(newImage))
	e.WaitUntilAvailable("ci")
	nextJobs(newImage)
	e.finish(running...)
	e.waitForRevision("ci", newImage)
	same(e, "the metric", 0.0, e.metric("ci", "canary_failed"))
	for _, event := range e.Events("ci") {
		same(e, "an event's reason", string(v1alpha1.ReasonCanaryFailed), event.Reason)
	}
	e.DeletePool("ci")
	e.AssertNothingLeft()
}

func TestCanary(t *testing.T) {
	e := start(t)
	e.Node.SetUnpullable(absentImage)
	e.run("a first spec that cannot start keeps a pool at zero from being Ready", func(e *env) {
		e.addPool("first", canaryAtZero, image(absentImage))
		e.waitForFault("first", v1alpha1.ReasonImagePullFailed, absentImage)
		same(e, "revisions", nil, e.revisions("first"))
		e.PatchSpec("first", image(oldImage))
		e.waitForRevision("first", oldImage)
		e.settle("first", 0)
	})
	e.run("turning it on and off replaces no runner", func(e *env) {
		e.addPool("switch", image(oldImage), "minRunners: 2")
		pods := e.settle("switch", 2)
		e.PatchSpec("switch", canary)
		e.waitForRevision("switch", oldImage)
		e.PatchSpec("switch", "rolloutStrategy: Rolling")
		e.WaitFor("the revision to go", func() bool { return len(e.revisions("switch")) == 0 })
		e.keeps("switch", pods)
		same(e, "pods ever made", 2, len(e.everMade("switch")))
	})
	e.run("it protects the change that turns it on", func(e *env) {
		e.addPool("late", image(oldImage), "ephemeral: true")
		e.settle("late", 1)
		e.PatchSpec("late", canary, image(absentImage))
		e.waitForFailedCanary("late", v1alpha1.ReasonImagePullFailed)
		e.servesOn("late", oldImage)
		e.servesOn("late", oldImage)
	})
	e.run("sizes follow the new spec, and going back removes only the canary", func(e *env) {
		e.addProvenPool("revert")
		e.PatchSpec("revert", image(absentImage), "minRunners: 2")
		e.waitForFailedCanary("revert", v1alpha1.ReasonImagePullFailed)
		e.WaitFor("two runners", func() bool { return len(e.online("revert")) == 2 })
		working := e.online("revert")
		e.PatchSpec("revert", image(oldImage))
		same(e, "pods", working, names(e.settle("revert", 2)))
	})
	e.run("labels and the kind of runner belong to the proven spec", func(e *env) {
		e.addProvenPool("kind", "{ephemeral: true, minRunners: 0, scaling: {queue: {}}}")
		e.PatchSpec("kind", image(absentImage), "ephemeral: false", "labels: [renamed]")
		e.waitForFailedCanary("kind", v1alpha1.ReasonImagePullFailed)
		e.servesOn("kind", oldImage)
		e.servesOn("kind", oldImage)
		e.PatchSpec("kind", image(newImage))
		e.WaitUntilAvailable("kind")
		same(e, "the job's image", newImage, e.recordOf("kind", e.serve("renamed")).Image)
	})
	e.run("a pool that is full of jobs rolls as they end", func(e *env) {
		e.addProvenPool("full", canaryAtZero, "maxRunners: 1")
		first := e.hold(1, "full")
		second := e.HoldJobs(1, "full")
		e.PatchSpec("full", image(newImage))
		e.WaitForPool("full", "the canary to wait", func(p *v1alpha1.GithubActionRunner) bool {
			return strings.Contains(rig.Condition(p, v1alpha1.ConditionReady).Message, "waits for a place")
		})
		e.finish(first...)
		e.WaitForJobs(fakegithub.InProgress, second...)
		same(e, "the canary takes the job", newImage, rig.RunnerContainer(&e.podOfJob(second[0]).Spec).Image)
		e.WaitUntilAvailable("full")
		e.finish(second...)
	})
	e.run("a pool of fixed size gets its runner back when the canary fails", func(e *env) {
		e.addProvenPool("fixed", "{ephemeral: true, minRunners: 2, maxRunners: 2}")
		e.PatchSpec("fixed", image(absentImage))
		e.waitForFailedCanary("fixed", v1alpha1.ReasonImagePullFailed)
		e.finish(e.hold(2, "fixed")...)
		e.PatchSpec("fixed", image(newImage))
		same(e, "pods with the new image", 2, len(withImage(e.settle("fixed", 2), newImage)))
	})
	e.run("a suspended pool proves its spec when it resumes", func(e *env) {
		e.addProvenPool("paused", "ephemeral: true")
		e.PatchSpec("paused", "suspend: true", image(absentImage))
		e.settle("paused", 0)
		same(e, "pods ever made", 1, len(e.everMade("paused")))
		e.PatchSpec("paused", "suspend: false")
		e.waitForFailedCanary("paused", v1alpha1.ReasonImagePullFailed)
		e.servesOn("paused", oldImage)
	})
	e.run("a new spec repairs a pool whose proven spec has lost its Secret", func(e *env) {
		e.PutSecret("settings-1", map[string]string{"A": "1"})
		e.PutSecret("settings-2", map[string]string{"A": "2"})
		e.addProvenPool("pruned", runnerWith("envFrom: [{secretRef: {name: settings-1}}]"))
		e.Delete(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: "settings-1"}})
		e.waitForFault("pruned", v1alpha1.ReasonConfigMissing)
		e.PatchSpec("pruned", runnerWith("envFrom: [{secretRef: {name: settings-2}}]"))
		e.recovers("pruned", 1)
	})

	const mountsAbsentSecret = `podTemplateSpec: {spec: {volumes: [{name: keys, secret: {secretName: absent}}], ` +
		`containers: [{name: runner, volumeMounts: [{name: keys, mountPath: /keys}]}]}}`
	for name, tt := range map[string]struct {
		change string
		cause  v1alpha1.Reason
	}{
		"invalid":  {"launch: Entrypoint", v1alpha1.ReasonInvalidSpec},
		"no-env":   {runnerWith("envFrom: [{secretRef: {name: absent}}]"), v1alpha1.ReasonConfigMissing},
		"no-mount": {mountsAbsentSecret, v1alpha1.ReasonConfigMissing},
		"no-ca":    {"caBundleRef: {name: absent, key: ca.crt}", v1alpha1.ReasonConfigMissing},
		"no-group": {"runnerGroup: absent", v1alpha1.ReasonRunnerGroupNotFound},
		"no-role":  {"kubernetesJobs: {}", v1alpha1.ReasonJobRoleMissing},
		"refused":  {"podTemplateSpec: {spec: {serviceAccountName: absent}}", v1alpha1.ReasonPodRefused},
	} {
		e.run("jobs keep running when the new spec is "+name, func(e *env) {
			e.addProvenPool(name, "ephemeral: true")
			e.PatchSpec(name, tt.change)
			e.waitForFailedCanary(name, tt.cause)
			// The second job needs a new pod.
			e.servesOn(name, oldImage)
			e.servesOn(name, oldImage)
			e.waitForFailedCanary(name, tt.cause)
		})
	}
}

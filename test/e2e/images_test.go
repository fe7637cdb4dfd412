//go:build e2e

package e2e

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

const (
	plainImage  = "localhost/e2e/plain:test"
	sourceImage = "localhost/e2e/runner-source:test"
	// arbitraryUser passes the restricted level, as a user that no image knows.
	arbitraryUser = "securityContext: {runAsNonRoot: true, runAsUser: 1000650000, seccompProfile: {type: RuntimeDefault}}, "
	noPrivileges  = "securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}"
)

// plainPool returns the spec of a pool that runs in the plain image. The node has no registry to pull a moving tag from.
func plainPool(source, podFields, runnerFields string) string {
	return fmt.Sprintf(`, runnerFrom: %q, podTemplateSpec: {spec: {%s initContainers: [{name: runner-copy, imagePullPolicy: Never}],
  containers: [{name: runner, image: %q, %s}]}}`, source, podFields, plainImage, runnerFields)
}

func TestRunnerFromMakesAPlainImageARunner(t *testing.T) {
	t.Parallel()
	const script = `echo "user $(id -u) in $PWD, token=$RUNNER_TOKEN."; touch "$HOME/settings"; grep -q CERTIFICATE "$SSL_CERT_FILE"`
	users := []struct {
		name              string
		enforced          level
		pod, runner, want string
	}{
		{"as root", baseline, "", "", "user 0"},
		{
			"as any user", restricted, arbitraryUser + "volumes: [{name: tmp, emptyDir: {}}],",
			noPrivileges + ", volumeMounts: [{name: tmp, mountPath: /tmp}]", "user 1000650000",
		},
	}
	for _, user := range users {
		for kind, spec := range map[string]string{"with JIT": byScaleSet, "with a token": longLived} {
			t.Run(user.name+" "+kind, func(t *testing.T) {
				t.Parallel()
				team := newTenant(t, sharedOperator(t).gh, user.enforced)
				team.addPool("ci", spec+plainPool(sourceImage, user.pod, user.runner))
				contains(t, "the job's output", team.runJob("ci", script).Output, user.want+" in /opt/actions-runner/_work, token=.")

				inFlight := team.holdJob("ci")
				pod := inFlight.pod()
				team.kubectl("delete", "pod", pod, "--wait=false")
				inFlight.awaitPreStop(2 * time.Second)
				inFlight.finish()
				team.awaitPodGone(pod)
				team.deletePools()
			})
		}
	}
}

func TestRunnerFromBringsDocker(t *testing.T) {
	t.Parallel()
	team := newTenant(t, sharedOperator(t).gh, privileged)
	team.addPool("ci", byScaleSet+", docker: {}"+plainPool(sourceImage, "", ""))

	done := team.runJob("ci", `tar -c -C /opt busybox | docker import - tool
echo 'from the work folder' >input
docker run --rm --volume "$PWD:/work" --volume /opt/actions-runner/externals:/__e:ro tool /busybox cat /work/input /__e/marker
echo "plugin: $(docker marker)"`)
	contains(t, "the job's output", done.Output, "from the work folder\nexternals", `"Vendor":"copied"`)
	team.deletePools()
}

func TestRunnerFromBringsTheContainerHooks(t *testing.T) {
	t.Parallel()
	team := newTenant(t, sharedOperator(t).gh, baseline)
	team.addPool("ci", singleUse+", kubernetesJobs: {}"+plainPool(sourceImage, "", ""))

	done := team.runJob("ci", `ls "$(grep -o '/opt/[^"]*' "$ACTIONS_RUNNER_CONTAINER_HOOK_TEMPLATE")"; echo "Node from $ACTIONS_RUNNER_IMAGE"`)
	contains(t, "the job's output", done.Output, "/opt/actions-runner/k8s-novolume/index.js", "Node from "+sourceImage)
	team.deletePools()
}

func TestRunnerThatCannotStartSaysWhyInTheStatus(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		spec   string
		reason v1alpha1.Reason
		want   string
	}{
		"a missing library": {plainPool(sourceImage, "", "command: [curl]"), v1alpha1.ReasonLibraryMissing, "lacks libcurl.so.4"},
		"an unwritable work folder": {
			plainPool(sourceImage, "volumes: [{name: work, emptyDir: {}}],", "volumeMounts: [{name: work, mountPath: /home/runner/_work, readOnly: true}]"),
			v1alpha1.ReasonFolderNotWritable, "cannot write to /opt/actions-runner/_work.",
		},
		"no runner to copy": {plainPool(busyboxImage, "", ""), v1alpha1.ReasonStartsFailing, "no runner in /home/runner"},
		"a fatal error with exit code 0": {
			", podTemplateSpec: {spec: {containers: [{name: runner, env: [{name: ACTIONS_RUNNER_INPUT_JITCONFIG, value: broken}]}]}}",
			v1alpha1.ReasonStartsFailing, `last printed: "An error occurred`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			team := newTenant(t, sharedOperator(t).gh, baseline)
			team.addPool("ci", singleUse+tt.spec)
			eventually(t, "the pool reports "+string(tt.reason), func() error {
				ready := meta.FindStatusCondition(team.pool("ci").Status.Conditions, v1alpha1.ConditionReady)
				return expect(ready != nil && ready.Reason == string(tt.reason), ready)
			})
			contains(t, "the message", team.awaitCondition("ci", v1alpha1.ConditionScalingLimited).Message, tt.want)
			team.deletePools()
		})
	}
}

package podspec

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

const withRunnerFrom = "runnerFrom: '" + LatestRunner + "', "

func copyOf(t *testing.T, spec string) *corev1.Container {
	t.Helper()
	first := &build(t, poolOf(t, spec)).Spec.InitContainers[0]
	if first.Name != CopyContainer {
		t.Fatalf("the first init container is %q", first.Name)
	}
	return first
}

func TestAMovingTagIsPulledForEachCopy(t *testing.T) {
	for image, want := range map[string]corev1.PullPolicy{
		LatestRunner:                             corev1.PullAlways,
		"mirror:5000/actions-runner":             corev1.PullAlways,
		"10.0.0.1:5000/actions-runner:stable":    corev1.PullAlways,
		"mirror/actions-runner:2":                corev1.PullAlways,
		"ghcr.io/actions/actions-runner:2.336.0": "",
		"mirror/actions-runner@sha256:0f":        "",
	} {
		if got := copyOf(t, "runnerFrom: '"+image+"'"); got.Image != image || got.ImagePullPolicy != want {
			t.Errorf("%s is copied from %s with the policy %q, want %q", image, got.Image, got.ImagePullPolicy, want)
		}
	}
	own := withPod("initContainers: [{name: mine, image: busybox}, {name: runner-copy, imagePullPolicy: Never}]")
	if got := copyOf(t, withRunnerFrom+own); got.Image != LatestRunner || got.ImagePullPolicy != corev1.PullNever {
		t.Errorf("the template's policy gives %s with %q", got.Image, got.ImagePullPolicy)
	}
}

func TestRunnerFromChangesTheHash(t *testing.T) {
	if Hash(poolOf(t, "runnerFrom: a")) == Hash(poolOf(t, "runnerFrom: b")) {
		t.Error("a new runnerFrom would replace no runner")
	}
}

func TestRunnerFromStartsTheCopyWhateverTheImage(t *testing.T) {
	for name, spec := range map[string]string{
		"a plain image":        withRunner("image: ubuntu"),
		"myoung34's image":     "ephemeral: true, " + withRunner("image: myoung34/github-runner"),
		"a template from GARO": withCustomRunner("envFrom: [{secretRef: {name: ci-regtoken}}], env: [{name: GH_ORG, value: acme}]"),
	} {
		t.Run(name, func(t *testing.T) {
			gar := poolOf(t, withRunnerFrom+spec)
			pod := build(t, gar)
			runner := RunnerOf(pod)
			if !slices.Contains(runner.Command, CopiedHome+"/run.sh") || len(runner.VolumeMounts) != 1 || mountAt(runner, CopiedHome) == nil {
				t.Errorf("the runner has the command %q and the mounts %v", runner.Command, runner.VolumeMounts)
			}
			url, registers := resolve(runner)[inputURL], !gar.Spec.UsesJIT()
			if FailsUnlessRegistered(pod) != registers || (url != "") != registers {
				t.Errorf("FailsUnlessRegistered is %t, and the URL to register at is %q", FailsUnlessRegistered(pod), url)
			}
		})
	}
}

func TestRunnerFromRefusesTheImagesEntrypoint(t *testing.T) {
	_, err := Build(poolOf(t, withRunnerFrom+"launch: Entrypoint, "+withCustomRunner("")), inputs, podName)
	if err == nil || !strings.Contains(err.Error(), "spec.runnerFrom") {
		t.Errorf("got %v", err)
	}
}

func TestTheCopiedRunnerKeepsTheTemplatesWorkVolume(t *testing.T) {
	pod := build(t, poolOf(t, withRunnerFrom+"ephemeral: true, docker: {}, "+withPod(`volumes: [{name: fast, emptyDir: {}}], containers: [
  {name: runner, volumeMounts: [{name: fast, mountPath: /home/runner/_work/}, {name: fast, mountPath: /home/runner/.npm, subPath: npm}]}]`)))
	for _, c := range []*corev1.Container{RunnerOf(pod), container(pod.Spec.InitContainers, dockerName)} {
		if work := mountAt(c, CopiedHome+"/_work"); work == nil || work.Name != "fast" || mountAt(c, CopiedHome+"/.npm") != nil {
			t.Errorf("container %q has the mounts %v", c.Name, c.VolumeMounts)
		}
	}
}

func TestTheHooksComeFromTheCopy(t *testing.T) {
	pod := build(t, poolOf(t, withRunnerFrom+"kubernetesJobs: {}, "+withRunner("image: ubuntu")))
	if template := pod.Annotations[v1alpha1.AnnotationHookTemplate]; !strings.Contains(template, CopiedHome+"/k8s-novolume/index.js") {
		t.Errorf("the hooks' template is %s", template)
	}
	// The hooks take Node for the job's pod from this image's /home/runner.
	if image := resolve(RunnerOf(pod))[envHookImage]; image != LatestRunner {
		t.Errorf("the hooks' image is %q", image)
	}
}

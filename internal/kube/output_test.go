package kube

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/podspec"
)

func endedWith(name, message string) []corev1.ContainerStatus {
	return []corev1.ContainerStatus{{Name: name, State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Message: message}}}}
}

func TestAMissingLibraryOrAnUnwritableFolderIsNamed(t *testing.T) {
	const library, folder = v1alpha1.ReasonLibraryMissing, v1alpha1.ReasonFolderNotWritable
	const cannotOpen = ": cannot open shared object file: No such file or directory\n"
	for _, tt := range []struct {
		output string
		reason v1alpha1.Reason
		name   string
	}{
		{"/opt/actions-runner/bin/Runner.Listener: error while loading shared libraries: libstdc++.so.6" + cannotOpen, library, "lacks libstdc++.so.6."},
		{"/bin/bash: error while loading shared libraries: libz.so.1" + cannotOpen + "No usable version of libssl was found\n", library, "lacks libz.so.1."},
		{"No usable version of libssl was found\n", library, "lacks libssl"},
		{"An error occurred: OpenSSL is required for algorithm 'RSAOpenSsl' but could not be found or loaded.\n", library, "lacks libssl"},
		{"Process terminated. Couldn't find a valid ICU package installed on the system.\n", library, "lacks libicu"},
		{"Libicu's dependencies is missing for Dotnet Core 6.0\n", library, "lacks libicu"},
		{"\tlibkrb5.so.3 => not found\nDependencies is missing for Dotnet Core 6.0\n", library, "lacks libkrb5.so.3."},
		{"bin/Runner.Listener: /lib64/libc.so.6: version `GLIBC_2.27' not found\n", library, "lacks GLIBC_2.27."},
		{"run-helper.sh: line 36: /opt/actions-runner/bin/Runner.Listener: cannot execute: required file not found\n", library, "lacks glibc"},
		{"cp: cannot create regular file '/home/runner/run-helper.sh': Read-only file system\n", folder, "write to /home/runner."},
		{"System.UnauthorizedAccessException: Access to the path '/home/runner/_diag' is denied.\n", folder, "write to /home/runner."},
		{"The folder /work/ci-x2k4q is not writable for user 1000.\n", folder, "write to /work/<pod>."},
		{"The folder /\x1b[2Jghp_secret is not writable\n", folder, "write to / [2J[redacted]."},
		{"Http response code: NotFound\n", "", ""},
	} {
		pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "runner"}}}}
		pod.Name, pod.Status.ContainerStatuses = "ci-x2k4q", endedWith("runner", tt.output)
		got := ReadPod(pod).Unfit
		if (got == nil) != (tt.reason == "") || got != nil && (got.Reason != tt.reason || !strings.Contains(got.Message, tt.name)) {
			t.Errorf("%q gives %#v, want %s with %q", tt.output, got, tt.reason, tt.name)
		}
	}
}

func TestAFailedCopyIsQuotedAndPointsAtRunnerFrom(t *testing.T) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "runner"}}}}
	pod.Status.InitContainerStatuses = endedWith(podspec.CopyContainer, "cp: No space left on device\n")
	if got := ReadPod(pod).Problem; got == nil || got.Quote != "cp: No space left on device" || !strings.Contains(got.Fix, "spec.runnerFrom") {
		t.Errorf("got %#v", got)
	}
}

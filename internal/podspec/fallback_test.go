package podspec

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

const (
	spotNodes    = "nodeSelector: {type: spot, disk: ssd}"
	spotTaint    = "tolerations: [{key: spot, operator: Exists}]"
	zoneAffinity = "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {}}]}}"
)

func TestAFallbackReplacesOnlyTheFieldsThatItGives(t *testing.T) {
	for _, tt := range []struct{ fallback, want string }{
		{"nodeSelector: {type: steady}", "nodeSelector: {type: steady}, " + spotTaint + ", " + zoneAffinity},
		{"nodeSelector: {}, tolerations: []", "nodeSelector: {}, tolerations: [], " + zoneAffinity},
		{"affinity: {}, nodeSelector: null", spotNodes + ", " + spotTaint + ", affinity: {}"},
	} {
		gar := poolOf(t, "fallback: {"+tt.fallback+"}, "+withPod(spotNodes+", "+spotTaint+", "+zoneAffinity))
		in := inputs
		in.Fallback = gar.Spec.Fallback
		pod := must(Build(gar, in, podName))
		if diff := cmp.Diff(build(t, poolOf(t, withPod(tt.want))).Spec, pod.Spec); diff != "" {
			t.Errorf("with %s (-want +got):\n%s", tt.fallback, diff)
		}
		if got := pod.Labels[v1alpha1.LabelFallback]; got == "" || got != FallbackHash(in.Fallback) {
			t.Errorf("with %s, the pod's label is %q", tt.fallback, got)
		}
		if got, want := pod.Annotations[v1alpha1.AnnotationTemplateHash], Hash(gar); got != want {
			t.Errorf("with %s, the pod's hash is %s, and its pool's is %s", tt.fallback, got, want)
		}
	}
}

func TestAFallbackChangesNoPodOfTheFirstChoice(t *testing.T) {
	template := "podTemplateSpec: {metadata: {labels: {" + v1alpha1.LabelFallback + ": copied}}, spec: {" + spotNodes + "}}"
	with := build(t, poolOf(t, "fallback: {nodeSelector: {}}, "+template))
	if diff := cmp.Diff(build(t, poolOf(t, template)), with); diff != "" {
		t.Errorf("(-without +with a fallback):\n%s", diff)
	}
	if label, has := with.Labels[v1alpha1.LabelFallback]; has {
		t.Errorf("the pod is labeled %q", label)
	}
}

func TestTheFallbackHashFollowsThePlacementAlone(t *testing.T) {
	hash := func(fields string) string { return FallbackHash(poolOf(t, "fallback: {"+fields+"}").Spec.Fallback) }
	// A new value here replaces every fallback runner at the next upgrade.
	if got, want := hash("after: 9m, "+spotNodes), "v1-b7e70d8ce5833de5"; got != want || got != hash(spotNodes) {
		t.Errorf("the hash is %s, and %s without after, want %s", got, hash(spotNodes), want)
	}
	seen := map[string]string{}
	for _, fields := range []string{spotNodes, spotTaint, zoneAffinity, "nodeSelector: {}", "tolerations: []", "affinity: {}", spotNodes + ", tolerations: []"} {
		if other, taken := seen[hash(fields)]; taken {
			t.Errorf("%s and %s have the same hash", fields, other)
		}
		seen[hash(fields)] = fields
	}
}

func TestAJobPodFollowsItsRunnerToTheFallback(t *testing.T) {
	gar := poolOf(t, "kubernetesJobs: {}, fallback: {nodeSelector: {type: steady}, tolerations: []}, "+withPod(spotNodes+", "+spotTaint))
	in := inputs
	in.Fallback = gar.Spec.Fallback
	job := JobPod(Rename(must(Build(gar, in, podName)), "another"))
	if job.Spec.NodeSelector["type"] != "steady" || len(job.Spec.Tolerations) > 0 {
		t.Errorf("the job pod has the nodeSelector %v and the tolerations %v", job.Spec.NodeSelector, job.Spec.Tolerations)
	}
}

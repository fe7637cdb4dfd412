package podspec

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// HookLabel is how the container hooks mark what they create. Its value is the name of the runner's pod.
const HookLabel = "runner-pod"

// JobPod returns a pod that admission judges as it would those that the hooks make for a runner from Build. It is nil
// unless the hooks have our template.
func JobPod(runner *corev1.Pod) *corev1.Pod {
	var template struct {
		corev1.PodTemplateSpec
		Script scriptSettings `json:"script"`
	}
	if json.Unmarshal([]byte(runner.Annotations[v1alpha1.AnnotationHookTemplate]), &template) != nil || container(template.Spec.Containers, jobContainer) == nil {
		return nil
	}
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	// Admission quotes the name, so it is not the runner's, which would change the status with each operator.
	pod.Namespace, pod.Name = runner.Namespace, runner.Labels[v1alpha1.LabelPool]+"-workflow"
	metav1.SetMetaDataLabel(&pod.ObjectMeta, HookLabel, runner.Name)
	spec, image := &pod.Spec, RunnerOf(runner).Image

	job := container(spec.Containers, jobContainer)
	job.Name, job.Image = strings.TrimPrefix(jobContainer, "$"), image
	spec.Containers = slices.DeleteFunc(spec.Containers, func(c corev1.Container) bool { return strings.HasPrefix(c.Name, "$") })
	spec.RestartPolicy = cmp.Or(spec.RestartPolicy, corev1.RestartPolicyNever)
	volumes := &builder{spec: spec}
	for _, name := range []string{workVolume, "externals", "github"} {
		volumes.addVolume(emptyDir(name))
	}
	if template.Script.CopiesWork {
		user := new(int64(hooksUser))
		spec.SecurityContext = cmp.Or(spec.SecurityContext, &corev1.PodSecurityContext{FSGroup: user})
		if spec.InitContainers == nil {
			spec.InitContainers = []corev1.Container{{Name: "fs-init", Image: image, SecurityContext: &corev1.SecurityContext{RunAsUser: user, RunAsGroup: user}}}
		}
	}
	return pod
}

// keepSpreadToRunners leaves job pods out of the rules by which a template spreads its runners. They have the pool's
// label too, and a rule of one runner for each node would keep them off every node that has a runner.
func (b *builder) keepSpreadToRunners() {
	var selectors []*metav1.LabelSelector
	for _, constraint := range b.spec.TopologySpreadConstraints {
		selectors = append(selectors, constraint.LabelSelector)
	}
	if affinity := b.spec.Affinity; affinity != nil && affinity.PodAntiAffinity != nil {
		for _, term := range affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			selectors = append(selectors, term.LabelSelector)
		}
		for _, term := range affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
			selectors = append(selectors, term.PodAffinityTerm.LabelSelector)
		}
	}
	for _, selector := range selectors {
		if (selects(selector, v1alpha1.LabelPool) || selects(selector, v1alpha1.LabelBusy)) && !selects(selector, v1alpha1.LabelRunner) {
			selector.MatchExpressions = append(selector.MatchExpressions,
				metav1.LabelSelectorRequirement{Key: v1alpha1.LabelRunner, Operator: metav1.LabelSelectorOpDoesNotExist})
		}
	}
}

func selects(selector *metav1.LabelSelector, key string) bool {
	return selector != nil && (selector.MatchLabels[key] != "" ||
		slices.ContainsFunc(selector.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool { return r.Key == key }))
}

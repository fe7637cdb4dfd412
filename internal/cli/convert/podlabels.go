package convert

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/manifest"
)

const (
	labelNamespace  = "actions.github.com/scale-set-namespace"
	labelDeployment = "runner-deployment-name"
	labelRunnerSet  = "runnerset-name"
	labelRunner     = "actions-runner"
	labelInjection  = "actions-runner-controller/inject-registration-token"
)

// isControllerLabel reports whether ARC acts on a pod with this label. Its legacy controller would add a finalizer.
func isControllerLabel(key string) bool {
	return slices.Contains([]string{labelRunner, labelDeployment, labelRunnerSet, labelInjection, "runner-template-hash", "pod-template-hash"}, key)
}

// isTrackingLabel reports whether a deployment tool knows its own objects by this label.
func isTrackingLabel(key string) bool {
	return slices.Contains([]string{"app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "helm.sh/chart"}, key) ||
		hasAnyPrefix(key, "argocd.argoproj.io/", "kustomize.toolkit.fluxcd.io/", "helm.toolkit.fluxcd.io/", "applyset.kubernetes.io/",
			"kapp.k14s.io/", "objectset.rio.cattle.io/")
}

// inherit merges the labels and annotations of some of ARC's objects, of which a later one wins.
func (c *converter) inherit(objects ...*manifest.Node) v1alpha1.PodMetadata {
	inherited := v1alpha1.PodMetadata{Labels: map[string]string{}, Annotations: map[string]string{}}
	for _, object := range objects {
		maps.Copy(inherited.Labels, read[map[string]string](c.tracker, c.enter(object).Get("labels")))
		maps.Copy(inherited.Annotations, read[map[string]string](c.tracker, object.Get("annotations")))
	}
	return inherited
}

// labelScaleSetPods gives the pods the labels that ARC's had, since policies and affinities select them. name is the
// AutoscalingRunnerSet's.
func (c *converter) labelScaleSetPods(d *draft, name string, inherited v1alpha1.PodMetadata) {
	labels, lost := inherited.Labels, []string{}
	maps.DeleteFunc(labels, func(key, _ string) bool {
		if isTrackingLabel(key) {
			lost = append(lost, key)
		}
		return isTrackingLabel(key)
	})
	for key, value := range map[string]string{
		"app.kubernetes.io/part-of":         chartName,
		"app.kubernetes.io/component":       "runner",
		"actions.github.com/scale-set-name": name,
		labelNamespace:                      d.Namespace,
		"actions.github.com/enterprise":     asLabel(d.Spec.Enterprise),
		"actions.github.com/organization":   asLabel(d.Spec.Organization),
		"actions.github.com/repository":     asLabel(d.Spec.Repository),
		"actions-ephemeral-runner":          "True",
	} {
		if value != "" {
			labels[key] = value
		}
	}
	own := &d.Spec.PodTemplateSpec.Metadata
	maps.Copy(labels, own.Labels)
	maps.Copy(inherited.Annotations, own.Annotations)
	own.Labels, own.Annotations = labels, inherited.Annotations
	c.loseLabels(d, slices.DeleteFunc(lost, func(key string) bool { return labels[key] != "" }))
	if labels[labelNamespace] == "" {
		c.unlabelled[labelNamespace] = d
		c.note(d.source, "the input names no namespace, so the pods lack ARC's label %s. Give the namespace with -n.", labelNamespace)
	}
}

// asLabel shortens a name as ARC does.
func asLabel(name string) string {
	if limit := validation.LabelValueMaxLength; len(name) > limit {
		return name[:limit-len("-trim")] + "-trim"
	}
	return strings.Trim(name, "-_.")
}

// labelLegacyPods takes the legacy controller's labels off, and points the pod's own placement rules at the pool's.
func (c *converter) labelLegacyPods(d *draft, nameLabel string) {
	for _, selector := range podSelectors(&d.Spec.PodTemplateSpec.Spec) {
		if selector.MatchLabels[nameLabel] == d.Name {
			delete(selector.MatchLabels, nameLabel)
			selector.MatchLabels[v1alpha1.LabelPool] = d.Name
		}
		for i, rule := range selector.MatchExpressions {
			if rule.Key == nameLabel && (len(rule.Values) == 0 || slices.Equal(rule.Values, []string{d.Name})) {
				selector.MatchExpressions[i].Key = v1alpha1.LabelPool
			}
		}
	}
	c.loseLabels(d, []string{nameLabel, labelRunner, labelInjection})
}

func podSelectors(spec *corev1.PodSpec) []*metav1.LabelSelector {
	var selectors []*metav1.LabelSelector
	add := func(required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
		for _, term := range required {
			selectors = append(selectors, term.LabelSelector)
		}
		for _, term := range preferred {
			selectors = append(selectors, term.PodAffinityTerm.LabelSelector)
		}
	}
	if spec.Affinity != nil && spec.Affinity.PodAffinity != nil {
		add(spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution, spec.Affinity.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if spec.Affinity != nil && spec.Affinity.PodAntiAffinity != nil {
		apart := spec.Affinity.PodAntiAffinity
		add(apart.RequiredDuringSchedulingIgnoredDuringExecution, apart.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	for _, constraint := range spec.TopologySpreadConstraints {
		selectors = append(selectors, constraint.LabelSelector)
	}
	return slices.DeleteFunc(selectors, func(selector *metav1.LabelSelector) bool { return selector == nil })
}

// loseLabels warns of the labels that ARC's pods had and the pool's must not.
func (c *converter) loseLabels(d *draft, lost []string) {
	labels := d.Spec.PodTemplateSpec.Metadata.Labels
	for key := range labels {
		if isControllerLabel(key) {
			delete(labels, key)
			lost = append(lost, key)
		}
	}
	if len(lost) == 0 {
		return
	}
	report := c.warn
	if c.SelectorsChecked {
		report = c.note
	}
	slices.Sort(lost)
	report(d.source, "the pods of pool %q lose the labels %s, by which ARC or a deployment tool would take them for its own. Make each "+
		"NetworkPolicy, affinity and monitor that selects them select %s=%s instead, and then add --selectors-checked.",
		d.Name, strings.Join(slices.Compact(lost), ", "), v1alpha1.LabelPool, d.Name)
}

// noteHelmLabels names the labels that values do not show, and that only record how the chart was installed.
func (c *converter) noteHelmLabels(d *draft, r *release) {
	lost := []string{"app.kubernetes.io/managed-by", "app.kubernetes.io/version", "helm.sh/chart"}
	switch r.source.Get("kind").String() {
	case "HelmRelease":
		lost = append(lost, "helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace")
	case "Application":
		lost = append(lost, "argocd.argoproj.io/instance")
	}
	for _, key := range lost {
		c.unlabelled[key] = d
	}
	c.note(d.source, "the pods keep ARC's labels, except those that record the release: %s. In their place, select %s=%s.",
		strings.Join(lost, ", "), v1alpha1.LabelPool, d.Name)
}

// warnOfSelectors turns a note about a label into a warning, wherever the input shows that something selects it.
func (c *converter) warnOfSelectors(object *manifest.Node) {
	for n := range descendants(object) {
		if n.Key != "matchLabels" && n.Key != "matchExpressions" {
			continue
		}
		for _, rule := range n.Children {
			key := rule.Key + rule.Get("key").String()
			if d := c.unlabelled[key]; d != nil && d.Spec.PodTemplateSpec.Metadata.Labels[key] == "" {
				c.warn(rule, "selects the label %s, which ARC's pods had and the pool's do not. If it is meant for runners, select %s=%s instead.",
					key, v1alpha1.LabelPool, d.Name)
			}
		}
	}
}

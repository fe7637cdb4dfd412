package podspec

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// architectures maps Kubernetes's names to GitHub's.
var architectures = map[string]string{"amd64": "x64", "arm64": "arm64", "arm": "arm"}

// Labels returns all the labels that the pool's runners are known to carry. It cannot see those that an image or an
// envFrom source adds.
func Labels(gar *v1alpha1.GithubActionRunner) []string {
	if gar.Spec.UsesScaleSet() {
		return distinct([]string{gar.ScaleSetName()}, poolLabels(gar))
	}
	spec := &templateOf(gar).Spec
	platform := []string{"self-hosted", operatingSystem(spec), architectures[Pinned(spec, corev1.LabelArchStable)]}
	return distinct(platform, customLabels(gar))
}

// poolLabels returns spec.labels or its default.
func poolLabels(gar *v1alpha1.GithubActionRunner) []string {
	if len(gar.Spec.Labels) > 0 {
		return gar.Spec.Labels
	}
	return []string{gar.Name}
}

// customLabels mirrors what setLabels leaves a runner with.
func customLabels(gar *v1alpha1.GithubActionRunner) []string {
	own, variable := templateLabels(gar)
	switch {
	case gar.Spec.UsesJIT():
		// No entrypoint runs, so the request for the config carries them, and a pool made ephemeral keeps its jobs.
		return slices.Concat(own, poolLabels(gar))
	case slices.Contains(labelVariables, variable):
		return own
	case variable == envLabelsFallback || isGARO(gar, nil):
		return slices.Concat(own, gar.Spec.Labels)
	default:
		return poolLabels(gar)
	}
}

// templateLabels returns the labels that the runner's env spells out, and the variable that holds them.
func templateLabels(gar *v1alpha1.GithubActionRunner) (labels []string, variable string) {
	env := newEnvironment(gar, templateRunner(gar), nil, "")
	for _, name := range slices.Concat(labelVariables, []string{envLabelsFallback}) {
		value, found := env.literal(name)
		if !found {
			continue
		}
		for label := range strings.SplitSeq(value, ",") {
			if !strings.Contains(label, "$(") {
				labels = append(labels, strings.TrimSpace(label))
			}
		}
		return labels, name
	}
	return nil, ""
}

func operatingSystem(spec *corev1.PodSpec) string {
	if spec.OS != nil {
		return string(spec.OS.Name)
	}
	return cmp.Or(Pinned(spec, corev1.LabelOSStable), string(corev1.Linux))
}

// Pinned returns the one value of a node label that the pod can be scheduled on, or "".
func Pinned(spec *corev1.PodSpec, key string) string {
	if value := spec.NodeSelector[key]; value != "" {
		return value
	}
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return ""
	}
	required := spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	if required == nil {
		return ""
	}
	var value string
	for _, term := range required.NodeSelectorTerms {
		i := slices.IndexFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
			return r.Key == key && r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1
		})
		if i < 0 || value != "" && value != term.MatchExpressions[i].Values[0] {
			return ""
		}
		value = term.MatchExpressions[i].Values[0]
	}
	return value
}

// distinct joins lists, without empty labels and without repeats, which GitHub finds regardless of case.
func distinct(lists ...[]string) []string {
	var labels []string
	for _, label := range slices.Concat(lists...) {
		same := func(other string) bool { return strings.EqualFold(label, other) }
		if label != "" && !slices.ContainsFunc(labels, same) {
			labels = append(labels, label)
		}
	}
	return labels
}

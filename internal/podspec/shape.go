package podspec

import "github.com/runneroperator/runner-operator/api/v1alpha1"

// WithShapeOf returns spec with the fields of another that shape a pod or its registration. Those are the fields that
// Hash reads, apart from the scope and the scale set, which say where the pool's jobs come from.
func WithShapeOf(spec v1alpha1.GithubActionRunnerSpec, other *v1alpha1.GithubActionRunnerSpec) v1alpha1.GithubActionRunnerSpec {
	spec.Ephemeral, spec.Registration, spec.Launch = other.Ephemeral, other.Registration, other.Launch
	spec.RunnerGroup, spec.DrainTimeout = other.RunnerGroup, other.DrainTimeout
	spec.Docker, spec.KubernetesJobs = other.Docker, other.KubernetesJobs
	spec.Proxy, spec.CABundleRef = other.Proxy, other.CABundleRef
	spec.RunnerFrom, spec.PodTemplateSpec = other.RunnerFrom, other.PodTemplateSpec
	// The age at which a volume is replaced is no part of a pod.
	current := spec.Cache
	if spec.Cache = other.Cache.DeepCopy(); spec.Cache != nil && current != nil {
		spec.Cache.MaxAge = current.MaxAge
	}
	// A scale set's labels belong to the set, not to its runners.
	if !spec.UsesScaleSet() {
		spec.Labels = other.Labels
	}
	return spec
}

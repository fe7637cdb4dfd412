package render

import (
	"cmp"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/manifest"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/podspec"
)

type sourceID struct {
	kind            kube.Kind
	namespace, name string
}

// sourceKeys holds the keys of the Secrets and ConfigMaps in the input. Only a ConfigMap's have their values.
type sourceKeys map[sourceID]map[string]string

func keysIn(objects []*manifest.Node, namespace string) sourceKeys {
	found := sourceKeys{}
	for _, object := range objects {
		kind := kube.Kind(object.Get("kind").String())
		if kind != kube.Secret && kind != kube.ConfigMap {
			continue
		}
		keys := map[string]string{}
		for _, data := range []*manifest.Node{object.Get("data"), object.Get("stringData")} {
			for _, entry := range cmp.Or(data, &manifest.Node{}).Children {
				if keys[entry.Key] = ""; kind == kube.ConfigMap {
					keys[entry.Key] = entry.String()
				}
			}
		}
		found[sourceID{kind, cmp.Or(object.Get("metadata", "namespace").String(), namespace), object.Get("metadata", "name").String()}] = keys
	}
	return found
}

// provided returns the variables that a pool's envFrom sources define, and the sources that are not in the input.
func (k sourceKeys) provided(gar *v1alpha1.GithubActionRunner) (variables map[string]bool, unknown []kube.Reference) {
	variables = map[string]bool{}
	for _, source := range kube.EnvFromReferences(podspec.EnvSources(gar)) {
		keys, known := k[sourceID{source.Kind, gar.Namespace, source.Name}]
		if !known {
			unknown = append(unknown, source)
		}
		for key := range keys {
			variables[source.Prefix+key] = true
		}
	}
	return variables, unknown
}

// jobInputs returns a pool's own template for the container hooks, and the name of its ConfigMap if the input lacks that.
func (k sourceKeys) jobInputs(gar *v1alpha1.GithubActionRunner) (inputs podspec.JobInputs, unknown string) {
	ref := podspec.OwnHookTemplate(gar)
	if ref == nil {
		return inputs, ""
	}
	data, known := k[sourceID{kube.ConfigMap, gar.Namespace, ref.Name}]
	if !known {
		// An empty template shows the operator's part.
		return podspec.JobInputs{OwnTemplate: "{}"}, ref.Name
	}
	return podspec.JobInputs{OwnTemplate: data[ref.Key]}, ""
}

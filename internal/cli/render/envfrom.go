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

// sourceKeys holds the keys, never the values, of the Secrets and ConfigMaps in the input.
type sourceKeys map[sourceID][]string

func keysIn(objects []*manifest.Node, namespace string) sourceKeys {
	found := sourceKeys{}
	for _, object := range objects {
		kind := kube.Kind(object.Get("kind").String())
		if kind != kube.Secret && kind != kube.ConfigMap {
			continue
		}
		var keys []string
		for _, data := range []*manifest.Node{object.Get("data"), object.Get("stringData")} {
			for _, entry := range cmp.Or(data, &manifest.Node{}).Children {
				keys = append(keys, entry.Key)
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
		for _, key := range keys {
			variables[source.Prefix+key] = true
		}
	}
	return variables, unknown
}

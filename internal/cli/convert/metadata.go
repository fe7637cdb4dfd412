package convert

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/manifest"
)

// objectMeta reads what a person wrote in an object's metadata, and names in one note what servers and tools added.
func (c *converter) objectMeta(object *manifest.Node) metav1.ObjectMeta {
	c.markHandled(object.Get("apiVersion"))
	c.markHandled(object.Get("kind"))
	source := c.enter(object, "metadata")
	meta := metav1.ObjectMeta{Name: read[string](c.tracker, source.Get("name")), Namespace: read[string](c.tracker, source.Get("namespace"))}
	if meta.Name == "" {
		c.fail(object, "the %s has no metadata.name: add one", object.Get("kind"))
	}
	var labelsAdded, annotationsAdded []*manifest.Node
	meta.Labels, labelsAdded = c.ownEntries(source.Get("labels"))
	meta.Annotations, annotationsAdded = c.ownEntries(source.Get("annotations"))
	c.warnNotOnPods(source.Get("annotations"))

	added := slices.Concat(labelsAdded, annotationsAdded, []*manifest.Node{object.Get("status")})
	for _, key := range []string{
		"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
		"selfLink", "managedFields", "finalizers", "ownerReferences", "generateName",
	} {
		added = append(added, source.Get(key))
	}
	var paths []string
	for _, field := range added {
		if c.markHandled(field); !field.Empty() {
			paths = append(paths, field.Path())
		}
	}
	if len(paths) > 0 {
		slices.Sort(paths)
		c.note(object, "not needed on the pool, as they are the records of Kubernetes, ARC or a deployment tool: %s.", strings.Join(paths, ", "))
	}
	return meta
}

// ownEntries splits labels or annotations into the user's and the tools'. A tool that finds its marks on a pool
// would take the pool for its own, and might prune it.
func (c *converter) ownEntries(source *manifest.Node) (own map[string]string, added []*manifest.Node) {
	own = read[map[string]string](c.tracker, source)
	if own == nil {
		return nil, nil
	}
	fromChart := strings.HasPrefix(own["helm.sh/chart"], "gha-")
	for _, entry := range source.Children {
		if isToolMark(entry.Key) || fromChart && strings.HasPrefix(entry.Key, "app.kubernetes.io/") {
			delete(own, entry.Key)
			added = append(added, entry)
		}
	}
	return own, added
}

func isToolMark(key string) bool {
	return hasAnyPrefix(key,
		"kubectl.kubernetes.io/last-applied-configuration", "app.kubernetes.io/managed-by", "app.kubernetes.io/instance", "helm.sh/chart", "meta.helm.sh/",
		"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance", "kustomize.toolkit.fluxcd.io/name",
		"helm.toolkit.fluxcd.io/name", "actions.github.com/", "actions-runner-controller/", "runner-scale-set-id")
}

// warnNotOnPods points out annotations that were probably meant for the pods: all but those of deployment tools.
func (c *converter) warnNotOnPods(annotations *manifest.Node) {
	if annotations == nil || annotations.Shape != manifest.Mapping {
		return
	}
	for _, entry := range annotations.Children {
		if !isToolMark(entry.Key) && !hasAnyPrefix(entry.Key, "argocd.argoproj.io/", "kustomize.toolkit.fluxcd.io/", "helm.sh/", "kubernetes.io/description") {
			c.warn(entry, "kept on the pool, but it is not on the pods, nor was it under ARC. If they need it, move it to "+
				"spec.podTemplateSpec.metadata.annotations.")
		}
	}
}

// podMetadata reads the metadata of a pod template.
func (c *converter) podMetadata(source *manifest.Node) v1alpha1.PodMetadata {
	source = c.enter(source)
	c.notNeeded(source.Get("name"), "the operator names the pods.")
	c.notNeeded(source.Get("namespace"), "pods run in their pool's namespace.")
	c.drop(source.Get("finalizers"), "runner pods have no finalizers, so that none can stick.")
	return v1alpha1.PodMetadata{
		Labels:      read[map[string]string](c.tracker, source.Get("labels")),
		Annotations: read[map[string]string](c.tracker, source.Get("annotations")),
	}
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

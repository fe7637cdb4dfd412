package convert

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/manifest"
)

// values converts the values of the gha-runner-scale-set chart. It returns nil where they lack a name.
func (c *converter) values(r *release) *draft {
	values := c.enter(r.values)
	name := cmp.Or(read[string](c.tracker, values.Get("runnerScaleSetName")), r.name, c.Release)
	if name == "" {
		c.fail(values, "these Helm values have no runnerScaleSetName, so runs-on uses the release's name: give it with --name")
		return nil
	}
	d := c.newDraft(values, metav1.ObjectMeta{
		Name:      strings.ToLower(strings.ReplaceAll(name, "_", "-")),
		Namespace: cmp.Or(read[string](c.tracker, values.Get("namespaceOverride")), r.namespace),
	})
	c.scaleSet(d, values, name, values.Get("scaleSetLabels"))
	c.valuesMetadata(d, cmp.Or(r.objectName, name))
	c.noteHelmLabels(d, r)
	if secret := values.Get("githubConfigSecret"); !secret.Empty() && secret.Shape == manifest.Mapping {
		c.inlineCredentials(d, secret)
	} else {
		c.secretName(d, secret)
	}
	c.vault(d, values.Get("keyVault"))
	c.containerMode(d, c.enter(values.Get("containerMode")))
	c.mountCertificate(d, values.Get("githubServerTLS", "runnerMountPath"))
	c.keepLaunch(d, values.Get("template", "spec", "containers"))
	c.reportProxy(d, values.Get("proxy"))
	if spec := d.Spec.PodTemplateSpec.Spec; spec.ServiceAccountName == "" && spec.AutomountServiceAccountToken == nil {
		c.note(values, "the pods get no token in place of that of the chart's account without permissions. If jobs log in with it, "+
			"name a service account in the pool's template.")
	}
	c.notNeeded(values.Get("controllerServiceAccount"), "the operator's permissions come with its own installation.")
	c.notNeeded(values.Get("nameOverride"), "it names only the chart's own objects.")
	c.notNeeded(values.Get("fullnameOverride"), "it names only the chart's own objects.")
	return d
}

// valuesMetadata labels the pool and its pods as the chart did the AutoscalingRunnerSet of this name, and ARC the pods.
func (c *converter) valuesMetadata(d *draft, name string) {
	perObject := c.enter(d.source.Get("resourceMeta"))
	set := c.inherit(d.source, perObject.Get("autoscalingRunnerSet"))
	c.warnNotOnPods(d.source.Get("annotations"))
	c.warnNotOnPods(perObject.Get("autoscalingRunnerSet", "annotations"))
	chartLabels := []string{"app.kubernetes.io/name", "app.kubernetes.io/instance"}
	maps.DeleteFunc(set.Labels, func(key, _ string) bool {
		return slices.Contains(chartLabels, key) || hasAnyPrefix(key, "actions.github.com/", "app.kubernetes.io/version")
	})
	inherited := c.inherit(perObject.Get("ephemeralRunner"), perObject.Get("ephemeralRunnerSet"))
	maps.Copy(inherited.Labels, set.Labels)
	c.labelScaleSetPods(d, strings.ReplaceAll(name, "_", "-"), inherited)
	for _, key := range chartLabels {
		labels := d.Spec.PodTemplateSpec.Metadata.Labels
		labels[key] = cmp.Or(d.source.Get("template", "metadata", "labels", key).String(), name)
	}
	maps.DeleteFunc(set.Labels, func(key, _ string) bool { return isToolMark(key) })
	d.Labels, d.Annotations = set.Labels, set.Annotations
	for _, object := range children(perObject) {
		if !slices.Contains([]string{"autoscalingRunnerSet", "ephemeralRunnerSet", "ephemeralRunner"}, object.Key) {
			c.drop(object, noSuchObject)
		}
	}
}

// inlineCredentials points the pool at a Secret that the user must make. It reads no value, so none can be printed.
func (c *converter) inlineCredentials(d *draft, source *manifest.Node) {
	name := d.Name + "-github"
	d.Spec.CredentialsRef = &v1alpha1.SecretRef{Name: name}
	command := "kubectl create secret generic " + name
	if d.Namespace != "" {
		command += " -n " + d.Namespace
	}
	for _, part := range []struct{ key, flag string }{
		{v1alpha1.KeyToken, " --from-file=github_token=FILE"},
		{v1alpha1.KeyAppID, " --from-literal=github_app_id=ID"},
		{v1alpha1.KeyAppInstallationID, " --from-literal=github_app_installation_id=ID"},
		{v1alpha1.KeyAppPrivateKey, " --from-file=github_app_private_key=FILE"},
	} {
		if !source.Get(part.key).Empty() {
			command += part.flag
		}
	}
	c.drop(source, "credentials are never printed. Put them in the Secret that the pool names: %s", command)
}

func itemNamed(list *manifest.Node, name string) *manifest.Node {
	if list == nil {
		return nil
	}
	for _, item := range list.Children {
		if item.Get("name").String() == name {
			return item
		}
	}
	return nil
}

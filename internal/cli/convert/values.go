package convert

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/manifest"
)

// values converts the values of the gha-runner-scale-set chart.
func (c *converter) values(values *manifest.Node) {
	c.enter(values)
	name := cmp.Or(read[string](c.tracker, values.Get("runnerScaleSetName")), c.Release)
	if name == "" {
		c.fail(values, "these Helm values have no runnerScaleSetName, so runs-on uses the release's name: give it with --name")
		return
	}
	d := c.newDraft(values, metav1.ObjectMeta{
		Name:      strings.ToLower(strings.ReplaceAll(name, "_", "-")),
		Namespace: read[string](c.tracker, values.Get("namespaceOverride")),
	})
	c.valuesMetadata(d, values)
	c.scaleSet(d, values, name, values.Get("scaleSetLabels"))
	if secret := values.Get("githubConfigSecret"); !secret.Empty() && secret.Shape == manifest.Mapping {
		c.inlineCredentials(d, secret)
	} else {
		c.secretName(d, secret)
	}
	c.vault(d, values.Get("keyVault"))
	c.containerMode(d, c.enter(values.Get("containerMode")))
	c.notNeeded(values.Get("controllerServiceAccount"), "the operator's permissions come with its own installation.")
	c.notNeeded(values.Get("nameOverride"), "it names only the chart's own objects.")
	c.notNeeded(values.Get("fullnameOverride"), "it names only the chart's own objects.")
}

func (c *converter) valuesMetadata(d *draft, values *manifest.Node) {
	d.Labels, d.Annotations = map[string]string{}, map[string]string{}
	perObject := c.enter(values.Get("resourceMeta"))
	for _, source := range []*manifest.Node{values, c.enter(perObject.Get("autoscalingRunnerSet"))} {
		maps.Copy(d.Labels, read[map[string]string](c.tracker, source.Get("labels")))
		maps.Copy(d.Annotations, read[map[string]string](c.tracker, source.Get("annotations")))
		for _, key := range []string{"labels", "annotations"} {
			if !source.Get(key).Empty() {
				c.warn(source.Get(key), "kept on the pool, which does not copy them to its pods. If those need them, add them to spec.podTemplateSpec.metadata.")
			}
		}
	}
	if perObject == nil {
		return
	}
	for _, object := range perObject.Children {
		if object.Key != "autoscalingRunnerSet" {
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

func (c *converter) containerMode(d *draft, mode *manifest.Node) {
	claim := mode.Get("kubernetesModeWorkVolumeClaim")
	switch kind := read[string](c.tracker, mode.Get("type")); kind {
	case "":
	case "dind":
		d.Spec.Docker = &v1alpha1.Docker{}
		c.dropOwnDind(d)
	case "kubernetes", "kubernetes-novolume":
		d.Spec.KubernetesJobs = &v1alpha1.KubernetesJobs{}
		if kind == "kubernetes" {
			d.Spec.KubernetesJobs.WorkVolume = c.workVolume(d, mode, claim)
			claim = nil
		}
		c.jobAccount(d, mode.Get("type"))
	default:
		c.fail(mode.Get("type"), "must be dind, kubernetes or kubernetes-novolume")
	}
	c.notNeeded(claim, "only container mode kubernetes uses it.")
	c.drop(mode.Get("kubernetesModeServiceAccount"), "add these settings to the service account that the pool's template names.")
	c.drop(mode.Get("kubernetesModeAdditionalRoleRules"), "add these rules to the Role of the service account that the pool's template names.")
}

// workVolume returns the claim for job pods. The chart lets a template's own volume named work replace it.
func (c *converter) workVolume(d *draft, mode, source *manifest.Node) *corev1.PersistentVolumeClaimSpec {
	spec := &d.Spec.PodTemplateSpec.Spec
	if i := slices.IndexFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == workVolume }); i >= 0 {
		if ephemeral := spec.Volumes[i].Ephemeral; ephemeral != nil && ephemeral.VolumeClaimTemplate != nil {
			c.notNeeded(source, "the template's volume named work overrides it.")
			return &ephemeral.VolumeClaimTemplate.Spec
		}
	}
	if source.Empty() {
		c.markHandled(source)
		c.warn(mode, "has no kubernetesModeWorkVolumeClaim, so the hooks copy the work folder to job pods. To share a volume, set kubernetesJobs.workVolume.")
		return nil
	}
	return read[*corev1.PersistentVolumeClaimSpec](c.tracker, source)
}

// dropOwnDind follows the chart, which in dind mode discards a container of that name.
func (c *converter) dropOwnDind(d *draft) {
	spec := &d.Spec.PodTemplateSpec.Spec
	spec.Containers = slices.DeleteFunc(spec.Containers, func(container corev1.Container) bool { return container.Name == "dind" })
	c.drop(itemNamed(d.source.Get("template", "spec", "containers"), "dind"),
		"the chart ignored it in dind mode too. To tune the daemon, add a partial container named docker to the pool's template.")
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

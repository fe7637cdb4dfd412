package convert

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/manifest"
)

const selectorNotNeeded = "a pool finds its pods by ownership."

func (c *converter) runnerDeployment(d *draft) {
	spec := c.enter(d.source, "spec")
	config := c.enter(spec, "template", "spec")
	if !c.legacyRunner(d, config) {
		return
	}
	c.notNeeded(spec.Get("selector"), selectorNotNeeded)
	d.Spec.PodTemplateSpec.Metadata = c.podMetadata(spec.Get("template", "metadata"))
	c.legacySize(d, spec)
	c.deploymentPod(d, config)
	c.legacyPod(d, config)
	c.labelLegacyPods(d, labelDeployment)
	c.noteLegacyCredentials(d)
}

// runnerSet converts a RunnerSet, which is a StatefulSet's spec with the runner's settings beside it.
func (c *converter) runnerSet(d *draft) {
	spec := c.enter(d.source, "spec")
	if !c.legacyRunner(d, spec) {
		return
	}
	c.notNeeded(spec.Get("selector"), selectorNotNeeded)
	for _, key := range []string{"serviceName", "podManagementPolicy", "updateStrategy", "revisionHistoryLimit", "minReadySeconds", "ordinals"} {
		c.notNeeded(spec.Get(key), "a pool makes its pods without a StatefulSet, and replaces them as they become idle.")
	}
	c.legacySize(d, spec)
	c.podTemplate(d, spec.Get("template"))
	pod := &d.Spec.PodTemplateSpec.Spec
	pod.ServiceAccountName = cmp.Or(read[string](c.tracker, spec.Get("serviceAccountName")), pod.ServiceAccountName)
	if !spec.Get("serviceAccountName").Empty() && c.dockerMode(spec) != jobsAsPods {
		c.warn(spec.Get("serviceAccountName"), "now applies to the pods, although ARC used it only in container mode kubernetes. Remove it if jobs must not have it.")
	}
	claims := c.items(spec.Get("volumeClaimTemplates"))
	for _, source := range claims {
		c.claimTemplate(pod, source)
	}
	c.drop(spec.Get("persistentVolumeClaimRetentionPolicy"), "a cache's volumes expire by spec.cache.maxAge, and go with the pool.")
	c.legacyPod(d, spec)
	for _, source := range claims {
		c.cacheClaim(d, source)
	}
	c.labelLegacyPods(d, labelRunnerSet)
	c.noteLegacyCredentials(d)
}

func (c *converter) claimTemplate(pod *corev1.PodSpec, source *manifest.Node) {
	if c.enter(source) == nil {
		return
	}
	for _, key := range []string{"apiVersion", "kind", "status"} {
		c.markHandled(source.Get(key))
	}
	meta := c.enter(source.Get("metadata"))
	claim := &corev1.PersistentVolumeClaimTemplate{Spec: read[corev1.PersistentVolumeClaimSpec](c.tracker, source.Get("spec"))}
	claim.Labels = read[map[string]string](c.tracker, meta.Get("labels"))
	claim.Annotations = read[map[string]string](c.tracker, meta.Get("annotations"))
	pod.Volumes = append(pod.Volumes, corev1.Volume{
		Name:         read[string](c.tracker, meta.Get("name")),
		VolumeSource: corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: claim}},
	})
}

// legacyRunner converts where and how the runners register, and reports whether the object says so at all.
func (c *converter) legacyRunner(d *draft, config *manifest.Node) bool {
	spec := &d.Spec
	spec.Enterprise = read[string](c.tracker, config.Get("enterprise"))
	spec.Organization = read[string](c.tracker, config.Get("organization"))
	repository := read[string](c.tracker, config.Get("repository"))
	scopes := 0
	for _, scope := range []string{spec.Enterprise, spec.Organization, repository} {
		if scope != "" {
			scopes++
		}
	}
	if scopes != 1 {
		c.fail(cmp.Or(config, d.source), "%s %q must have exactly one of enterprise, organization and repository", kindOf(d.source), d.Name)
		return false
	}
	if repository != "" {
		if spec.Organization, spec.Repository, _ = strings.Cut(repository, "/"); spec.Repository == "" {
			c.fail(config.Get("repository"), "must be owner/name")
		}
	}
	spec.GitHubURL = c.GitHubURL
	spec.Labels = c.legacyLabels(config.Get("labels"))
	c.runnerGroup(d, config.Get("group"))
	spec.Ephemeral = readOr(c.tracker, config.Get("ephemeral"), true)
	spec.Registration = v1alpha1.RegistrationToken
	c.legacyCredentials(d, config.Get("githubAPICredentialsFrom"))
	return true
}

// legacyLabels splits at commas, as config.sh does with what ARC hands it.
func (c *converter) legacyLabels(source *manifest.Node) []string {
	var labels []string
	for label := range strings.SplitSeq(strings.Join(read[[]string](c.tracker, source), ","), ",") {
		if label = strings.TrimSpace(label); label != "" {
			labels = append(labels, label)
		}
	}
	return labels
}

func (c *converter) legacyCredentials(d *draft, source *manifest.Node) {
	reference := c.enter(source, "secretRef").Get("name")
	switch name := read[string](c.tracker, reference); {
	case name == "":
	case d.Spec.CredentialsRef == nil:
		d.Spec.CredentialsRef = &v1alpha1.SecretRef{Name: name}
	case d.Spec.CredentialsRef.Name != name:
		c.drop(reference, "a pool has one credential, and uses Secret %q. Give that the permissions of both.", d.Spec.CredentialsRef.Name)
	}
}

func (c *converter) noteLegacyCredentials(d *draft) {
	switch {
	case d.Spec.CredentialsRef != nil:
	case c.CredentialsSecret != "":
		d.Spec.CredentialsRef = &v1alpha1.SecretRef{Name: c.CredentialsSecret}
	default:
		c.note(d.source, "pool %q names no credentials, so it uses the operator's own App. To keep those of ARC's controller, copy its Secret "+
			"to the pool's namespace and add --credentials-secret controller-manager.", d.Name)
	}
}

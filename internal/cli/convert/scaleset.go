package convert

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/manifest"
)

// autoscalingRunnerSet converts the object that the chart makes. Its template already holds the container mode.
func (c *converter) autoscalingRunnerSet(d *draft) {
	spec := c.enter(d.source, "spec")
	if spec.Get("githubConfigUrl").Absent() {
		c.fail(d.source, "the AutoscalingRunnerSet has no spec.githubConfigUrl: add it")
		return
	}
	name := cmp.Or(read[string](c.tracker, spec.Get("runnerScaleSetName")), d.Name)
	c.scaleSet(d, spec, name, spec.Get("runnerScaleSetLabels"))
	c.secretName(d, spec.Get("githubConfigSecret"))
	c.vault(d, spec.Get("vaultConfig"))
	for _, key := range []string{
		"autoscalingListener", "listenerServiceAccountMetadata", "listenerRoleMetadata", "listenerRoleBindingMetadata",
		"listenerConfigSecretMetadata", "ephemeralRunnerConfigSecretMetadata",
	} {
		c.drop(spec.Get(key), noSuchObject)
	}
	inherited := c.inherit(spec.Get("ephemeralRunnerMetadata"), spec.Get("ephemeralRunnerSetMetadata"))
	maps.Copy(inherited.Labels, read[map[string]string](c.tracker, d.source.Get("metadata", "labels")))
	c.labelScaleSetPods(d, d.Name, inherited)
	c.keepLaunch(d, spec.Get("template", "spec", "containers"))
	c.reportProxy(d, spec.Get("proxy"))
	c.keepDefaultAccount(d)
	c.replaceChartObjects(d, spec)
}

const noSuchObject = "a pool has no such object. Labels and annotations for its pods go in spec.podTemplateSpec.metadata."

// replaceChartObjects deals with what the pool refers to and helm uninstall deletes. The chart lists it in annotations.
func (c *converter) replaceChartObjects(d *draft, spec *manifest.Node) {
	ownedByChart := func(what string, reference *manifest.Node) bool {
		owned := d.source.Get("metadata", "annotations", "actions.github.com/cleanup-"+what+"-name").String()
		return owned != "" && owned == reference.String()
	}
	if secret := spec.Get("githubConfigSecret"); ownedByChart("github-secret", secret) {
		c.warn(secret, "helm uninstall deletes Secret %q. Copy it under another name first, and put that in credentialsRef.name.", secret)
	}
	switch account := spec.Get("template", "spec", "serviceAccountName"); {
	case ownedByChart("no-permission-service-account", account):
		d.Spec.PodTemplateSpec.Spec.ServiceAccountName = ""
		c.notNeeded(account, "it is the chart's account without permissions, and a pool's pods get no token at all.")
	case ownedByChart("kubernetes-mode-service-account", account):
		d.Spec.PodTemplateSpec.Spec.ServiceAccountName = ""
		c.jobAccount(d, account)
	}
}

// scaleSet converts what the chart's values and an AutoscalingRunnerSet have in common.
func (c *converter) scaleSet(d *draft, spec *manifest.Node, name string, labels *manifest.Node) {
	d.Spec.Ephemeral = true
	c.scope(d, spec.Get("githubConfigUrl"))
	c.runnerGroup(d, spec.Get("runnerGroup"))

	d.Spec.Scaling = &v1alpha1.Scaling{ScaleSet: &v1alpha1.ScaleSet{}}
	if name != d.Name {
		d.Spec.Scaling.ScaleSet.Name = name
	}
	// Under ARC, runs-on may always give the scale set's name.
	if extra := read[[]string](c.tracker, labels); len(extra) > 0 || name != d.Name {
		d.Spec.Labels = append([]string{name}, slices.DeleteFunc(extra, func(label string) bool { return label == name })...)
	}

	idle := c.count(spec.Get("minRunners"), 0)
	c.setSize(d, idle, spec.Get("maxRunners"), spec)
	d.Spec.MinRunners = new(0)
	if idle > 0 {
		d.Spec.Scaling.IdleRunners = &idle
		c.note(spec.Get("minRunners"), "becomes scaling.idleRunners, since a scale set's minimum counts idle runners on top of jobs.")
	}

	c.proxy(d, c.enter(spec.Get("proxy")))
	c.caBundle(d, c.enter(spec.Get("githubServerTLS")))
	c.drop(spec.Get("listenerTemplate"), "there is no listener pod, as the operator listens itself. Set resources and placement on the operator.")
	c.drop(spec.Get("listenerMetrics"), "there is no listener pod. Scrape the operator, and move dashboards and alerts to its metrics.")
	c.podTemplate(d, spec.Get("template"))
	if containers := spec.Get("template", "spec", "containers"); !containers.Empty() && itemNamed(containers, runnerContainer) == nil {
		c.warn(containers, "has no container named runner, which ARC needs too, so the pool adds one with GitHub's image. If one of these is the runner, name it so.")
	}
	c.fitForJIT(d, spec.Get("template", "spec"))
	c.note(spec, "while ARC still serves this scale set, set scaling.scaleSet.standby: true before you apply the pool, and follow docs/hand-over.md.")
}

// scope reads githubConfigUrl. It never echoes the address, which may hold a login.
func (c *converter) scope(d *draft, source *manifest.Node) {
	const form = "must be the address of an organization, repository or enterprise, such as https://github.com/acme"
	address, err := url.Parse(strings.TrimSpace(read[string](c.tracker, source)))
	if err != nil || address.Host == "" || address.User != nil || address.RawQuery+address.Fragment != "" {
		c.fail(source, form)
		return
	}
	switch parts := strings.Split(strings.Trim(address.Path, "/"), "/"); {
	case parts[0] == "" || len(parts) > 2:
		c.fail(source, form)
	case len(parts) == 1:
		d.Spec.Organization = parts[0]
	case strings.EqualFold(parts[0], "enterprises"):
		d.Spec.Enterprise = parts[1]
	default:
		d.Spec.Organization, d.Spec.Repository = parts[0], parts[1]
	}
	host := strings.ToLower(address.Host)
	if host == "github.com" || host == "www.github.com" {
		c.note(source, "the pool uses the operator's own host. If that is not github.com, add githubURL: https://github.com.")
		return
	}
	d.Spec.GitHubURL = address.Scheme + "://" + host
	if !strings.HasSuffix(host, ".ghe.com") {
		c.note(source, "the operator must allow %s: make it the operator's own host, or list it in --github-hosts.", host)
	}
}

func (c *converter) runnerGroup(d *draft, source *manifest.Node) {
	switch {
	case d.Spec.Repository == "":
		d.Spec.RunnerGroup = read[string](c.tracker, source)
	case strings.EqualFold(source.String(), "default"):
		c.notNeeded(source, "a repository has only the default group.")
	default:
		c.drop(source, "a repository has no runner groups. To use the group, remove repository from the pool and set runnerGroup.")
	}
}

func (c *converter) secretName(d *draft, source *manifest.Node) {
	if source.Empty() {
		c.markHandled(source)
		c.warn(d.source, "githubConfigSecret is not set, so pool %q uses the operator's own App. To use a Secret, set credentialsRef.name.", d.Name)
		return
	}
	d.Spec.CredentialsRef = &v1alpha1.SecretRef{Name: read[string](c.tracker, source)}
}

func (c *converter) vault(d *draft, source *manifest.Node) {
	c.drop(source, "the operator reads credentials from Secrets only. Copy the vault's entry into the Secret that pool %q names in "+
		"credentialsRef, with External Secrets or the like.", d.Name)
}

// podTemplate carries an ordinary pod template over. A pool finds its runner by name, as ARC does.
func (c *converter) podTemplate(d *draft, source *manifest.Node) {
	source = c.enter(source)
	template := d.Spec.PodTemplateSpec
	template.Metadata = c.podMetadata(source.Get("metadata"))
	template.Spec = read[corev1.PodSpec](c.tracker, source.Get("spec"))
	c.fitPod(d, source.Get("spec"))
	if len(template.Spec.Containers) > 0 {
		runnerOf(&template.Spec)
	}
}

// fitPod removes what a pool's pod cannot have.
func (c *converter) fitPod(d *draft, source *manifest.Node) {
	spec := &d.Spec.PodTemplateSpec.Spec
	spec.EphemeralContainers = nil
	c.drop(source.Get("ephemeralContainers"), "no pod can be created with them. Use kubectl debug.")
	if grace := spec.TerminationGracePeriodSeconds; grace != nil && *grace < int64(v1alpha1.DefaultDrainTimeout.Seconds()) {
		c.note(source.Get("terminationGracePeriodSeconds"), "kept, so a deleted pod waits only this long for its job. Remove it to wait for drainTimeout (1h).")
	}
	if d.Spec.Ephemeral && spec.RestartPolicy != "" && spec.RestartPolicy != corev1.RestartPolicyNever {
		c.drop(source.Get("restartPolicy"), "a runner that takes one job never restarts, and the operator replaces its pod.")
		spec.RestartPolicy = ""
	}
}

func (c *converter) fitForJIT(d *draft, source *manifest.Node) {
	spec := &d.Spec.PodTemplateSpec.Spec
	if spec.NodeName == "" {
		return
	}
	if spec.NodeSelector == nil {
		spec.NodeSelector = map[string]string{}
	}
	spec.NodeSelector[corev1.LabelHostname], spec.NodeName = spec.NodeName, ""
	c.warn(source.Get("nodeName"), "becomes a nodeSelector on %s, since these pods must pass the scheduler. Check that the node's label "+
		"has this value, and that the pods tolerate its taints.", corev1.LabelHostname)
}

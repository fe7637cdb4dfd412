package convert

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/internal/cli/manifest"
)

func isExperimental(values *manifest.Node) bool {
	hasAuth := func(key string) bool { return values.Get("auth", key) != nil }
	return values.Get("scaleset") != nil || values.Get("runner", "kubernetesMode") != nil ||
		hasAuth("url") && slices.ContainsFunc([]string{"secretName", "githubToken", "app"}, hasAuth)
}

// experimentalPaths says where the stable chart has each value of the experimental one.
var experimentalPaths = []struct {
	from []string
	to   string
}{
	{[]string{"auth", "url"}, "githubConfigUrl"},
	{[]string{"scaleset", "runnerGroup"}, "runnerGroup"},
	{[]string{"scaleset", "labels"}, "scaleSetLabels"},
	{[]string{"scaleset", "minRunners"}, "minRunners"},
	{[]string{"scaleset", "maxRunners"}, "maxRunners"},
	{[]string{"namespaceOverride"}, "namespaceOverride"},
	{[]string{"proxy"}, "proxy"},
	{[]string{"githubServerTLS"}, "githubServerTLS"},
	{[]string{"controllerServiceAccount"}, "controllerServiceAccount"},
	{[]string{"listenerPodTemplate"}, "listenerTemplate"},
	{[]string{"listenerMetrics"}, "listenerMetrics"},
	{[]string{"runner", "pod"}, "template"},
}

// experimental converts the values of the chart gha-runner-scale-set-experimental, by way of the stable chart's.
func (c *converter) experimental(r *release) {
	values, stable := r.values, c.made(r.values, manifest.Mapping, "")
	c.trees = append(c.trees, stable)
	for _, move := range experimentalPaths {
		last := len(move.from) - 1
		c.put(stable, move.to, c.enter(values, move.from[:last]...).Get(move.from[last]))
	}
	objectName := cmp.Or(read[string](c.tracker, values.Get("runnerScaleSetName")), r.name)
	c.put(stable, "runnerScaleSetName", values.Get("scaleset", "name"))
	c.experimentalCredentials(stable, values)
	c.experimentalMetadata(stable, c.enter(values, "resource"))
	runner := c.enter(values, "runner")
	mode := runner.Get("mode")
	c.experimentalRunner(stable, runner)
	c.drop(stable.Get("template", "spec", "serviceAccountName"), "the chart ignored it too. To use the account, name it in the pool's template.")
	c.put(stable, "template.spec.serviceAccountName", c.made(values, manifest.Null, ""))
	if mode.String() == "dind" || mode.String() == "kubernetes" {
		c.put(stable, "containerMode.type", mode)
	} else {
		c.notNeeded(mode, "the chart takes this for no mode.")
	}
	if mode.String() == "kubernetes" {
		c.experimentalHooks(stable, c.enter(runner, "kubernetesMode"), mode)
	} else {
		c.notNeeded(runner.Get("kubernetesMode"), "only the mode kubernetes uses it.")
	}
	d := c.values(&release{source: r.source, name: objectName, objectName: objectName, namespace: r.namespace, values: stable})
	if d != nil && d.Spec.Docker != nil {
		c.experimentalDaemon(d, c.enter(runner, "dind"))
	} else {
		c.notNeeded(runner.Get("dind"), "only the mode dind uses it.")
	}
}

func (c *converter) experimentalCredentials(stable, values *manifest.Node) {
	auth := values.Get("auth")
	app := c.enter(auth, "app")
	for _, part := range []struct {
		value *manifest.Node
		key   string
	}{
		{auth.Get("githubToken"), "github_token"}, {app.Get("clientId"), "github_app_id"},
		{app.Get("installationId"), "github_app_installation_id"}, {app.Get("privateKey"), "github_app_private_key"},
	} {
		if c.markHandled(part.value); !part.value.Empty() {
			c.put(stable, "githubConfigSecret."+part.key, part.value)
		}
	}
	if c.markHandled(auth.Get("secretName")); !auth.Get("secretName").Empty() {
		c.put(stable, "githubConfigSecret", auth.Get("secretName"))
	}
	if resolution := values.Get("secretResolution"); cmp.Or(resolution.Get("type").String(), "kubernetes") == "kubernetes" {
		c.markHandled(resolution)
	} else {
		c.put(stable, "keyVault", resolution)
	}
}

func (c *converter) experimentalMetadata(stable, resources *manifest.Node) {
	for _, object := range children(resources) {
		switch object.Key {
		case "all":
			metadata := c.enter(object, "metadata")
			c.put(stable, "labels", metadata.Get("labels"))
			for _, key := range []string{"labels", "annotations"} {
				c.markHandled(metadata.Get(key))
				c.put(stable, "template.metadata."+key, c.overlay(metadata.Get(key), stable.Get("template", "metadata", key)))
			}
		case "autoscalingRunnerSet", "ephemeralRunnerSet", "ephemeralRunner":
			c.put(stable, "resourceMeta."+object.Key, c.enter(object).Get("metadata"))
		default:
			if c.markHandled(object); !setsNothing(object) {
				c.drop(object, noSuchObject)
			}
		}
	}
	if labels := stable.Get("template", "metadata", "labels"); labels != nil {
		// The chart overrides its own labels, and tracking labels are reported with the set's.
		labels.Children = slices.DeleteFunc(labels.Children, func(label *manifest.Node) bool {
			own := []string{"app.kubernetes.io/name", "app.kubernetes.io/instance", "app.kubernetes.io/version", "app.kubernetes.io/managed-by", "helm.sh/chart"}
			return slices.Contains(own, label.Key) || hasAnyPrefix(label.Key, "actions.github.com/") ||
				isTrackingLabel(label.Key) && stable.Get("labels", label.Key) != nil
		})
	}
	c.put(stable, `template.metadata.labels.app\.kubernetes\.io/part-of`, c.made(stable, manifest.Scalar, "gha-rs"))
}

// setsNothing reports whether a mapping holds only empty fields, as in a copy of the chart's defaults.
func setsNothing(n *manifest.Node) bool {
	for field := range descendants(n) {
		if field.Text != "" {
			return false
		}
	}
	return true
}

// experimentalRunner puts the runner before the template's other containers. In a mode, the chart takes only its image
// and command from runner.container, and its variables from runner.env.
func (c *converter) experimentalRunner(stable, runner *manifest.Node) {
	own, container := c.enter(runner, "container"), c.made(stable, manifest.Mapping, "")
	mode := runner.Get("mode").String()
	inMode := mode == "dind" || mode == "kubernetes"
	for _, field := range children(own) {
		if inMode && field.Key != "image" && field.Key != "command" || field.Key == "name" {
			c.drop(field, "the chart ignored it too. If it should apply, add it to the pool's runner container.")
		} else {
			c.put(container, field.Key, field)
		}
	}
	if inMode {
		c.put(container, "env", runner.Get("env"))
	} else {
		c.drop(runner.Get("env"), "the chart ignored it too, as no mode is set. If it should apply, add it to the pool's runner container.")
	}
	c.put(container, "name", c.made(stable, manifest.Scalar, runnerContainer))
	if container.Get("image").Empty() {
		c.put(container, "image", c.made(stable, manifest.Scalar, "ghcr.io/actions/actions-runner:latest"))
	}
	if container.Get("command").Empty() {
		c.put(container, "command[0]", c.made(stable, manifest.Scalar, chartHome+"/run.sh"))
	}
	list := c.made(stable, manifest.List, "")
	list.Children = append([]*manifest.Node{container}, c.items(stable.Get("template", "spec", "containers"))...)
	c.put(stable, "template.spec.containers", list)
}

func (c *converter) experimentalHooks(stable, settings, mode *manifest.Node) {
	const claim = "containerMode.kubernetesModeWorkVolumeClaim"
	c.put(stable, claim+".accessModes[0]", c.made(mode, manifest.Scalar, string(corev1.ReadWriteOnce)))
	c.put(stable, claim+".storageClassName", c.made(mode, manifest.Scalar, "local-path"))
	c.put(stable, claim+".resources.requests.storage", c.made(mode, manifest.Scalar, "1Gi"))
	if own := settings.Get("workVolumeClaim"); !own.Empty() {
		c.put(stable, claim, c.overlay(stable.Get("containerMode", "kubernetesModeWorkVolumeClaim"), own))
	}
	c.markHandled(settings.Get("workVolumeClaim"))
	c.put(stable, "template.spec.serviceAccountName", settings.Get("serviceAccountName"))

	// The chart's variables come first, so those of runner.env win.
	env := c.made(mode, manifest.List, "")
	own := stable.Get("template", "spec", "containers").Children[0].Get("env")
	for _, pair := range [][2]string{{"hookPath", envHooks}, {"requireJobContainer", envRequireContainer}} {
		if c.markHandled(settings.Get(pair[0])); !settings.Get(pair[0]).Empty() && itemNamed(own, pair[1]) == nil {
			variable := c.made(mode, manifest.Mapping, "")
			c.put(variable, "name", c.made(mode, manifest.Scalar, pair[1]))
			c.put(variable, "value", settings.Get(pair[0]))
			env.Children = append(env.Children, variable)
		}
	}
	env.Children = append(env.Children, c.items(own)...)
	c.put(stable, "template.spec.containers[0].env", env)
	for _, key := range []string{"extension", "extensionRef"} {
		c.drop(settings.Get(key), "job pods lose this template. To keep it, %s, and copy the ConfigMap that it mounts.", askCluster)
	}
}

func (c *converter) experimentalDaemon(d *draft, settings *manifest.Node) {
	for _, key := range []string{"copyRunnerExternals", "dockerGroupId"} {
		c.notNeeded(settings.Get(key), "a pool always copies the externals, and lets every user of the pod use the socket.")
	}
	if socket := settings.Get("dockerSock"); socket.String() == chartDockerHost {
		c.markHandled(socket)
	} else {
		c.drop(socket, "Docker's socket is at %s. Change what uses the old path.", chartDockerHost)
	}
	spec := &d.Spec.PodTemplateSpec.Spec
	if seconds := read[string](c.tracker, settings.Get("waitForDockerInSeconds")); seconds != "" {
		env := runnerOf(spec).Env
		env[slices.IndexFunc(env, func(variable corev1.EnvVar) bool { return variable.Name == envWaitForDocker })].Value = seconds
	}
	c.notNeeded(settings.Get("container", "name"), "a pool's daemon is always named docker.")
	own := read[corev1.Container](c.tracker, settings.Get("container"))
	if len(own.Args)+len(own.Command) > 0 {
		c.warn(settings.Get("container"), "left out its command and args. Add dockerd's flags, without --host and --group, to the args "+
			"of the container named docker.")
	}
	// This chart starts the daemon after the template's init containers.
	own.Name, own.Command, own.Args = dockerContainer, nil, nil
	own.VolumeMounts = append(own.VolumeMounts, spec.InitContainers[0].VolumeMounts...)
	keepUnprivileged(own.SecurityContext)
	spec.InitContainers = append(spec.InitContainers[1:], own)
}

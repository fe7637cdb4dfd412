package podspec

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// setup is the one init container that prepares files for the others. It runs the runner's image, as its user.
type setup struct {
	steps    []string
	defaults corev1.Container
}

func (s *setup) add(script string, env ...corev1.EnvVar) {
	s.steps = append(s.steps, script)
	s.defaults.Env = append(s.defaults.Env, env...)
}

// addSetupContainer adds the setup, if any feature needs it.
func (b *builder) addSetupContainer() {
	if len(b.setup.steps) == 0 {
		return
	}
	defaults := b.setup.defaults
	defaults.Name, defaults.Image, defaults.ImagePullPolicy = setupName, b.runner.Image, b.runner.ImagePullPolicy
	defaults.Command = []string{"/bin/sh", "-ec", strings.Join(b.setup.steps, "")}
	b.runFirst(defaults)
}

// runFirst merges one of our init containers under the template's part of it, and puts it before the others.
func (b *builder) runFirst(defaults corev1.Container) {
	c := corev1.Container{Name: defaults.Name}
	if own := container(b.spec.InitContainers, c.Name); own != nil {
		c = *own
	}
	if c.Image == "" {
		c.Image, c.ImagePullPolicy = defaults.Image, cmp.Or(c.ImagePullPolicy, defaults.ImagePullPolicy)
	}
	if len(c.Command) == 0 {
		c.Command = defaults.Command
	}
	c.SecurityContext = cmp.Or(c.SecurityContext, b.runner.SecurityContext.DeepCopy())
	// It ends before the runner starts, so equal figures add nothing to the pod's, and they pass the same
	// quotas and limit ranges.
	if len(c.Resources.Requests) == 0 && len(c.Resources.Limits) == 0 {
		c.Resources.Requests = withoutDevices(b.runner.Resources.Requests)
		c.Resources.Limits = withoutDevices(b.runner.Resources.Limits)
	}
	env := newEnvironment(b.gar, &c, nil, "")
	b.keepOutput(&c, env)
	for _, variable := range defaults.Env {
		env.set(variable.Name, variable)
	}
	env.apply()
	for _, mount := range defaults.VolumeMounts {
		share(&c, mount.MountPath, mount)
	}
	b.spec.InitContainers = slices.Insert(slices.DeleteFunc(b.spec.InitContainers, named(c.Name)), 0, c)
}

func withoutDevices(resources corev1.ResourceList) corev1.ResourceList {
	plain := []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage}
	var kept corev1.ResourceList
	for name, quantity := range resources {
		if !slices.Contains(plain, name) {
			continue
		}
		if kept == nil {
			kept = corev1.ResourceList{}
		}
		kept[name] = quantity.DeepCopy()
	}
	return kept
}

package convert

import (
	"regexp"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/internal/cli/render"
)

var notInKey = regexp.MustCompile(`[^-._a-zA-Z0-9]`)

// moveCredentials points each variable that spells out a credential at a Secret that the user must make.
func (c *converter) moveCredentials(d *draft) {
	name, sources := d.Name+"-env", ""
	for container := range allContainers(&d.Spec.PodTemplateSpec.Spec) {
		for i, variable := range container.Env {
			if !render.HoldsCredential(variable.Value) {
				continue
			}
			key := notInKey.ReplaceAllString(container.Name+"."+variable.Name, "_")
			container.Env[i] = corev1.EnvVar{Name: variable.Name, ValueFrom: &corev1.EnvVarSource{
				SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: name}, Key: key},
			}}
			sources += " --from-file=" + key + "=FILE"
		}
	}
	if sources == "" {
		return
	}
	if d.Namespace != "" {
		name += " -n " + d.Namespace
	}
	c.warn(d.source, "credentials are never printed, so the variables that held one now read a Secret. Put their values in it, with no "+
		"final newline: kubectl create secret generic %s%s", name, sources)
}

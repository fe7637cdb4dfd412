package cluster

import (
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/runneroperator/runner-operator/internal/kube"
)

// environment is a container's variables, as far as the user may read their sources.
type environment struct {
	// values holds nil for a variable that is set, to a value that cannot be read.
	values map[string]*string
	// partial is set when an envFrom source cannot be read, so that any variable may be set.
	partial bool
}

func (e environment) lookup(name string) (value string, known bool) {
	found, set := e.values[name]
	if found == nil {
		return "", !set && !e.partial
	}
	return *found, true
}

// expand replaces each $(NAME), as the kubelet does. It returns nil if one cannot be known.
func (e environment) expand(text string) *string {
	for name, value := range e.values {
		if value != nil {
			text = strings.ReplaceAll(text, "$("+name+")", *value)
		}
	}
	if strings.Contains(text, "$(") {
		return nil
	}
	return &text
}

// readOperator works out a Deployment's settings as the operator would: a flag wins over a variable.
func (c *Cluster) readOperator(ctx context.Context, deployment *appsv1.Deployment) *Operator {
	manager := managerOf(deployment)
	env := c.environmentOf(ctx, deployment, manager)
	settings := Settings{}
	for _, setting := range allSettings() {
		if text, set := flagValue(slices.Concat(manager.Command, manager.Args), setting); set {
			if value := env.expand(text); value != nil {
				settings[setting] = *value
			}
		} else if value, known := env.lookup(setting.Variable); known {
			settings[setting] = value
		}
	}
	return &Operator{deployment, settings}
}

// flagValue reads a command line as package flag does: the last value wins, and a value may look like a flag.
func flagValue(args []string, setting Setting) (value string, set bool) {
	switches := []string{LeaderElection.Flag, "zap-devel", "version"}
	for i := 0; i < len(args); i++ {
		name, given, inline := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		switch {
		case name == "" || !strings.HasPrefix(args[i], "-"):
			continue
		case inline:
		case slices.Contains(switches, name):
			given = "true"
		case i+1 < len(args):
			i++
			given = args[i]
		}
		if name == setting.Flag {
			value, set = given, true
		}
	}
	return value, set
}

func (c *Cluster) environmentOf(ctx context.Context, deployment *appsv1.Deployment, manager corev1.Container) environment {
	env := environment{values: map[string]*string{}}
	for _, source := range kube.EnvFromReferences(manager.EnvFrom) {
		data, err := c.Data(ctx, source.Kind, deployment.Namespace, source.Name)
		if err != nil && !apierrors.IsNotFound(err) {
			// It may override what came before.
			env = environment{values: map[string]*string{}, partial: true}
		}
		for key, value := range data {
			env.values[source.Prefix+key] = &value
		}
	}
	for _, variable := range manager.Env {
		if variable.ValueFrom == nil {
			env.values[variable.Name] = env.expand(variable.Value)
		} else {
			env.values[variable.Name] = c.valueFrom(ctx, deployment, variable.ValueFrom)
		}
	}
	return env
}

func (c *Cluster) valueFrom(ctx context.Context, deployment *appsv1.Deployment, source *corev1.EnvVarSource) *string {
	key := func(kind kube.Kind, name, key string) *string {
		data, err := c.Data(ctx, kind, deployment.Namespace, name)
		if err != nil && !apierrors.IsNotFound(err) {
			return nil
		}
		return new(data[key])
	}
	switch {
	case source.SecretKeyRef != nil:
		return key(kube.Secret, source.SecretKeyRef.Name, source.SecretKeyRef.Key)
	case source.ConfigMapKeyRef != nil:
		return key(kube.ConfigMap, source.ConfigMapKeyRef.Name, source.ConfigMapKeyRef.Key)
	case source.FieldRef == nil:
		return nil
	case source.FieldRef.FieldPath == "metadata.namespace":
		return &deployment.Namespace
	}
	// OLM passes the watched namespaces through an annotation.
	if annotation, ok := strings.CutPrefix(source.FieldRef.FieldPath, "metadata.annotations['"); ok {
		return new(deployment.Spec.Template.Annotations[strings.TrimSuffix(annotation, "']")])
	}
	return nil
}

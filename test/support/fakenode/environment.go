package fakenode

import (
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// environment resolves a container's variables: envFrom in order, then env in order.
func (s sources) environment(pod *corev1.Pod, c *corev1.Container) (map[string]string, error) {
	env := map[string]string{}
	for _, from := range c.EnvFrom {
		data, err := s.read(sourceOf(from))
		if err != nil {
			return nil, err
		}
		for key, value := range data {
			env[from.Prefix+key] = value
		}
	}
	for _, variable := range c.Env {
		if variable.ValueFrom == nil {
			env[variable.Name] = expand(variable.Value, env)
			continue
		}
		value, found, err := s.valueFrom(pod, variable.ValueFrom)
		if err != nil {
			return nil, err
		}
		if found {
			env[variable.Name] = value
		}
	}
	return env, nil
}

func sourceOf(from corev1.EnvFromSource) source {
	if from.SecretRef != nil {
		return source{secret, from.SecretRef.Name, from.SecretRef.Optional}
	}
	return source{configMap, from.ConfigMapRef.Name, from.ConfigMapRef.Optional}
}

func (s sources) valueFrom(pod *corev1.Pod, from *corev1.EnvVarSource) (value string, found bool, err error) {
	switch {
	case from.SecretKeyRef != nil:
		return s.key(source{secret, from.SecretKeyRef.Name, from.SecretKeyRef.Optional}, from.SecretKeyRef.Key)
	case from.ConfigMapKeyRef != nil:
		return s.key(source{configMap, from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Optional}, from.ConfigMapKeyRef.Key)
	case from.FieldRef != nil:
		return field(pod, from.FieldRef.FieldPath), true, nil
	default:
		return "", false, nil
	}
}

func (s sources) key(ref source, key string) (value string, found bool, err error) {
	data, err := s.read(ref)
	value, found = data[key]
	if err == nil && !found && ref.required() {
		err = configError(fmt.Sprintf("couldn't find key %s in %s %s/%s", key, ref.kind, s.namespace, ref.name))
	}
	return value, found, err
}

// field returns a value of the downward API. The API server admits no other paths than these.
func field(pod *corev1.Pod, path string) string {
	path, key, _ := strings.Cut(strings.TrimSuffix(path, "']"), "['")
	return map[string]string{
		"metadata.name":           pod.Name,
		"metadata.namespace":      pod.Namespace,
		"metadata.uid":            string(pod.UID),
		"metadata.labels":         pod.Labels[key],
		"metadata.annotations":    pod.Annotations[key],
		"spec.nodeName":           pod.Spec.NodeName,
		"spec.serviceAccountName": pod.Spec.ServiceAccountName,
		"status.hostIP":           hostIP,
		"status.hostIPs":          hostIP,
		"status.podIP":            podIP,
		"status.podIPs":           podIP,
	}[path]
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand replaces $(NAME) where NAME is set, and $$ by $.
func expand(text string, env map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, ok := env[match[2:len(match)-1]]; ok {
			return value
		}
		return match
	})
}

func expandAll(texts []string, env map[string]string) []string {
	var expanded []string
	for _, text := range texts {
		expanded = append(expanded, expand(text, env))
	}
	return expanded
}

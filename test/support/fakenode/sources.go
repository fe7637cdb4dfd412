package fakenode

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

// sources reads the Secrets and ConfigMaps of a namespace.
type sources struct {
	ctx       context.Context
	client    typedcorev1.CoreV1Interface
	namespace string
}

func (w *worker) sources() sources {
	return sources{ctx: w.ctx, client: w.node.client.CoreV1(), namespace: w.pod.Namespace}
}

type sourceKind string

const (
	secret    sourceKind = "Secret"
	configMap sourceKind = "ConfigMap"
)

// source is a pod's reference to a Secret or ConfigMap.
type source struct {
	kind     sourceKind
	name     string
	optional *bool
}

func (r source) required() bool { return r.optional == nil || !*r.optional }

// read returns the source's data, which is empty if it is optional and missing.
func (s sources) read(ref source) (map[string]string, error) {
	data, err := s.fetch(ref)
	switch {
	case !apierrors.IsNotFound(err):
		return data, err
	case !ref.required():
		return nil, nil
	case ref.kind == secret:
		return nil, configError(fmt.Sprintf("secret %q not found", ref.name))
	default:
		return nil, configError(fmt.Sprintf("configmap %q not found", ref.name))
	}
}

func (s sources) fetch(ref source) (map[string]string, error) {
	data := map[string]string{}
	if ref.kind == secret {
		object, err := s.client.Secrets(s.namespace).Get(s.ctx, ref.name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		for key, value := range object.Data {
			data[key] = string(value)
		}
		return data, nil
	}
	object, err := s.client.ConfigMaps(s.namespace).Get(s.ctx, ref.name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return object.Data, nil
}

// checkVolumes fails if a volume that some container mounts lacks its source or a key of it.
func (s sources) checkVolumes(pod *corev1.Pod) error {
	mounted := map[string]bool{}
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for _, c := range containers {
			for _, mount := range c.VolumeMounts {
				mounted[mount.Name] = true
			}
		}
	}
	for _, volume := range pod.Spec.Volumes {
		if !mounted[volume.Name] {
			continue
		}
		err := s.checkVolume(volume.VolumeSource)
		if missing, ok := errors.AsType[configError](err); ok {
			return configError(fmt.Sprintf("MountVolume.SetUp failed for volume %q : %s", volume.Name, missing))
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (s sources) checkVolume(volume corev1.VolumeSource) error {
	switch {
	case volume.Secret != nil:
		return s.checkItems(source{secret, volume.Secret.SecretName, volume.Secret.Optional}, volume.Secret.Items)
	case volume.ConfigMap != nil:
		return s.checkItems(source{configMap, volume.ConfigMap.Name, volume.ConfigMap.Optional}, volume.ConfigMap.Items)
	case volume.Projected == nil:
		return nil
	}
	var errs []error
	for _, part := range volume.Projected.Sources {
		if part.Secret != nil {
			errs = append(errs, s.checkItems(source{secret, part.Secret.Name, part.Secret.Optional}, part.Secret.Items))
		}
		// A whole cluster publishes kube-root-ca.crt in every namespace.
		if part.ConfigMap != nil && part.ConfigMap.Name != "kube-root-ca.crt" {
			errs = append(errs, s.checkItems(source{configMap, part.ConfigMap.Name, part.ConfigMap.Optional}, part.ConfigMap.Items))
		}
	}
	return errors.Join(errs...)
}

func (s sources) checkItems(ref source, items []corev1.KeyToPath) error {
	data, err := s.read(ref)
	if err != nil || !ref.required() {
		return err
	}
	for _, item := range items {
		if _, ok := data[item.Key]; ok {
			continue
		}
		if ref.kind == secret {
			return configError("references non-existent secret key: " + item.Key)
		}
		return configError("configmap references non-existent config key: " + item.Key)
	}
	return nil
}

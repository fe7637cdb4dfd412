package kube

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// Kind is the kind of object that a Reference names.
type Kind string

// The kinds that a pod can refer to.
const (
	Secret    Kind = "Secret"
	ConfigMap Kind = "ConfigMap"
)

// Use is the field of a pod that holds a Reference.
type Use string

// The fields that can hold a Reference.
const (
	Env             Use = "env"
	EnvFrom         Use = "envFrom"
	Volume          Use = "volume"
	ImagePullSecret Use = "imagePullSecrets"
)

// Reference is one use that a pod makes of a Secret or ConfigMap in its namespace.
type Reference struct {
	Kind Kind
	Name string
	// Key is empty when the pod takes whatever keys there are.
	Key string
	// Optional is set when the pod starts without the object or the key. That is always so for an image pull Secret.
	Optional bool

	Use Use
	// UseName is the name of the volume or of the environment variable.
	UseName string
	// Prefix is what envFrom puts before each key.
	Prefix string
}

// String names the object, as in `Secret "ca"`.
func (r Reference) String() string { return fmt.Sprintf("%s %q", r.Kind, r.Name) }

// UsedBy says where the pod uses the object, as in `volume "certs"` or `envFrom`.
func (r Reference) UsedBy() string {
	if r.UseName == "" {
		return string(r.Use)
	}
	return fmt.Sprintf("%s %q", r.Use, r.UseName)
}

// References returns a pod's references: those of its init containers and containers, then of its volumes, then its
// image pull Secrets. An object appears once for each distinct use.
func References(spec *corev1.PodSpec) []Reference {
	var refs referenceList
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		refs.addEnvFrom(container.EnvFrom)
		refs.addEnv(container.Env)
	}
	for i := range spec.Volumes {
		refs.addVolume(&spec.Volumes[i])
	}
	for _, secret := range spec.ImagePullSecrets {
		refs.add(Reference{Use: ImagePullSecret}, Secret, secret.Name, new(true))
	}
	return refs
}

// EnvFromReferences returns the references of one container's envFrom.
func EnvFromReferences(sources []corev1.EnvFromSource) []Reference {
	var refs referenceList
	refs.addEnvFrom(sources)
	return refs
}

type referenceList []Reference

// add completes ref with the object that it names, and appends it unless it is a duplicate.
func (l *referenceList) add(ref Reference, kind Kind, name string, optional *bool) {
	ref.Kind, ref.Name, ref.Optional = kind, name, ptr.Deref(optional, false)
	if name != "" && !slices.Contains(*l, ref) {
		*l = append(*l, ref)
	}
}

func (l *referenceList) addEnvFrom(sources []corev1.EnvFromSource) {
	for _, source := range sources {
		ref := Reference{Use: EnvFrom, Prefix: source.Prefix}
		if s := source.SecretRef; s != nil {
			l.add(ref, Secret, s.Name, s.Optional)
		}
		if c := source.ConfigMapRef; c != nil {
			l.add(ref, ConfigMap, c.Name, c.Optional)
		}
	}
}

func (l *referenceList) addEnv(variables []corev1.EnvVar) {
	for _, variable := range variables {
		from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
		if s := from.SecretKeyRef; s != nil {
			l.add(Reference{Use: Env, UseName: variable.Name, Key: s.Key}, Secret, s.Name, s.Optional)
		}
		if c := from.ConfigMapKeyRef; c != nil {
			l.add(Reference{Use: Env, UseName: variable.Name, Key: c.Key}, ConfigMap, c.Name, c.Optional)
		}
	}
}

func (l *referenceList) addVolume(volume *corev1.Volume) {
	// The kubelet cannot mount a volume that lists a key which the object lacks, so each listed key is a reference.
	add := func(kind Kind, name string, items []corev1.KeyToPath, optional *bool) {
		ref := Reference{Use: Volume, UseName: volume.Name}
		if len(items) == 0 {
			l.add(ref, kind, name, optional)
		}
		for _, item := range items {
			ref.Key = item.Key
			l.add(ref, kind, name, optional)
		}
	}
	if s := volume.Secret; s != nil {
		add(Secret, s.SecretName, s.Items, s.Optional)
	}
	if c := volume.ConfigMap; c != nil {
		add(ConfigMap, c.Name, c.Items, c.Optional)
	}
	for _, source := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
		if s := source.Secret; s != nil {
			add(Secret, s.Name, s.Items, s.Optional)
		}
		if c := source.ConfigMap; c != nil {
			add(ConfigMap, c.Name, c.Items, c.Optional)
		}
	}
}

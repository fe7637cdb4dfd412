package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/podspec"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

const (
	placeholder = "placeholder"
	// samplePod names the pod that is built only to see what it refers to.
	samplePod = "demo-sample-pod"
)

// personalTokenVariables are where images look for a token with which to register themselves.
var personalTokenVariables = []string{"GH_TOKEN", "ACCESS_TOKEN"}

// supplyPodNeeds creates what the pool's pods refer to and the manifest does not hold.
func (f *fitting) supplyPodNeeds(ctx context.Context) error {
	pod, err := podspec.Build(f.pool, podspec.Inputs{RunnerImage: defaultImage, DockerImage: "docker:dind", WebURL: f.GitHub.URL}, samplePod)
	if err != nil {
		return err
	}
	errs := []error{f.supplyCABundle(ctx), f.supplyClasses(ctx, &pod.Spec), f.supplyAccount(ctx, pod.Spec.ServiceAccountName)}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		errs = append(errs, f.supplyEnvironment(ctx, container))
	}
	for _, volume := range pod.Spec.Volumes {
		errs = append(errs, f.supplyVolume(ctx, volume.VolumeSource))
	}
	return errors.Join(errs...)
}

func (f *fitting) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: f.pool.Namespace, Name: name}
}

// create makes an object unless it exists.
func (f *fitting) create(ctx context.Context, kind string, object client.Object) error {
	err := f.Client.Get(ctx, client.ObjectKeyFromObject(object), object)
	if !apierrors.IsNotFound(err) {
		return err
	}
	f.note("Supplied the %s %s.", kind, object.GetName())
	return f.Client.Create(ctx, object)
}

func (f *fitting) supplyCABundle(ctx context.Context) error {
	ref := f.pool.Spec.CABundleRef
	if ref == nil {
		return nil
	}
	bundle := &corev1.ConfigMap{ObjectMeta: f.meta(ref.Name)}
	_, err := controllerutil.CreateOrUpdate(ctx, f.Client, bundle, func() error {
		if _, err := cert.ParseCertsPEM([]byte(bundle.Data[ref.Key])); err == nil {
			return nil
		}
		certificates, _, err := cert.GenerateSelfSignedCertKey("demo.example", nil, nil)
		bundle.Data = with(bundle.Data, ref.Key, string(certificates))
		f.note("The ConfigMap %s holds a made-up certificate.", ref.Name)
		return err
	})
	return err
}

func (f *fitting) supplyClasses(ctx context.Context, spec *corev1.PodSpec) error {
	var errs []error
	if name := spec.PriorityClassName; name != "" {
		errs = append(errs, f.create(ctx, "PriorityClass", &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	}
	if name := spec.RuntimeClassName; name != nil {
		errs = append(errs, f.create(ctx, "RuntimeClass", &nodev1.RuntimeClass{ObjectMeta: metav1.ObjectMeta{Name: *name}, Handler: "runc"}))
	}
	return errors.Join(errs...)
}

func (f *fitting) supplyAccount(ctx context.Context, name string) error {
	if name == "" {
		name = "default"
	}
	if err := f.create(ctx, "ServiceAccount", &corev1.ServiceAccount{ObjectMeta: f.meta(name)}); err != nil || f.pool.Spec.KubernetesJobs == nil {
		return err
	}
	role := f.meta(f.pool.Name + "-demo-jobs")
	return errors.Join(
		f.create(ctx, "Role", &rbacv1.Role{ObjectMeta: role, Rules: []rbacv1.PolicyRule{{
			APIGroups: []string{"", "batch"},
			Resources: []string{"pods", "pods/exec", "pods/log", "secrets", "jobs"},
			Verbs:     []string{"get", "list", "watch", "create", "delete"},
		}}}),
		f.create(ctx, "RoleBinding", &rbacv1.RoleBinding{
			ObjectMeta: role,
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: f.pool.Namespace, Name: name}},
			RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: role.Name},
		}),
	)
}

func (f *fitting) supplyEnvironment(ctx context.Context, container corev1.Container) error {
	var errs []error
	for _, from := range container.EnvFrom {
		if from.SecretRef != nil {
			errs = append(errs, f.supplySecret(ctx, from.SecretRef.Name))
		} else if from.ConfigMapRef != nil {
			errs = append(errs, f.supplyConfigMap(ctx, from.ConfigMapRef.Name))
		}
	}
	for _, variable := range container.Env {
		from, isToken := variable.ValueFrom, slices.Contains(personalTokenVariables, variable.Name)
		switch {
		case from == nil && isToken:
			f.GitHub.AddToken(fakegithub.TokenSpec{Value: variable.Value})
		case from == nil:
		case from.ConfigMapKeyRef != nil:
			errs = append(errs, f.supplyConfigMap(ctx, from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Key))
		case from.SecretKeyRef == nil || f.isOperators(from.SecretKeyRef.Name):
		case isToken:
			f.note("The runner's %s is a token for the stand-in.", variable.Name)
			errs = append(errs, f.putSecretKey(ctx, from.SecretKeyRef.Name, from.SecretKeyRef.Key, f.Token))
		case variable.Name == v1alpha1.KeyRunnerToken:
			f.note("The runner's %s is a registration token for the stand-in.", variable.Name)
			errs = append(errs, f.putSecretKey(ctx, from.SecretKeyRef.Name, from.SecretKeyRef.Key, f.GitHub.RegistrationToken(scopeOf(&f.pool.Spec))))
		default:
			errs = append(errs, f.supplySecret(ctx, from.SecretKeyRef.Name, from.SecretKeyRef.Key))
		}
	}
	return errors.Join(errs...)
}

func (f *fitting) supplyVolume(ctx context.Context, volume corev1.VolumeSource) error {
	var errs []error
	switch {
	case volume.Secret != nil:
		return f.supplySecret(ctx, volume.Secret.SecretName, keysOf(volume.Secret.Items)...)
	case volume.ConfigMap != nil:
		return f.supplyConfigMap(ctx, volume.ConfigMap.Name, keysOf(volume.ConfigMap.Items)...)
	case volume.Projected != nil:
		for _, part := range volume.Projected.Sources {
			if part.Secret != nil {
				errs = append(errs, f.supplySecret(ctx, part.Secret.Name, keysOf(part.Secret.Items)...))
			} else if part.ConfigMap != nil {
				errs = append(errs, f.supplyConfigMap(ctx, part.ConfigMap.Name, keysOf(part.ConfigMap.Items)...))
			}
		}
	}
	return errors.Join(errs...)
}

func keysOf(items []corev1.KeyToPath) (keys []string) {
	for _, item := range items {
		keys = append(keys, item.Key)
	}
	return keys
}

// isOperators reports whether only the operator should make a Secret. Supplying another pool's would hide a mistake.
func (f *fitting) isOperators(secret string) bool {
	return secret == samplePod || strings.HasSuffix(secret, "-regtoken")
}

// supplySecret makes sure that a Secret exists with these keys.
func (f *fitting) supplySecret(ctx context.Context, name string, keys ...string) error {
	if f.isOperators(name) {
		return nil
	}
	secret := &corev1.Secret{ObjectMeta: f.meta(name)}
	return f.fill(ctx, "Secret", secret, func() {
		for _, key := range keys {
			if _, ok := secret.Data[key]; !ok {
				secret.Data = with(secret.Data, key, []byte(placeholder))
			}
		}
	})
}

// supplyConfigMap makes sure that a ConfigMap exists with these keys.
func (f *fitting) supplyConfigMap(ctx context.Context, name string, keys ...string) error {
	configMap := &corev1.ConfigMap{ObjectMeta: f.meta(name)}
	return f.fill(ctx, "ConfigMap", configMap, func() {
		for _, key := range keys {
			if _, ok := configMap.Data[key]; !ok {
				configMap.Data = with(configMap.Data, key, placeholder)
			}
		}
	})
}

func (f *fitting) fill(ctx context.Context, kind string, object client.Object, addKeys func()) error {
	result, err := controllerutil.CreateOrUpdate(ctx, f.Client, object, func() error {
		addKeys()
		return nil
	})
	if result == controllerutil.OperationResultCreated {
		f.note("Supplied the %s %s, with placeholders for what the pod reads.", kind, object.GetName())
	}
	return err
}

// putSecretKey sets one key of a Secret, and keeps the others.
func (f *fitting) putSecretKey(ctx context.Context, name, key, value string) error {
	return f.editSecret(ctx, name, func(secret *corev1.Secret) { secret.Data = with(secret.Data, key, []byte(value)) })
}

// replaceCredentials puts the stand-in's token in place of whatever credentials a Secret holds.
func (f *fitting) replaceCredentials(ctx context.Context, name string) error {
	return f.editSecret(ctx, name, func(secret *corev1.Secret) {
		for _, key := range []string{v1alpha1.KeyAppID, v1alpha1.KeyAppInstallationID, v1alpha1.KeyAppPrivateKey} {
			delete(secret.Data, key)
		}
		secret.Data = with(secret.Data, v1alpha1.KeyToken, []byte(f.Token))
	})
}

func (f *fitting) editSecret(ctx context.Context, name string, edit func(*corev1.Secret)) error {
	secret := &corev1.Secret{ObjectMeta: f.meta(name)}
	_, err := controllerutil.CreateOrUpdate(ctx, f.Client, secret, func() error {
		edit(secret)
		return nil
	})
	return err
}

func with[V any](data map[string]V, key string, value V) map[string]V {
	if data == nil {
		data = map[string]V{}
	}
	data[key] = value
	return data
}

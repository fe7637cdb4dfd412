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
	"github.com/runneroperator/runner-operator/internal/kube"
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

// ensurePodDependencies creates what the pool's pods refer to and the manifest does not hold.
func (a *adapter) ensurePodDependencies(ctx context.Context) error {
	pod, err := podspec.Build(a.pool, podspec.Inputs{RunnerImage: defaultImage, DockerImage: "docker:dind", WebURL: a.GitHub.URL}, samplePod)
	if err != nil {
		return err
	}
	errs := []error{a.ensureCABundle(ctx), a.ensureClasses(ctx, &pod.Spec), a.ensureServiceAccount(ctx, pod.Spec.ServiceAccountName)}
	for _, ref := range kube.References(&pod.Spec) {
		errs = append(errs, a.ensureReference(ctx, ref))
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, variable := range container.Env {
			if variable.ValueFrom == nil && slices.Contains(personalTokenVariables, variable.Name) {
				a.GitHub.AddToken(fakegithub.TokenSpec{Value: variable.Value})
			}
		}
	}
	return errors.Join(errs...)
}

func (a *adapter) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: a.pool.Namespace, Name: name}
}

// create makes an object unless it exists.
func (a *adapter) create(ctx context.Context, kind string, object client.Object) error {
	err := a.Client.Get(ctx, client.ObjectKeyFromObject(object), object)
	if !apierrors.IsNotFound(err) {
		return err
	}
	a.report("Created the %s %s.", kind, object.GetName())
	return a.Client.Create(ctx, object)
}

func (a *adapter) ensureCABundle(ctx context.Context) error {
	ref := a.pool.Spec.CABundleRef
	if ref == nil {
		return nil
	}
	bundle := &corev1.ConfigMap{ObjectMeta: a.meta(ref.Name)}
	_, err := controllerutil.CreateOrUpdate(ctx, a.Client, bundle, func() error {
		if _, err := cert.ParseCertsPEM([]byte(bundle.Data[ref.Key])); err == nil {
			return nil
		}
		certificates, _, err := cert.GenerateSelfSignedCertKey("demo.example", nil, nil)
		bundle.Data = with(bundle.Data, ref.Key, string(certificates))
		a.report("The ConfigMap %s holds a made-up certificate.", ref.Name)
		return err
	})
	return err
}

func (a *adapter) ensureClasses(ctx context.Context, spec *corev1.PodSpec) error {
	var errs []error
	if name := spec.PriorityClassName; name != "" {
		errs = append(errs, a.create(ctx, "PriorityClass", &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	}
	if name := spec.RuntimeClassName; name != nil {
		errs = append(errs, a.create(ctx, "RuntimeClass", &nodev1.RuntimeClass{ObjectMeta: metav1.ObjectMeta{Name: *name}, Handler: "runc"}))
	}
	return errors.Join(errs...)
}

func (a *adapter) ensureServiceAccount(ctx context.Context, name string) error {
	if name == "" {
		name = "default"
	}
	if err := a.create(ctx, "ServiceAccount", &corev1.ServiceAccount{ObjectMeta: a.meta(name)}); err != nil || a.pool.Spec.KubernetesJobs == nil {
		return err
	}
	role := a.meta(a.pool.Name + "-demo-jobs")
	return errors.Join(
		a.create(ctx, "Role", &rbacv1.Role{ObjectMeta: role, Rules: []rbacv1.PolicyRule{{
			APIGroups: []string{"", "batch"},
			Resources: []string{"pods", "pods/exec", "pods/log", "secrets", "jobs"},
			Verbs:     []string{"get", "list", "watch", "create", "delete"},
		}}}),
		a.create(ctx, "RoleBinding", &rbacv1.RoleBinding{
			ObjectMeta: role,
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: a.pool.Namespace, Name: name}},
			RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: role.Name},
		}),
	)
}

func (a *adapter) ensureReference(ctx context.Context, ref kube.Reference) error {
	switch {
	case ref.Kind == kube.ConfigMap:
		return a.ensureConfigMap(ctx, ref.Name, ref.Key)
	case ref.Use == kube.ImagePullSecret || a.createdByOperator(ref.Name):
		return nil
	case ref.Use == kube.Env && slices.Contains(personalTokenVariables, ref.UseName):
		a.report("The runner's %s is a token for the fake GitHub.", ref.UseName)
		return a.putSecretKey(ctx, ref.Name, ref.Key, a.Token)
	case ref.Use == kube.Env && ref.UseName == v1alpha1.KeyRunnerToken:
		a.report("The runner's %s is a registration token for the fake GitHub.", ref.UseName)
		return a.putSecretKey(ctx, ref.Name, ref.Key, a.GitHub.RegistrationToken(scopeOf(&a.pool.Spec)))
	default:
		return a.ensureSecret(ctx, ref.Name, ref.Key)
	}
}

// createdByOperator reports whether only the operator should make a Secret. Creating another pool's would hide an error.
func (a *adapter) createdByOperator(secret string) bool {
	return secret == samplePod || strings.HasSuffix(secret, "-regtoken")
}

// ensureSecret creates a Secret if it is missing, and adds the key unless that is empty.
func (a *adapter) ensureSecret(ctx context.Context, name, key string) error {
	secret := &corev1.Secret{ObjectMeta: a.meta(name)}
	return a.fill(ctx, "Secret", secret, func() {
		if _, ok := secret.Data[key]; !ok && key != "" {
			secret.Data = with(secret.Data, key, []byte(placeholder))
		}
	})
}

// ensureConfigMap creates a ConfigMap if it is missing, and adds the key unless that is empty.
func (a *adapter) ensureConfigMap(ctx context.Context, name, key string) error {
	configMap := &corev1.ConfigMap{ObjectMeta: a.meta(name)}
	return a.fill(ctx, "ConfigMap", configMap, func() {
		if _, ok := configMap.Data[key]; !ok && key != "" {
			configMap.Data = with(configMap.Data, key, placeholder)
		}
	})
}

func (a *adapter) fill(ctx context.Context, kind string, object client.Object, addKeys func()) error {
	result, err := controllerutil.CreateOrUpdate(ctx, a.Client, object, func() error {
		addKeys()
		return nil
	})
	if result == controllerutil.OperationResultCreated {
		a.report("Created the %s %s, with placeholders for what the pod reads.", kind, object.GetName())
	}
	return err
}

// putSecretKey sets one key of a Secret, and keeps the others.
func (a *adapter) putSecretKey(ctx context.Context, name, key, value string) error {
	return a.editSecret(ctx, name, func(secret *corev1.Secret) { secret.Data = with(secret.Data, key, []byte(value)) })
}

// replaceCredentials puts the fake GitHub's token in place of whatever credentials a Secret holds.
func (a *adapter) replaceCredentials(ctx context.Context, name string) error {
	return a.editSecret(ctx, name, func(secret *corev1.Secret) {
		for _, key := range []string{v1alpha1.KeyAppID, v1alpha1.KeyAppInstallationID, v1alpha1.KeyAppPrivateKey} {
			delete(secret.Data, key)
		}
		secret.Data = with(secret.Data, v1alpha1.KeyToken, []byte(a.Token))
	})
}

func (a *adapter) editSecret(ctx context.Context, name string, edit func(*corev1.Secret)) error {
	secret := &corev1.Secret{ObjectMeta: a.meta(name)}
	_, err := controllerutil.CreateOrUpdate(ctx, a.Client, secret, func() error {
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

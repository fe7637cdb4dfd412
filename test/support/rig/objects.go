package rig

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/yaml"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/controlplane"
)

// Decode reads the objects of a manifest, in YAML or JSON, with lists unpacked.
func Decode(manifest string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	documents := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(strings.TrimPrefix(manifest, "\ufeff"))))
	for number := 1; ; number++ {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err == nil {
			objects, err = appendDocument(objects, document)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
	}
}

func appendDocument(objects []*unstructured.Unstructured, document []byte) ([]*unstructured.Unstructured, error) {
	data, err := yaml.YAMLToJSON(document)
	if err != nil || string(data) == "null" {
		return objects, err
	}
	object := &unstructured.Unstructured{}
	if object.UnmarshalJSON(data) != nil || object.GetAPIVersion() == "" {
		return nil, errors.New("it is not a Kubernetes object: give it apiVersion and kind")
	}
	if !object.IsList() {
		return append(objects, object), nil
	}
	err = object.EachListItem(func(item runtime.Object) error {
		objects = append(objects, item.(*unstructured.Unstructured))
		return nil
	})
	return objects, err
}

// Key names an object in the Env's namespace. A name of the form namespace/name reaches into another.
func (e *Env) Key(name string) client.ObjectKey {
	if namespace, name, found := strings.Cut(name, "/"); found {
		return client.ObjectKey{Namespace: namespace, Name: name}
	}
	return client.ObjectKey{Namespace: e.Namespace, Name: name}
}

// Apply applies a manifest on the server's side. Objects that name no namespace go into the Env's.
func (e *Env) Apply(ctx context.Context, manifest string) error {
	objects, err := Decode(manifest)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if err := e.ApplyObject(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

// ApplyObject applies one object, as Apply does.
func (e *Env) ApplyObject(ctx context.Context, object *unstructured.Unstructured) error {
	if object.GetNamespace() == "" {
		object.SetNamespace(e.Namespace)
	}
	err := e.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner(controlplane.AdminAgent), client.ForceOwnership)
	if err != nil {
		return fmt.Errorf("applying %s %q: %w", object.GetKind(), object.GetName(), err)
	}
	return nil
}

// PutSecret creates a Secret, or replaces its data.
func (e *Env) PutSecret(ctx context.Context, name string, data map[string]string) error {
	key := e.Key(name)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, e.Client, secret, func() error {
		secret.Data, secret.StringData = nil, data
		return nil
	})
	return err
}

// Pool reads a pool.
func (e *Env) Pool(ctx context.Context, name string) (*v1alpha1.GithubActionRunner, error) {
	pool := &v1alpha1.GithubActionRunner{}
	return pool, e.Client.Get(ctx, e.Key(name), pool)
}

// EditPool changes a pool, and sends only what changed.
func (e *Env) EditPool(ctx context.Context, name string, edit func(*v1alpha1.GithubActionRunner)) error {
	pool, err := e.Pool(ctx, name)
	if err != nil {
		return err
	}
	before := pool.DeepCopy()
	edit(pool)
	return e.Client.Patch(ctx, pool, client.MergeFrom(before))
}

// DeletePool asks for a pool's deletion, and does not wait for it.
func (e *Env) DeletePool(ctx context.Context, name string, options ...client.DeleteOption) error {
	key := e.Key(name)
	return e.Client.Delete(ctx, &v1alpha1.GithubActionRunner{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}, options...)
}

// Pods returns the pods that bear a pool's label, dead and terminating ones too, oldest first.
func (e *Env) Pods(ctx context.Context, pool string) ([]*corev1.Pod, error) {
	key := e.Key(pool)
	var list corev1.PodList
	if err := e.Client.List(ctx, &list, client.InNamespace(key.Namespace), client.MatchingLabels{v1alpha1.LabelPool: key.Name}); err != nil {
		return nil, err
	}
	pods := make([]*corev1.Pod, len(list.Items))
	for i := range list.Items {
		pods[i] = &list.Items[i]
	}
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return pods, nil
}

// Events returns the events about a pool.
func (e *Env) Events(ctx context.Context, pool string) ([]corev1.Event, error) {
	key := e.Key(pool)
	var list corev1.EventList
	err := e.Client.List(ctx, &list, client.InNamespace(key.Namespace),
		client.MatchingFields{"involvedObject.kind": v1alpha1.Kind, "involvedObject.name": key.Name})
	return list.Items, err
}

// Condition returns a pool's condition, or the zero one.
func Condition(pool *v1alpha1.GithubActionRunner, conditionType string) metav1.Condition {
	if condition := meta.FindStatusCondition(pool.Status.Conditions, conditionType); condition != nil {
		return *condition
	}
	return metav1.Condition{}
}

// RunnerContainer returns the container named runner, else the first, or nil if there is none.
func RunnerContainer(spec *corev1.PodSpec) *corev1.Container {
	if len(spec.Containers) == 0 {
		return nil
	}
	return &spec.Containers[max(0, slices.IndexFunc(spec.Containers, func(c corev1.Container) bool { return c.Name == "runner" }))]
}

// Dead reports whether a pod's runner has ended for good.
func Dead(pod *corev1.Pod) bool {
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return true
	}
	for _, status := range pod.Status.ContainerStatuses {
		if end := status.State.Terminated; end != nil && status.Name == RunnerContainer(&pod.Spec).Name {
			policy := pod.Spec.RestartPolicy
			return pod.DeletionTimestamp != nil || policy == corev1.RestartPolicyNever || policy == corev1.RestartPolicyOnFailure && end.ExitCode == 0
		}
	}
	return false
}

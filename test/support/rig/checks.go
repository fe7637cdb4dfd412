package rig

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// Check fails if something has happened that no run allows: a pod beyond maxRunners, a shared cache volume, an operator's
// crash or panic, or an exchange with GitHub that its OpenAPI description rules out.
func (e *Env) Check(ctx context.Context) error {
	errs := []error{e.Crashes(), e.Panics()}
	for _, violation := range slices.Concat(e.MaxRunnersViolations(ctx), e.SharedVolumes(), e.SpecViolations()) {
		errs = append(errs, errors.New(violation))
	}
	return errors.Join(errs...)
}

// Panics fails with the first panic that each operator has recovered from, or died of.
func (e *Env) Panics() error {
	var errs []error
	for _, o := range e.Operators() {
		for line := range strings.Lines(o.Log()) {
			if strings.Contains(line, "Observed a panic") || strings.HasPrefix(line, "panic: ") {
				errs = append(errs, fmt.Errorf("%s panicked: %s", o.Name, strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(line)))
				break
			}
		}
	}
	return errors.Join(errs...)
}

// SpecViolations describes each exchange with GitHub that broke its OpenAPI description. It needs GITHUB_SPEC_DIR.
func (e *Env) SpecViolations() []string {
	if e.spec == nil {
		return nil
	}
	return e.spec.Violations()
}

// Leftovers names all that is left of the Env's pools: the pools, what has their label or an owner, and every
// registration and scale set at GitHub. It skips the names in notOwned.
func (e *Env) Leftovers(ctx context.Context, notOwned ...string) ([]string, error) {
	var left []string
	add := func(kind, name string) {
		if !slices.Contains(notOwned, name) {
			left = append(left, kind+" "+name)
		}
	}
	kinds := []schema.GroupVersionKind{
		v1alpha1.GroupVersion.WithKind(v1alpha1.Kind),
		corev1.SchemeGroupVersion.WithKind("Pod"),
		corev1.SchemeGroupVersion.WithKind("Secret"),
		corev1.SchemeGroupVersion.WithKind("ConfigMap"),
		corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim"),
		appsv1.SchemeGroupVersion.WithKind("ControllerRevision"),
		policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget"),
	}
	for _, namespace := range e.Namespaces() {
		for _, kind := range kinds {
			var list metav1.PartialObjectMetadataList
			list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
			if err := e.Client.List(ctx, &list, client.InNamespace(namespace)); err != nil {
				return nil, err
			}
			for _, object := range list.Items {
				if kind.Kind == v1alpha1.Kind || madeForPool(&object) {
					add(kind.Kind, object.Name)
				}
			}
		}
	}
	for _, runner := range slices.DeleteFunc(e.GitHub.Runners(), IsOthersRunner) {
		add("registration", runner.Name)
	}
	for _, set := range e.GitHub.ScaleSets() {
		add("scale set", set.Name)
	}
	return left, nil
}

// madeForPool also knows an object that an operator created and forgot to mark.
func madeForPool(object metav1.Object) bool {
	unmarked := len(object.GetManagedFields()) > 0 && !madeByTest(object)
	return unmarked || object.GetLabels()[v1alpha1.LabelPool] != "" || len(object.GetOwnerReferences()) > 0
}

// WaitUntilNothingLeft waits until there are no Leftovers.
func (e *Env) WaitUntilNothingLeft(ctx context.Context, notOwned ...string) error {
	return e.WaitFor(ctx, "nothing to be left", func() (bool, error) {
		left, err := e.Leftovers(ctx, notOwned...)
		if len(left) > 0 {
			err = fmt.Errorf("still there: %s", strings.Join(left[:min(len(left), maxDescribed)], ", "))
		}
		return err == nil, err
	})
}

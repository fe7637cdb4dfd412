package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// appliedKinds are what a pool's pods may depend on. Some other kinds would have the control plane call out.
var appliedKinds = []string{
	"Namespace", "Secret", "ConfigMap", "ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding",
	"LimitRange", "ResourceQuota", "PriorityClass", "RuntimeClass", "NetworkPolicy",
}

// manifest is a user's own file.
type manifest struct {
	path          string
	pools, others []*unstructured.Unstructured
}

func readManifest(path string) (*manifest, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the manifest: %w", err)
	}
	objects, err := rig.Decode(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	m := &manifest{path: path}
	for _, object := range objects {
		switch {
		case object.GetKind() != v1alpha1.Kind:
			m.others = append(m.others, object)
		case object.GetAPIVersion() != v1alpha1.GroupVersion.String():
			return nil, fmt.Errorf("%s: pool %q has apiVersion %s: change it to %s", path, object.GetName(), object.GetAPIVersion(), v1alpha1.GroupVersion)
		default:
			m.pools = append(m.pools, object)
		}
		stripClusterFields(object)
	}
	if len(m.pools) == 0 {
		return nil, fmt.Errorf("%s holds no %s: see config/samples for some, or turn ARC's resources into one with \"convert\"", path, v1alpha1.Kind)
	}
	return m, nil
}

// stripClusterFields drops what ties an object that was read from a cluster to that cluster.
func stripClusterFields(object *unstructured.Unstructured) {
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "ownerReferences", "finalizers"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	delete(object.Object, "status")
}

// showOwn runs a user's pools, one after the other.
func (d *demo) showOwn(ctx context.Context, m *manifest, operator rig.OperatorOptions) error {
	d.printf("\n== %s\n", m.path)
	if err := d.applyOthers(ctx, m); err != nil {
		return fmt.Errorf("%s: %w", m.path, err)
	}
	pools, err := d.admit(ctx, m)
	if err != nil {
		return err
	}
	app := d.GitHub.AddApp()
	operator.Env = rigtest.AppVariables(app)
	if _, err := d.StartOperator(ctx, operator); err != nil {
		return err
	}

	for i, pool := range pools {
		d.printf("\n== Pool %s/%s (%d of %d)\n", pool.Namespace, pool.Name, i+1, len(pools))
		if err := (&adapter{demo: d, pool: pool, app: app}).adapt(ctx); err != nil {
			return fmt.Errorf("preparing pool %s: %w", pool.Name, err)
		}
		object := m.pools[i]
		if object.Object["spec"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&pool.Spec); err != nil {
			return err
		}
		if template := pool.Spec.PodTemplateSpec; template != nil && template.Spec.Containers == nil {
			// A PodSpec always writes this field, and the schema refuses its null.
			unstructured.RemoveNestedField(object.Object, "spec", "podTemplateSpec", "spec", "containers")
		}
		if err := d.walkThrough(ctx, object, allSteps); err != nil {
			return err
		}
	}
	return nil
}

// applyOthers makes the namespaces, and applies what the manifest holds besides pools.
func (d *demo) applyOthers(ctx context.Context, m *manifest) error {
	for _, object := range slices.Concat(m.others, m.pools) {
		if namespace := object.GetNamespace(); namespace != "" && !slices.Contains(d.Namespaces(), namespace) {
			if err := d.AddNamespace(ctx, namespace); err != nil {
				return err
			}
			d.printf("  Created the namespace %s.", namespace)
		}
	}
	for _, object := range m.others {
		if !slices.Contains(appliedKinds, object.GetKind()) {
			d.printf("  Left out the %s %s, which no pool needs here.", object.GetKind(), object.GetName())
			continue
		}
		if err := d.ApplyObject(ctx, object); err != nil {
			return err
		}
		d.printf("  Applied the %s %s.", object.GetKind(), object.GetName())
	}
	return nil
}

// admit has the API server validate each pool as it was written, and returns them with their defaults.
func (d *demo) admit(ctx context.Context, m *manifest) ([]*v1alpha1.GithubActionRunner, error) {
	var pools []*v1alpha1.GithubActionRunner
	var errorList string
	for _, object := range m.pools {
		if object.GetNamespace() == "" {
			object.SetNamespace(d.Namespace)
		}
		stored, pool := object.DeepCopy(), &v1alpha1.GithubActionRunner{}
		err := d.Client.Create(ctx, stored, client.DryRunAll, client.FieldValidation("Strict"))
		if err == nil {
			err = runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, pool)
		}
		switch {
		case err != nil:
			errorList += fmt.Sprintf("\n  %s: %v", object.GetName(), err)
		case pool.Spec.PodTemplateSpec != nil && pool.Spec.PodTemplateSpec.DecodeError != "":
			errorList += fmt.Sprintf("\n  %s: podTemplateSpec: %s", object.GetName(), pool.Spec.PodTemplateSpec.DecodeError)
		}
		pools = append(pools, pool)
	}
	if errorList != "" {
		return nil, fmt.Errorf("%s holds pools that Kubernetes refuses:%s", m.path, errorList)
	}
	d.printf("  The API server accepts %s.", count(len(pools), "pool"))
	return pools, nil
}

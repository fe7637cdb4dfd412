package rig

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/test/support/controlplane"
)

const roleFile = "config/rbac/role.yaml"

// Permissions is what an operator may do.
type Permissions struct {
	// Cluster holds everywhere, and Namespace in the Env's own namespace.
	Cluster, Namespace []rbacv1.PolicyRule
}

// ShippedPermissions returns the rules of config/rbac/role.yaml.
func ShippedPermissions() (Permissions, error) {
	root, err := controlplane.ProjectRoot()
	if err != nil {
		return Permissions{}, err
	}
	manifest, err := os.ReadFile(filepath.Join(root, roleFile))
	if err != nil {
		return Permissions{}, err
	}
	objects, err := Decode(string(manifest))
	if err != nil {
		return Permissions{}, fmt.Errorf("reading %s: %w", roleFile, err)
	}
	var permissions Permissions
	for _, object := range objects {
		var role rbacv1.Role
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &role); err != nil {
			return Permissions{}, fmt.Errorf("reading %s: %w", roleFile, err)
		}
		if role.Kind == "ClusterRole" {
			permissions.Cluster = append(permissions.Cluster, role.Rules...)
		} else {
			permissions.Namespace = append(permissions.Namespace, role.Rules...)
		}
	}
	return permissions, nil
}

// Without returns the permissions less all on one resource, such as poddisruptionbudgets.
func (r Permissions) Without(resource string) Permissions {
	strip := func(rules []rbacv1.PolicyRule) (kept []rbacv1.PolicyRule) {
		for _, rule := range rules {
			all := rule.Resources
			rule.Resources = nil
			for _, name := range all {
				if name != resource {
					rule.Resources = append(rule.Resources, name)
				}
			}
			if len(rule.Resources) > 0 {
				kept = append(kept, rule)
			}
		}
		return kept
	}
	return Permissions{Cluster: strip(r.Cluster), Namespace: strip(r.Namespace)}
}

// user is the name under which this Env's operators act.
func (e *Env) user() string { return "operator-" + e.Namespace }

// grant gives the operators their permissions, and waits until they hold.
func (e *Env) grant(ctx context.Context, permissions Permissions) error {
	subjects := []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: e.user()}}
	everywhere := metav1.ObjectMeta{Name: e.user()}
	atHome := metav1.ObjectMeta{Name: e.user(), Namespace: e.Namespace}
	for _, object := range []client.Object{
		&rbacv1.ClusterRole{ObjectMeta: everywhere, Rules: permissions.Cluster},
		&rbacv1.ClusterRoleBinding{ObjectMeta: everywhere, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: e.user()}},
		&rbacv1.Role{ObjectMeta: atHome, Rules: permissions.Namespace},
		&rbacv1.RoleBinding{ObjectMeta: atHome, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: e.user()}},
	} {
		if err := e.Client.Create(ctx, object); err != nil {
			return fmt.Errorf("granting the operator its permissions: %w", err)
		}
	}
	if err := e.awaitRules(ctx, "", permissions.Cluster); err != nil {
		return err
	}
	return e.awaitRules(ctx, e.Namespace, permissions.Namespace)
}

// awaitRules waits until the authorizer, which reads from a cache, knows the last of the rules.
func (e *Env) awaitRules(ctx context.Context, namespace string, rules []rbacv1.PolicyRule) error {
	if len(rules) == 0 || len(rules[len(rules)-1].Resources) == 0 {
		return nil
	}
	rule := rules[len(rules)-1]
	wanted := &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: rule.Verbs[0], Group: rule.APIGroups[0]}
	wanted.Resource, wanted.Subresource, _ = strings.Cut(rule.Resources[0], "/")
	if len(rule.ResourceNames) > 0 {
		wanted.Name = rule.ResourceNames[0]
	}
	return e.WaitFor(ctx, "the operator's permissions to take effect", func() (bool, error) {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: e.user(), ResourceAttributes: wanted}}
		err := e.Client.Create(ctx, review)
		return review.Status.Allowed, err
	})
}

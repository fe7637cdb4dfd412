package packaging

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/config/crd"
)

// clusterServiceVersion is the part of OLM's type that these tests read.
type clusterServiceVersion struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		Version                   string
		RelatedImages             []struct{ Image string }
		CustomResourceDefinitions struct {
			Owned []struct{ SpecDescriptors, StatusDescriptors []struct{ Path string } }
		}
		Install struct {
			Spec struct {
				Deployments                     []struct{ Spec appsv1.DeploymentSpec }
				Permissions, ClusterPermissions []struct{ Rules []rbacv1.PolicyRule }
			}
		}
	}
}

func readCSV(t *testing.T) clusterServiceVersion {
	t.Helper()
	raw, err := parse(t, readFile(t, root+"bundle/manifests/runner-operator.clusterserviceversion.yaml"))[0].MarshalJSON()
	must(t, err)
	var csv clusterServiceVersion
	must(t, json.Unmarshal(raw, &csv))
	return csv
}

// route is one way to install the operator.
type route struct {
	objects manifests
	pod     corev1.PodTemplateSpec
	rules   []rbacv1.PolicyRule
}

func plainRoute(t *testing.T, objects manifests) route {
	t.Helper()
	return route{objects, operatorPod(t, objects), operatorRules(t, objects)}
}

func operatorRules(t *testing.T, objects manifests) []rbacv1.PolicyRule {
	t.Helper()
	return slices.Concat(find[rbacv1.ClusterRole](t, objects, "ClusterRole", "runner-operator").Rules,
		find[rbacv1.Role](t, objects, "Role", "leader-election").Rules)
}

func forEachRoute(t *testing.T, check func(*testing.T, route)) {
	t.Run("chart", func(t *testing.T) { check(t, plainRoute(t, render(t))) })
	t.Run("manifest", func(t *testing.T) { check(t, plainRoute(t, parse(t, installer(t)))) })
	t.Run("bundle", func(t *testing.T) {
		install := readCSV(t).Spec.Install.Spec
		if len(install.Permissions) != 1 || len(install.ClusterPermissions) != 0 {
			t.Fatalf("want one set of permissions, which OLM confines to the target namespaces; got %+v", install)
		}
		check(t, route{bundle(t), install.Deployments[0].Spec.Template, install.Permissions[0].Rules})
	})
}

// permissions returns what rules allow, as sorted "verb group/resource" items.
func permissions(rules []rbacv1.PolicyRule) []string {
	var all []string
	for _, rule := range rules {
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				for _, verb := range rule.Verbs {
					all = append(all, fmt.Sprintf("%s %s/%s", verb, group, resource))
				}
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func TestEveryRouteShipsTheGeneratedCRD(t *testing.T) {
	want := find[apiextensionsv1.CustomResourceDefinition](t, parse(t, string(crd.YAML)), "CustomResourceDefinition", crdName)
	forEachRoute(t, func(t *testing.T, r route) {
		got := find[apiextensionsv1.CustomResourceDefinition](t, r.objects, "CustomResourceDefinition", crdName)
		if diff := cmp.Diff(want.Spec, got.Spec); diff != "" {
			t.Errorf("(-generated +shipped):\n%s", diff)
		}
		if revision := got.Annotations[v1alpha1.AnnotationCRDRevision]; revision != fmt.Sprint(v1alpha1.CRDRevision) {
			t.Errorf("revision = %q, want %d", revision, v1alpha1.CRDRevision)
		}
	})
}

func TestEveryRouteGrantsTheGeneratedPermissions(t *testing.T) {
	want := permissions(operatorRules(t, parse(t, readFile(t, root+"config/rbac/role.yaml"))))
	forEachRoute(t, func(t *testing.T, r route) {
		if diff := cmp.Diff(want, permissions(r.rules)); diff != "" {
			t.Errorf("(-generated +shipped):\n%s", diff)
		}
	})
}

func TestTheOperatorHasNoWildcardAndCannotListSecrets(t *testing.T) {
	forEachRoute(t, func(t *testing.T, r route) {
		for _, permission := range permissions(r.rules) {
			if strings.Contains(permission, "*") || permission == "list /secrets" || permission == "watch /secrets" {
				t.Errorf("the operator may %s", permission)
			}
		}
	})
}

func TestEveryRouteRunsTheSameOperator(t *testing.T) {
	want := operatorPod(t, parse(t, readFile(t, root+"config/manager/manager.yaml"))).Spec.Containers[0]
	want.Image = "ghcr.io/runneroperator/runner-operator:v" + strings.TrimSpace(readFile(t, root+"VERSION"))
	want.Env, want.Ports = nil, nil
	forEachRoute(t, func(t *testing.T, r route) {
		env := environment(t, r.pod)
		if env["POD_IP"] != "field status.podIP" || env["ENABLE_LEADER_ELECTION"] != "true" {
			t.Errorf("want leader election and the pod's address in %v", env)
		}
		got := r.pod.Spec.Containers[0]
		got.Env, got.Ports = nil, nil
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	})
}

func TestEveryRoutesPodIsRestrictedAndTakesAnyUID(t *testing.T) {
	plane := cluster(t)
	must(t, plane.CreateNamespace(t.Context(), "restricted"))
	kubectl(t, plane, "", "label", "namespace", "restricted", "pod-security.kubernetes.io/enforce=restricted")
	create := func(spec corev1.PodSpec) error {
		spec.ServiceAccountName = ""
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "restricted", Name: "operator"}, Spec: spec}
		return plane.Client.Create(t.Context(), pod, client.DryRunAll)
	}
	eventually(t, "the level is enforced", func() bool {
		err := create(corev1.PodSpec{Containers: []corev1.Container{{Name: "plain", Image: "plain"}}})
		return err != nil && strings.Contains(err.Error(), "violates PodSecurity")
	})
	forEachRoute(t, func(t *testing.T, r route) {
		must(t, create(r.pod.Spec))
		if r.pod.Spec.SecurityContext.RunAsUser != nil || r.pod.Spec.Containers[0].SecurityContext.RunAsUser != nil {
			t.Error("the pod fixes its UID, which OpenShift refuses")
		}
	})
}

func TestTheBundleWatchesOLMsTargetsAndListsItsImages(t *testing.T) {
	csv := readCSV(t)
	pod := csv.Spec.Install.Spec.Deployments[0].Spec.Template
	env := environment(t, pod)
	if want := "field metadata.annotations['olm.targetNamespaces']"; env["WATCH_NAMESPACE"] != want {
		t.Errorf("WATCH_NAMESPACE = %q, want %q", env["WATCH_NAMESPACE"], want)
	}
	want := []struct{ Image string }{{pod.Spec.Containers[0].Image}, {env["RELATED_IMAGE_RUNNER"]}, {env["RELATED_IMAGE_DOCKER"]}}
	if diff := cmp.Diff(want, csv.Spec.RelatedImages); diff != "" {
		t.Errorf("relatedImages (-want +got):\n%s", diff)
	}
}

func TestTheBundlesExamplesAreAccepted(t *testing.T) {
	list := `{"apiVersion": "v1", "kind": "List", "items": ` + readCSV(t).Metadata.Annotations["alm-examples"] + "}"
	kubectl(t, cluster(t), list, "create", "--dry-run=server", "--filename", "-")
}

func TestTheBundleDescribesEverySpecFieldAndNoOther(t *testing.T) {
	owned := readCSV(t).Spec.CustomResourceDefinitions.Owned[0]
	described := map[string]bool{}
	for _, descriptor := range owned.SpecDescriptors {
		described["spec."+descriptor.Path] = true
	}
	for _, descriptor := range owned.StatusDescriptors {
		described["status."+descriptor.Path] = true
	}
	for name := range poolSchema(t).Properties["spec"].Properties {
		if !described["spec."+name] {
			t.Errorf("spec.%s has no descriptor in config/manifests/bases", name)
		}
	}
	visit("", poolSchema(t), func(path string, _ schema) { delete(described, path) })
	if len(described) > 0 {
		t.Errorf("these descriptors have no field: %v", described)
	}
}

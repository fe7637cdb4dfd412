package packaging

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	everything = "--values=testdata/everything.yaml"
	garoValues = "--values=testdata/garo-values.yaml"
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestRenderingIsDeterministic(t *testing.T) {
	first, err := template(t, everything)
	must(t, err)
	for range 2 {
		again, err := template(t, everything)
		must(t, err)
		equal(t, "another rendering", again, first)
	}
}

func TestTheAPIServerAcceptsEveryFeature(t *testing.T) {
	// This control plane lacks the Prometheus Operator's kinds.
	out, err := template(t, everything, "--namespace=default", "--set=metrics.serviceMonitor.enabled=false,metrics.prometheusRule.enabled=false,crds.enabled=false")
	must(t, err)
	kubectl(t, cluster(t), out, "apply", "--server-side", "--dry-run=server", "--validate=strict", "--filename", "-")
}

func TestBadValuesAreRefusedByName(t *testing.T) {
	for set, phrase := range map[string]string{
		"replicas=2":                   "replicas",
		"image.tags=v1":                "tags",
		"webhook.ingress.host=a":       "host",
		"githubApp.enabled=true":       "githubApp",
		"resources.limit.cpu=1":        "limit",
		"watchNamespace=Not_One":       "watchNamespace",
		"proxy.https=proxy:3128":       "https",
		"caBundle.pem=ca.crt":          "pem",
		"githubapp.enabled=true":       "needs githubapp.existingSecret",
		"webhook.enabled=true":         "exactly one of webhook.secret",
		"webhook.ingress.enabled=true": "needs webhook.enabled",
		"image.repository=quay.io/evryfs/github-actions-runner-operator": "remove image.repository",
	} {
		t.Run(set, func(t *testing.T) {
			_, err := template(t, "--set", set)
			wantError(t, err, phrase)
		})
	}
}

func TestValuesMayBeNull(t *testing.T) {
	var nulls []string
	for _, name := range []string{"extraEnv", "extraEnvFrom", "extraVolumes", "extraVolumeMounts", "podAnnotations", "podLabels",
		"resources", "nodeSelector", "tolerations", "affinity", "securityContext", "proxy.noProxy", "github.hosts"} {
		nulls = append(nulls, name+"=null")
	}
	pod := operatorPod(t, render(t, "--set", strings.Join(nulls, ","), "--set=proxy.https=http://p,caBundle.existingConfigMap=ca"))
	equal(t, "resources", pod.Spec.Containers[0].Resources, corev1.ResourceRequirements{})
}

func TestValuesReachTheOperator(t *testing.T) {
	equal(t, "environment", environment(t, operatorPod(t, render(t, everything))), map[string]string{
		"APP_ACCESS":             "ci=acme,labs=acme-labs",
		"ENABLE_LEADER_ELECTION": "true",
		"GITHUB_HOSTS":           "git.acme.example,old.acme.example",
		"GITHUB_V3_API_URL":      "https://git.acme.example/api/v3",
		"GITHUB_WEBHOOK_SECRET":  "secret runner-operator-webhook/GITHUB_WEBHOOK_SECRET",
		"GOMEMLIMIT":             "200MiB",
		"HTTPS_PROXY":            "http://proxy.acme.example:3128",
		"NO_PROXY":               "$(KUBERNETES_SERVICE_HOST),.svc,.cluster.local,.acme.example",
		"POD_IP":                 "field status.podIP",
		"RELATED_IMAGE_DOCKER":   "mirror.acme.example/docker:dind",
		"RELATED_IMAGE_RUNNER":   "mirror.acme.example/actions-runner:2",
		"SSL_CERT_DIR":           "/etc/ssl/certs:/etc/runner-operator/ca",
		"WEBHOOK_ADDR":           ":8082",
		"ZAP_LOG_LEVEL":          "debug",
	})
}

func TestTheDebugPageIsOffByDefaultAndListensOnLoopbackOnly(t *testing.T) {
	equal(t, "DEBUG_ADDR by default", environment(t, operatorPod(t, render(t)))["DEBUG_ADDR"], "")
	equal(t, "DEBUG_ADDR", environment(t, operatorPod(t, render(t, "--set=debugPools=true")))["DEBUG_ADDR"], "127.0.0.1:8083")
}

func TestExtraEnvReplacesTheChartsVariable(t *testing.T) {
	env := environment(t, operatorPod(t, render(t, "--set=extraEnv[0].name=ZAP_LOG_LEVEL,extraEnv[0].value=error")))
	equal(t, "ZAP_LOG_LEVEL", env["ZAP_LOG_LEVEL"], "error")
}

func TestANumericAppIDKeepsItsDigits(t *testing.T) {
	secret := find[corev1.Secret](t, render(t, everything), "Secret", "runner-operator")
	equal(t, "id", string(secret.Data["GITHUB_APP_INTEGRATION_ID"]), "1234567")
}

func TestAChangedSecretRestartsTheOperator(t *testing.T) {
	before := operatorPod(t, render(t, everything))
	for _, set := range []string{"githubapp.privateKey=new", "webhook.secret=new"} {
		if cmp.Equal(before, operatorPod(t, render(t, everything, "--set", set))) {
			t.Errorf("%s leaves the pod as it was", set)
		}
	}
}

func TestExistingSecretsAreUsedAndNoneIsMade(t *testing.T) {
	objects := render(t, "--set=githubapp.enabled=true,githubapp.existingSecret=app,webhook.enabled=true,webhook.existingSecret=hook")
	pod := operatorPod(t, objects)
	equal(t, "Secrets", objects.names("Secret"), nil)
	equal(t, "App", pod.Spec.Containers[0].EnvFrom[0].SecretRef.Name, "app")
	equal(t, "webhook", environment(t, pod)["GITHUB_WEBHOOK_SECRET"], "secret hook/GITHUB_WEBHOOK_SECRET")
}

func TestGAROsValuesKeepTheirMeaning(t *testing.T) {
	objects := render(t, garoValues)
	pod := operatorPod(t, objects)
	manager, env := pod.Spec.Containers[0], environment(t, pod)
	equal(t, "pullPolicy", manager.ImagePullPolicy, corev1.PullAlways)
	equal(t, "imagePullSecrets", pod.Spec.ImagePullSecrets, []corev1.LocalObjectReference{{Name: "quay"}})
	equal(t, "serviceAccount", find[corev1.ServiceAccount](t, objects, "ServiceAccount", pod.Spec.ServiceAccountName).Annotations["owner"], "platform")
	equal(t, "environment", []string{env["WATCH_NAMESPACE"], env["TZ"], env["GITHUB_V3_API_URL"]}, []string{"", "Europe/Oslo", "https://git.acme.example/api/v3"})
	equal(t, "podAnnotations", pod.Annotations["prometheus.io/scrape"], "true")
	equal(t, "podSecurityContext", *pod.Spec.SecurityContext.FSGroup, 2000)
	equal(t, "securityContext", *manager.SecurityContext.RunAsUser, 1000)
	equal(t, "resources", manager.Resources.Limits.Memory().String(), "300Mi")
	equal(t, "placement", []string{pod.Spec.NodeSelector["pool"], pod.Spec.Tolerations[0].Key}, []string{"infra", "infra"})
	equal(t, "githubapp", find[corev1.Secret](t, objects, "Secret", manager.EnvFrom[0].SecretRef.Name).Data,
		map[string][]byte{"GITHUB_APP_INTEGRATION_ID": []byte("1234567"), "GITHUB_APP_PRIVATE_KEY": []byte("not a real key")})
}

func TestWatchedNamespacesGetRolesAndNoClusterRole(t *testing.T) {
	for set, watched := range map[string][]string{
		"clusterScoped=false":                  {"ops"},
		"watchNamespace=a":                     {"a"},
		`watchNamespace=b\, a`:                 {"a", "b"},
		"watchNamespace={a,b,a}":               {"a", "b"},
		"clusterScoped=false,watchNamespace=a": {"a", "ops"},
	} {
		t.Run(set, func(t *testing.T) {
			objects := render(t, "--set", set)
			var want []string
			for _, namespace := range watched {
				want = append(want, namespace+"/runner-operator")
			}
			want = append(want, "ops/runner-operator-leader-election")
			equal(t, "Roles", objects.names("Role"), want)
			equal(t, "RoleBindings", objects.names("RoleBinding"), want)
			equal(t, "cluster-wide", slices.Concat(objects.names("ClusterRole"), objects.names("ClusterRoleBinding")), nil)
			equal(t, "WATCH_NAMESPACE", environment(t, operatorPod(t, objects))["WATCH_NAMESPACE"], strings.Join(watched, ","))
			equal(t, "subjects", find[rbacv1.RoleBinding](t, objects, "RoleBinding", "operator").Subjects,
				[]rbacv1.Subject{{Kind: "ServiceAccount", Namespace: "ops", Name: "runner-operator"}})
		})
	}
}

func TestTheCRDIsKeptAndCanBeTurnedOff(t *testing.T) {
	crd := find[metav1.PartialObjectMetadata](t, render(t), "CustomResourceDefinition", crdName)
	equal(t, "resource policy", crd.Annotations["helm.sh/resource-policy"], "keep")
	equal(t, "CRDs", render(t, "--set=crds.enabled=false").names("CustomResourceDefinition"), nil)
}

func TestTheJobRoleIsBoundOnlyWhereAsked(t *testing.T) {
	equal(t, "Roles by default", render(t).names("Role"), []string{"ops/runner-operator-leader-election"})
	objects := render(t, "--set=jobRole.namespaces={ci}")
	equal(t, "accounts", objects.names("ServiceAccount"), []string{"ci/runner-jobs", "ops/runner-operator"})
	equal(t, "subjects", find[rbacv1.RoleBinding](t, objects, "RoleBinding", "runner-jobs").Subjects,
		[]rbacv1.Subject{{Kind: "ServiceAccount", Namespace: "ci", Name: "runner-jobs"}})
	for _, file := range []string{"config/rbac/job_role.yaml", "config/samples/container-jobs.yaml"} {
		equal(t, "permissions beside "+file, permissions(find[rbacv1.Role](t, objects, "Role", "runner-jobs").Rules),
			permissions(find[rbacv1.Role](t, parse(t, readFile(t, root+file)), "Role", "").Rules))
	}
}

func TestOnlySeveralReplicasGetADisruptionBudget(t *testing.T) {
	equal(t, "with one", render(t).names("PodDisruptionBudget"), nil)
	equal(t, "with two", render(t, "--set=replicaCount=2").names("PodDisruptionBudget"), []string{"ops/runner-operator"})
}

func TestTheIngressLeadsToTheWebhookPort(t *testing.T) {
	objects := render(t, everything, "--set=fullnameOverride="+strings.Repeat("a", 63))
	path := find[networkingv1.Ingress](t, objects, "Ingress", "").Spec.Rules[0].HTTP.Paths[0]
	service := find[corev1.Service](t, objects, "Service", path.Backend.Service.Name)
	pod := operatorPod(t, objects)
	equal(t, "path", path.Path, "/webhook")
	equal(t, "length of the Service's name", len(service.Name), 63)
	equal(t, "port", service.Spec.Ports[0].Name, path.Backend.Service.Port.Name)
	for key, value := range service.Spec.Selector {
		equal(t, "label "+key, pod.Labels[key], value)
	}
	if want := (corev1.ContainerPort{Name: service.Spec.Ports[0].TargetPort.StrVal, ContainerPort: 8082}); !slices.Contains(pod.Spec.Containers[0].Ports, want) {
		t.Errorf("the operator has no port %v", want)
	}
}

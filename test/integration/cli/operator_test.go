package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/test/support/controlplane"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/garo"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// deploy stores the shipped Deployment with more settings. No controller acts on it, so the test writes its status.
func deploy(e *rigtest.Env, namespace string, edit func(manager *corev1.Container)) *appsv1.Deployment {
	deployment, err := controlplane.ReadYAML[appsv1.Deployment]("config/manager/manager.yaml")
	e.Must(err)
	e.Must(e.Cluster.CreateNamespace(e.T.Context(), namespace))
	deployment.Namespace = namespace
	edit(&deployment.Spec.Template.Spec.Containers[0])
	e.Create(deployment)
	return deployment
}

func TestTheOperatorsDeploymentDecidesWhereCredentialsGo(t *testing.T) {
	e := rigtest.New(t, rigtest.Options{OwnCluster: &controlplane.Options{}})
	other := fakegithub.Start(t)
	e.Apply(pool("ci", withToken) + pool("app", "") + pool("elsewhere", withToken+"githubURL: '"+other.URL+"'"))
	bare := admin(e).withoutVariables()

	admin(e).doctor("elsewhere").has("operator", verdict.Warning, "no Deployment").has("credentials", verdict.Unchecked, "--github-hosts")
	// A tenant's look-alike is not trusted.
	deploy(e, "tenant", func(manager *corev1.Container) { manager.Args = []string{"--github-api-url", other.APIURL} })
	admin(e).doctor("ci").has("operator", verdict.Unchecked, "tenant/runner-operator").has("credentials", verdict.OK, e.GitHub.URL)

	app := e.GitHub.AddApp("acme")
	operator := deploy(e, "runner-operator", func(manager *corev1.Container) {
		manager.Env = append(manager.Env, corev1.EnvVar{Name: "API", Value: e.GitHub.APIURL}, corev1.EnvVar{Name: "GITHUB_V3_API_URL", Value: other.APIURL})
		manager.Args = []string{"--github-api-url=$(API)"}
		manager.EnvFrom = []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "app"}}}}
	})
	e.PutSecret("runner-operator/app", map[string]string{"GITHUB_APP_INTEGRATION_ID": fmt.Sprint(app.ID), "GITHUB_APP_PRIVATE_KEY": app.PrivateKey})
	bare.doctor("ci", "--operator", "runner-operator/runner-operator").has("credentials", verdict.OK, e.GitHub.URL)
	e.Create(&rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Name: "secrets"}, Rules: []rbacv1.PolicyRule{mayRead("secrets")}})
	e.Create(&rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "secrets"}, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "secrets"},
		Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: "runner-operator", Name: "runner-operator"}},
	})
	e.WaitFor("the operator to be trusted", func() bool { return strings.Contains(admin(e).run("doctor", "ci").stdout, "no available replica") })
	bare.doctor("app").has("credentials", verdict.OK, "the operator's App")
	bare.doctor("elsewhere", "--github-hosts", other.URL).has("credentials", verdict.Fault, "HostNotAllowed").has("operator", verdict.Warning, "--github-hosts")
	if got := bare.run("prune", "elsewhere", "--github-api-url", other.APIURL); got.code != 1 || !strings.Contains(got.stderr, "not a host that the operator may call") {
		t.Errorf("got %+v", got)
	}
	if requests := other.Requests(); len(requests) > 0 {
		t.Errorf("a host that the operator refuses got %+v", requests)
	}

	checkLiveness(e, operator)
}

func checkLiveness(e *rigtest.Env, operator *appsv1.Deployment) {
	ctx := e.T.Context()
	operator.Status = appsv1.DeploymentStatus{Replicas: 1, ReadyReplicas: 1, AvailableReplicas: 1}
	e.Must(e.Client.Status().Update(ctx, operator))
	lease := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: operator.Namespace, Name: rig.LeaseName},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity: new("replica-1"), LeaseDurationSeconds: new(int32(600)), RenewTime: &metav1.MicroTime{Time: time.Now().Add(-time.Hour)},
		},
	}
	e.Create(lease)
	admin(e).doctor("ci").has("operator", verdict.OK, "1 of 1").has("leader", verdict.Fault, "No replica holds")
	lease.Spec.RenewTime.Time = time.Now()
	e.Must(e.Client.Update(ctx, lease))
	admin(e).doctor("ci").has("leader", verdict.OK, "replica-1").has("history", verdict.Warning, "may not create configmaps")

	manager := &operator.Spec.Template.Spec.Containers[0]
	manager.Args = append(manager.Args, "--job-history=false")
	e.Must(e.Client.Update(ctx, operator))
	admin(e).doctor("ci").count("history", 0)

	manager = &operator.Spec.Template.Spec.Containers[0]
	manager.Env = append(manager.Env, corev1.EnvVar{Name: "WATCH_NAMESPACE", Value: "a,b"})
	e.Must(e.Client.Update(ctx, operator))
	admin(e).doctor("ci", "--operator", "runner-operator/runner-operator").has("operator", verdict.Fault, "No operator watches")
}

func TestDoctorFindsAnOldOrMissingCRD(t *testing.T) {
	crd, err := garo.CRD()
	if err != nil {
		t.Fatal(err)
	}
	e := rigtest.New(t, rigtest.Options{OwnCluster: &controlplane.Options{CRD: crd}})
	e.Apply(strings.Split(readSample(e, "garo/invalid.yaml"), "---\n")[1])
	admin(e).doctor().has("crd", verdict.Fault, "CRDOutdated").has("spec", verdict.Fault, "minTtl")

	e.Must(e.Client.Delete(t.Context(), crd))
	e.WaitFor("the CRD to be missed", func() bool { return strings.Contains(admin(e).run("doctor", "ci").stdout, "has no CRD") })
	admin(e).doctor().has("crd", verdict.Fault, "Install the operator")
}

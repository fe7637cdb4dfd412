//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

const release = "runner-operator"

// operator is an installed operator, by any route.
type operator struct {
	namespace string
	gh        *gitHub
}

// newOperator makes the namespace for one, which enforces the restricted level.
func newOperator(t *testing.T, gh *gitHub) *operator {
	t.Helper()
	o := &operator{namespace: newNamespace(t, "operator", restricted), gh: gh}
	describeOnFailure(t, o.namespace)
	return o
}

// values point the chart at the fakes. Every install uses them.
func (o *operator) values() []string {
	return []string{
		"image.repository=" + operatorImage, "runnerImage=" + runnerImage, "dockerImage=" + dockerImage,
		"github.apiEndpoint=" + o.gh.api(),
	}
}

func (o *operator) helm(t *testing.T, verb, chart string, flags ...string) {
	t.Helper()
	helm(t, slices.Concat([]string{verb, release, chart, "--namespace", o.namespace, "--set", strings.Join(o.values(), ",")}, flags)...)
	o.awaitRollout(t, release)
}

func (o *operator) awaitRollout(t *testing.T, deployment string) {
	t.Helper()
	kubectl(t, "rollout", "status", "deployment/"+deployment, "--namespace", o.namespace, "--timeout", waitTimeout.String())
}

// awaitLeader returns the pod that holds the lease, once that is a live one of the given version.
func (o *operator) awaitLeader(t *testing.T, version string) *corev1.Pod {
	t.Helper()
	var leader *corev1.Pod
	eventually(t, "version "+version+" leads", func() error {
		var lease coordinationv1.Lease
		if err := kube.Get(t.Context(), key(o.namespace, leaseName), &lease); err != nil {
			return err
		}
		name, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
		leader = &corev1.Pod{}
		if err := kube.Get(t.Context(), key(o.namespace, name), leader); err != nil {
			return err
		}
		if leader.DeletionTimestamp != nil {
			return fmt.Errorf("%s is going", name)
		}
		printed, err := try("kubectl", "exec", "--namespace", o.namespace, name, "--", "/manager", "--version")
		if err != nil {
			return err
		}
		return expect(strings.Contains(printed, "v"+version), printed)
	})
	if leader.Spec.ServiceAccountName == "default" {
		t.Fatal("the operator has no service account of its own")
	}
	return leader
}

var rightMissing = regexp.MustCompile(`.*cannot \w+ resource.*`)

// checkLog fails if the leader has crashed, been refused a right or printed a secret.
func (o *operator) checkLog(t *testing.T, version string) {
	t.Helper()
	leader := o.awaitLeader(t, version)
	equal(t, "the operator's restarts", leader.Status.ContainerStatuses[0].RestartCount, 0)
	log := kubectl(t, "logs", "--namespace", o.namespace, leader.Name)
	// OLM may start the pod before it has copied the CSV's Roles to ClusterRoles. The workers wait for that.
	_, working, started := strings.Cut(log, "Starting workers")
	equal(t, "the workers have started", started, true)
	equal(t, "refusals by RBAC", rightMissing.FindString(working), "")
	secrets, err := o.gh.Secrets(t.Context())
	must(t, err)
	for _, secret := range secrets {
		if strings.Contains(log, secret) {
			t.Fatalf("the operator's log holds the secret %.12s…", secret)
		}
	}
}

const webhookSecret = "a-secret-for-this-test"

var (
	sharedLock sync.Mutex
	shared     *operator
)

// sharedOperator returns the operator of tests that are not about installing: two replicas that take webhooks.
func sharedOperator(t *testing.T) *operator {
	t.Helper()
	sharedLock.Lock()
	defer sharedLock.Unlock()
	if shared != nil {
		describeOnFailure(t, shared.namespace)
		return shared
	}
	emptyCluster(t)
	o := newOperator(t, commonGitHub(t))
	o.helm(t, "install", chart(newer), "--set", "replicaCount=2,webhook.enabled=true,webhook.secret="+webhookSecret)
	must(t, o.gh.SetWebhook(t.Context(), fakegithub.Webhook{URL: o.webhookService() + "/webhook", Secret: webhookSecret}))
	shared = o
	return o
}

func (o *operator) webhookService() string {
	return "http://" + release + "-webhook." + o.namespace + ".svc.cluster.local"
}

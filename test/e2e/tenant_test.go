//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// Kinds of pool, as the inside of a YAML flow mapping. Those that follow busy flags read them often, to save time.
const (
	longLived  = "minRunners: 1, maxRunners: 1, reconciliationPeriod: 2s"
	singleUse  = longLived + ", ephemeral: true"
	byScaleSet = "minRunners: 0, maxRunners: 3, ephemeral: true, scaling: {scaleSet: {}}"
)

// tenant is a team: a namespace, and an organization whose token is in the Secret "github".
type tenant struct {
	t              *testing.T
	gh             *gitHub
	namespace, org string
}

func newTenant(t *testing.T, gh *gitHub, enforced level) *tenant {
	t.Helper()
	namespace := newNamespace(t, "team", enforced)
	return newTenantIn(t, gh, namespace, namespace)
}

func newTenantIn(t *testing.T, gh *gitHub, namespace, org string) *tenant {
	t.Helper()
	describeOnFailure(t, namespace)
	must(t, gh.AddOrg(t.Context(), org, "web"))
	token, err := gh.AddToken(t.Context(), fakegithub.TokenSpec{Owners: []string{org}})
	must(t, err)
	n := &tenant{t: t, gh: gh, namespace: namespace, org: org}
	must(t, kube.Create(t.Context(), &corev1.Secret{ObjectMeta: n.named("github"), StringData: map[string]string{"token": token}}))
	return n
}

func (n *tenant) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: n.namespace, Name: name}
}

func (n *tenant) kubectl(args ...string) string {
	n.t.Helper()
	return kubectl(n.t, append([]string{"--namespace", n.namespace}, args...)...)
}

const withToken = "tokenRef: {name: github, key: token}, "

func (n *tenant) manifest(name, spec string) string {
	return fmt.Sprintf(`
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata: {name: %s}
spec: {organization: %s, %s}
`, name, n.org, spec)
}

func (n *tenant) addPool(name, spec string) {
	n.t.Helper()
	n.applyPool(n.manifest(name, withToken+spec))
}

// applyPool tries again, since the API server takes a moment to serve a new or changed CRD.
func (n *tenant) applyPool(manifest string) {
	n.t.Helper()
	eventually(n.t, "the pool is accepted", func() error { return tryApply(n.namespace, manifest) })
}

func (n *tenant) pool(name string) *v1alpha1.GithubActionRunner {
	n.t.Helper()
	var pool v1alpha1.GithubActionRunner
	must(n.t, kube.Get(n.t.Context(), key(n.namespace, name), &pool))
	return &pool
}

// awaitCondition waits for a condition to be true of the pool's present spec.
func (n *tenant) awaitCondition(name, kind string) *metav1.Condition {
	n.t.Helper()
	var found *metav1.Condition
	eventually(n.t, name+" is "+kind, func() error {
		pool := n.pool(name)
		found = meta.FindStatusCondition(pool.Status.Conditions, kind)
		return expect(found != nil && found.Status == metav1.ConditionTrue && found.ObservedGeneration == pool.Generation, pool.Status)
	})
	return found
}

// awaitReconcile changes a field that shapes no pod, and waits until the present leader has acted on that.
func (n *tenant) awaitReconcile(name string) {
	n.t.Helper()
	pool := n.pool(name)
	must(n.t, kube.Patch(n.t.Context(), pool, mergePatch(fmt.Sprintf(`{"spec":{"minTtl":"%dms"}}`, pool.Generation))))
	n.awaitCondition(name, v1alpha1.ConditionReady)
}

// pods returns the names of the tenant's runner pods. One that is being deleted says so.
func (n *tenant) pods() []string {
	n.t.Helper()
	var list corev1.PodList
	must(n.t, kube.List(n.t.Context(), &list, client.InNamespace(n.namespace), client.HasLabels{v1alpha1.LabelPool}))
	var names []string
	for _, pod := range list.Items {
		if pod.DeletionTimestamp != nil {
			pod.Name += " (terminating)"
		}
		names = append(names, pod.Name)
	}
	return names
}

func (n *tenant) pod(name string) *corev1.Pod {
	n.t.Helper()
	var pod corev1.Pod
	must(n.t, kube.Get(n.t.Context(), key(n.namespace, name), &pod))
	return &pod
}

func (n *tenant) awaitPodGone(name string) {
	n.t.Helper()
	eventually(n.t, "pod "+name+" is gone", func() error { return gone(n.t.Context(), key(n.namespace, name), &corev1.Pod{}) })
}

func (n *tenant) awaitBusyLabel(name string) {
	n.t.Helper()
	eventually(n.t, "pod "+name+" is marked busy", func() error {
		labels := n.pod(name).Labels
		return expect(labels[v1alpha1.LabelBusy] == "true", labels)
	})
}

func (n *tenant) runners() []fakegithub.Runner {
	n.t.Helper()
	runners, err := n.gh.Runners(n.t.Context())
	must(n.t, err)
	return slices.DeleteFunc(runners, func(r fakegithub.Runner) bool { return r.Scope.Owner != n.org })
}

func (n *tenant) awaitOnline(count int) {
	n.t.Helper()
	eventually(n.t, fmt.Sprint(count, " runners are online"), func() error {
		runners := n.runners()
		return expect(len(runners) == count && !slices.ContainsFunc(runners, func(r fakegithub.Runner) bool { return !r.Online }), runners)
	})
}

func (n *tenant) scaleSets() []fakegithub.ScaleSet {
	n.t.Helper()
	sets, err := n.gh.ScaleSets(n.t.Context())
	must(n.t, err)
	return slices.DeleteFunc(sets, func(s fakegithub.ScaleSet) bool { return s.Scope.Owner != n.org })
}

func (n *tenant) awaitNothingAtGitHub() {
	n.t.Helper()
	eventually(n.t, "no registration is left", func() error { return expect(len(n.runners()) == 0, n.runners()) })
	eventually(n.t, "no scale set is left", func() error { return expect(len(n.scaleSets()) == 0, n.scaleSets()) })
}

// deletePools deletes every pool, and checks that nothing of them stays, in the cluster or at GitHub.
func (n *tenant) deletePools() {
	n.t.Helper()
	n.kubectl("delete", crdName, "--all", "--timeout", waitTimeout.String())
	n.awaitNothingLeft()
}

func (n *tenant) awaitNothingLeft() {
	n.t.Helper()
	n.awaitNothingAtGitHub()
	eventually(n.t, "no pod is left", func() error { return expect(len(n.pods()) == 0, n.pods()) })
	for _, list := range []client.ObjectList{&corev1.SecretList{}, &policyv1.PodDisruptionBudgetList{}} {
		eventually(n.t, fmt.Sprintf("the %T holds nothing that had an owner", list), func() error {
			must(n.t, kube.List(n.t.Context(), list, client.InNamespace(n.namespace)))
			items, err := meta.ExtractList(list)
			must(n.t, err)
			for _, item := range items {
				if object := item.(client.Object); len(object.GetOwnerReferences()) > 0 {
					return fmt.Errorf("%s is left", object.GetName())
				}
			}
			return nil
		})
	}
}

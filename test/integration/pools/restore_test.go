package pools

import (
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// restored is the metadata of a pool's child as Velero restores it: with its labels, and without its owner.
func restored(name, pool string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: map[string]string{v1alpha1.LabelPool: pool}}
}

func TestARestoredPoolReplacesItsOwnerlessChildren(t *testing.T) {
	e := start(t)
	old := &corev1.Secret{ObjectMeta: restored("ci-regtoken", "ci"), Immutable: new(true), StringData: map[string]string{"RUNNER_TOKEN": "stale", "other": "x"}}
	old.Annotations = map[string]string{v1alpha1.AnnotationExpiry: strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10)}
	e.Create(old)
	e.Create(&policyv1.PodDisruptionBudget{ObjectMeta: restored("ci-busy", "ci"), Spec: policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromInt(7))}})
	e.addPool("ci")
	e.settle("ci", 1)
	job := e.hold(1, "ci")[0]

	secret, budget := &corev1.Secret{}, &policyv1.PodDisruptionBudget{}
	e.WaitFor("the pool's own budget", func() bool { return e.Get("ci-busy", budget) && metav1.IsControlledBy(budget, e.Pool("ci")) })
	e.Get("ci-regtoken", secret)
	same(e, "the Secret's keys", 1, len(secret.Data))
	same(e, "the token is new", true, e.registrationToken("ci") != "stale")
	for _, child := range []client.Object{secret, budget, e.podOfJob(job)} {
		same(e, child.GetName()+" is kept out of backups", "true", child.GetLabels()["velero.io/exclude-from-backup"])
	}
	e.finish(job)
	e.assertNoWarning("ci")
}

func TestANewPoolServesBesideWhatAnOrphaningDeleteLeft(t *testing.T) {
	e := start(t)
	// The old pod keeps the pool's label, by which the rig counts.
	e.AllowOverMaxRunners = true
	e.addPool("ci")
	old := e.settle("ci", 1)[0]
	e.DeletePool("ci", client.PropagationPolicy(metav1.DeletePropagationOrphan))
	e.WaitFor("the pool to go", func() bool { return !e.poolExists("ci") })

	e.addPool("ci", "labels: [second]")
	same(e, "the old runner took the job", false, e.serve("second") == old.Name)
	same(e, "the old pod stays", true, e.Get(old.Name, old))
	same(e, "its owners", nil, old.OwnerReferences)
}

package garo

import (
	"encoding/json"
	"maps"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// GARO's names are spelled out, so that a change to our constants cannot hide a break with it.
const (
	poolLabel        = "garo.tietoevry.com/pool"
	podFinalizer     = "garo.tietoevry.com/runner-registration"
	expiryAnnotation = "garo.tietoevry.com/expiryTimestamp"
)

// Pod returns a new pod of a stored pool, as GARO makes it. Its runner bears the pod's name.
func Pod(pool *v1alpha1.GithubActionRunner) *corev1.Pod {
	template := pool.Spec.PodTemplateSpec.DeepCopy()
	pod := &corev1.Pod{ObjectMeta: ownedBy(pool, pool.Name+"-pod-"+rand.String(5)), Spec: template.Spec}
	pod.Labels = map[string]string{}
	maps.Copy(pod.Labels, template.Metadata.Labels)
	pod.Labels[poolLabel] = pool.Name
	pod.Annotations = template.Metadata.Annotations
	pod.Finalizers = []string{podFinalizer}
	return pod
}

// RegistrationSecret returns the Secret in which GARO keeps a stored pool's registration token.
func RegistrationSecret(pool *v1alpha1.GithubActionRunner, token string, expires time.Time) *corev1.Secret {
	secret := &corev1.Secret{
		ObjectMeta: ownedBy(pool, pool.Name+"-regtoken"),
		Data:       map[string][]byte{"RUNNER_TOKEN": []byte(token)},
	}
	secret.Annotations = map[string]string{expiryAnnotation: strconv.FormatInt(expires.Unix(), 10)}
	return secret
}

// StatusPatch writes, through a pool's status subresource, the status of a pool that has both failed and succeeded
// under GARO, which leaves both conditions true.
func StatusPatch(currentSize int) client.Patch {
	type status struct {
		CurrentSize int                `json:"currentSize"`
		Conditions  []metav1.Condition `json:"conditions"`
	}
	then := metav1.NewTime(time.Now().Add(-time.Hour))
	patch, err := json.Marshal(map[string]status{"status": {
		CurrentSize: currentSize,
		Conditions: []metav1.Condition{
			{Type: "ReconcileSuccess", Status: metav1.ConditionTrue, Reason: "LastReconcileCycleSucceded", LastTransitionTime: then},
			{Type: "ReconcileError", Status: metav1.ConditionTrue, Reason: "LastReconcileCycleFailed", LastTransitionTime: then, Message: "the object has been modified"},
		},
	}})
	utilruntime.Must(err)
	return client.RawPatch(types.MergePatchType, patch)
}

func ownedBy(pool *v1alpha1.GithubActionRunner, name string) metav1.ObjectMeta {
	owner := metav1.NewControllerRef(pool, v1alpha1.GroupVersion.WithKind(v1alpha1.Kind))
	return metav1.ObjectMeta{Namespace: pool.Namespace, Name: name, OwnerReferences: []metav1.OwnerReference{*owner}}
}

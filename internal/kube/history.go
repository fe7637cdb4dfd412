package kube

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/jobs"
)

// HistoryKey is the key of a pool's history in the binaryData of its ConfigMap.
const HistoryKey = "history.json.gz"

// HistoryName returns the name of the ConfigMap that holds a pool's history of jobs.
func HistoryName(pool string) string { return pool + "-job-history" }

// HistoryMemory is held while a history is decoded or encoded. That takes a few megabytes, and many pools may be due at once.
var HistoryMemory sync.Mutex

// ReadHistory returns a pool's history, which is empty if there is none. A ConfigMap that the pool does not own is not
// read. The history is for display: nothing in it may become a call to GitHub.
func ReadHistory(ctx context.Context, reader client.Reader, gar *v1alpha1.GithubActionRunner) (jobs.History, error) {
	stored := &corev1.ConfigMap{}
	err := reader.Get(ctx, client.ObjectKey{Namespace: gar.Namespace, Name: HistoryName(gar.Name)}, stored)
	if err != nil || !metav1.IsControlledBy(stored, gar) {
		return jobs.History{}, client.IgnoreNotFound(err)
	}
	HistoryMemory.Lock()
	defer HistoryMemory.Unlock()
	history, err := jobs.Decode(stored.BinaryData[HistoryKey])
	if err != nil {
		return jobs.History{}, fmt.Errorf("in ConfigMap %q, %w", stored.Name, err)
	}
	return history, nil
}

// RunningJob returns the job of a busy runner's pod.
func RunningJob(pod *corev1.Pod) (jobs.Record, bool) { return jobs.OnPod(new(ReadPod(pod))) }

package tasks

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/kube"
)

// These say how often a job pod is tried again, since no watch reports a change of policy.
const (
	refusedJobPodInterval  = 10 * time.Second
	admittedJobPodInterval = 10 * time.Minute
)

// JobAdmissionCheck finds out whether the cluster would admit a pool's job pods. The hooks create them, so the operator
// never sees a refusal of its own accord.
type JobAdmissionCheck struct {
	// The input is the pod that new runners are copies of.
	task task[*corev1.Pod, kube.JobAdmission]
	// answer outlasts a call that fails.
	answer kube.JobAdmission
}

// Result returns the API server's last answer, and whether it has been asked.
func (j *JobAdmissionCheck) Result() (answer kube.JobAdmission, asked bool) {
	last := j.task.latest()
	if last != nil && last.problem == nil {
		j.answer = last.value
	}
	return j.answer, last != nil
}

// Sync tries the job pod of each new template, and again while it is refused or jobs run. An idle pool makes no call.
func (j *JobAdmissionCheck) Sync(s *Scheduler, c kube.Client, gar *v1alpha1.GithubActionRunner, runner *corev1.Pod, busy int) {
	work := func(ctx context.Context) (kube.JobAdmission, error) { return kube.TryJobPod(ctx, c, gar, runner) }
	switch answer, _ := j.Result(); {
	case answer.Refused != nil:
		j.task.every(s, refusedJobPodInterval, runner, work)
	case busy > 0:
		j.task.every(s, admittedJobPodInterval, runner, work)
	default:
		j.task.once(s, runner, work)
	}
}

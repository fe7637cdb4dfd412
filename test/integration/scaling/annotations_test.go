package scaling_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// busyPod starts a job, and returns its pod once that names it.
func busyPod(e *rigtest.Env, spec fakegithub.JobSpec) (fakegithub.Job, *corev1.Pod) {
	e.T.Helper()
	spec.Labels, spec.Hold = []string{"ci"}, true
	id := e.GitHub.QueueJob(spec)
	e.WaitForJobs(fakegithub.InProgress, id)
	job, pod := e.GitHub.Job(id), &corev1.Pod{}
	e.WaitFor("the pod to name its job", func() bool {
		return e.Get(job.RunnerName, pod) && pod.Annotations[v1alpha1.AnnotationRunID] != ""
	})
	if pod.Labels[v1alpha1.LabelBusy] != "true" {
		e.T.Errorf("the pod names a job but has the labels %v", pod.Labels)
	}
	return job, pod
}

func TestABusyPodSaysWhoUsesIt(t *testing.T) {
	forEach(t, everySource, func(t *testing.T, e *rigtest.Env, s source) {
		if s == polling {
			s.scaling = "queue: {}"
		}
		e.Apply(s.pool("ci", 5))
		e.WaitUntilAvailable("ci")

		job, pod := busyPod(e, fakegithub.JobSpec{Repository: rig.Repository, Workflow: "release", Name: "test (ubuntu, 1.26)"})
		want := []string{"acme.website", "acme/website", "test (ubuntu, 1.26)", fmt.Sprint(job.RunID)}
		got := []string{
			pod.Labels[v1alpha1.LabelRepository], pod.Annotations[v1alpha1.AnnotationRepository],
			pod.Annotations[v1alpha1.AnnotationJob], pod.Annotations[v1alpha1.AnnotationRunID],
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("repository label, repository, job and run (-want +got):\n%s", diff)
		}
		rigtest.AssertMentions(t, pod.Annotations[v1alpha1.AnnotationWorkflow], "release")
		rigtest.AssertMentions(t, pod.Annotations[v1alpha1.AnnotationJobURL], fmt.Sprintf("%s/acme/website/actions/runs/%d", e.GitHub.URL, job.RunID))

		// The API server has validated the label, and the size of the whole.
		hostile := "\x1b[2J\"},\n\u202e$(id)" + strings.Repeat("é", 150_000)
		_, pod = busyPod(e, fakegithub.JobSpec{Repository: "acme/" + strings.Repeat("x", 57) + "-._" + strings.Repeat("y", 40), Workflow: hostile, Name: hostile})
		if got, want := pod.Labels[v1alpha1.LabelRepository], "acme."+strings.Repeat("x", 57); got != want {
			t.Errorf("the repository label is %q, want %q", got, want)
		}
		rigtest.AssertMentions(t, pod.Annotations[v1alpha1.AnnotationJob], "$(id)é")
		for key, value := range pod.Annotations {
			if len(value) > 256 || strings.ContainsFunc(value, func(c rune) bool { return !unicode.IsPrint(c) || c == utf8.RuneError }) {
				t.Errorf("annotation %s is not short, plain text: %.300q", key, value)
			}
		}
	})
}

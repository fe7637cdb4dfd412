package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/times"
)

const (
	// noPod is the state of a registration that has no pod. Every other state is the operator's.
	noPod runner.State = "no-pod"
	// slowStart is how long a pod may take to come online before doctor says what it waits for.
	slowStart = 30 * time.Second
	// maxEvents bounds the events that a finding quotes.
	maxEvents = 3
)

// checkRunners compares the pool's pods with the scope's registrations, which are nil if they could not be read.
func (e *examination) checkRunners(ctx context.Context, registered map[string]github.Runner, startTimeout time.Duration) []Runner {
	const check = "runners"
	runners := []Runner{}
	pods, err := e.opCtx.Pods(ctx, e.gar)
	if err != nil {
		e.readFailed(check, "list the pool's pods", err)
		return runners
	}
	hasPod := map[string]bool{}
	for i := range pods {
		hasPod[pods[i].Name] = true
		runners = append(runners, describe(&pods[i], registered, startTimeout, time.Now()))
	}
	names := runner.NewNames(e.gar.Name, e.gar.UID)
	for name, entry := range registered {
		if names.Owns(name) && !hasPod[name] {
			runners = append(runners, Runner{Name: name, State: noPod, Detail: registrationState(entry)})
		}
	}
	slices.SortFunc(runners, func(a, b Runner) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name)) })

	before := len(e.Findings)
	e.reportProblems(ctx, runners)
	if orphans := filter(runners, func(r Runner) bool { return r.State == noPod }); len(orphans) > 0 {
		e.found(check, verdict.Warning, fmt.Sprintf("Registered without a pod: %s, such as %s.", output.Count(len(orphans), "runner"), orphans[0].Name),
			fmt.Sprintf("The operator removes offline ones in time. To do it now: kubectl gar prune %s -n %s", e.gar.Name, e.gar.Namespace))
	}
	switch {
	case registered == nil:
		e.found(check, verdict.Unchecked, "The pods could not be compared with GitHub's registrations.", "See the credentials check.")
	case len(e.Findings) == before:
		e.ok(check, "Pods and registrations agree: %s.", output.Count(len(runners), "runner"))
	}
	return runners
}

// describe gives the operator's model of a runner one view of its pod and one list, as an operator that has just
// started would.
func describe(pod *corev1.Pod, registered map[string]github.Runner, startTimeout time.Duration, now time.Time) Runner {
	model := runner.Discovered(pod.Name, now)
	model.Apply(runner.PodCached{Pod: new(kube.ReadPod(pod))}, now)
	entry, found := registered[pod.Name]
	if registered != nil {
		model.Apply(runner.Listed{Entry: entry, Found: found, At: now}, now)
	}
	job := []string{pod.Annotations[v1alpha1.AnnotationRepository], pod.Annotations[v1alpha1.AnnotationWorkflow], pod.Annotations[v1alpha1.AnnotationJob]}
	r := Runner{
		Name: pod.Name, State: model.State(), Created: pod.CreationTimestamp.UTC(), pod: pod,
		Job:    strings.Join(filter(job, func(part string) bool { return part != "" }), " > "),
		JobURL: pod.Annotations[v1alpha1.AnnotationJobURL],
	}
	switch read := &model.Pod; {
	case r.State == runner.Leaving && model.HasJob():
		r.Detail = "finishing its job"
	case r.State == runner.Finished:
		r.Detail = cmp.Or(string(read.Cause), pod.Status.Reason, fmt.Sprintf("exit code %d", read.ExitCode))
	case r.State != runner.Stuck && r.State != runner.Starting:
	case read.Phase == runner.Restarting && read.ExitCode == 0 && read.Problem == nil:
		// Only the operator can have seen whether that run did a job.
		r.State, r.Detail = runner.Unknown, "restarting after exit code 0"
	case r.State == runner.Stuck || read.Problem != nil:
		r.problem = model.StartProblem(startTimeout)
		r.Detail = string(r.problem.Reason)
	case read.Phase == runner.Running && registered == nil:
		r.State, r.Detail = runner.Unknown, "running"
	case read.Scheduled.IsZero() || now.Sub(lastProgress(pod, read.Scheduled)) < min(startTimeout, slowStart):
	case read.Phase != runner.Running:
		r.problem, r.Detail = model.DelayProblem(), read.Status
	case found || read.Kind == runner.JIT:
		r.problem, r.Detail = model.DelayProblem(), "running, but offline at GitHub"
	default:
		r.problem, r.Detail = model.DelayProblem(), "running, but not registered"
		r.problem = r.problem.WithFix("%s Check that the image registers under the pod's name.", r.problem.Fix)
	}
	return r
}

// lastProgress returns when a pod was scheduled or last started a container, so that a restart is no slow start.
func lastProgress(pod *corev1.Pod, scheduled time.Time) time.Time {
	for _, status := range pod.Status.ContainerStatuses {
		if running := status.State.Running; running != nil {
			scheduled = times.Later(scheduled, running.StartedAt.Time)
		}
	}
	return scheduled
}

// reportProblems adds one finding for all the runners that wait for the same thing, with the oldest one's events.
func (e *examination) reportProblems(ctx context.Context, runners []Runner) {
	reported := map[string]bool{}
	for _, oldest := range runners {
		if oldest.problem == nil || reported[oldest.Detail] {
			continue
		}
		reported[oldest.Detail] = true
		alike := filter(runners, func(r Runner) bool { return r.problem != nil && r.Detail == oldest.Detail })
		e.add(findingOf("runners", verdict.Warning, problem.New(oldest.problem.Reason, "%s This affects %s, such as %s.%s",
			oldest.problem.Cause(), output.Count(len(alike), "runner"), oldest.Name, e.quoteEvents(ctx, oldest.pod)).
			WithFix("%s To see more: kubectl describe pod %s -n %s", oldest.problem.Fix, oldest.Name, e.gar.Namespace)))
	}
}

// quoteEvents returns a pod's latest warnings, or else its latest event. The kubelet gives the cause of a failed mount
// or sandbox nowhere else.
func (e *examination) quoteEvents(ctx context.Context, pod *corev1.Pod) string {
	events, err := e.opCtx.Events(ctx, pod)
	if err != nil {
		e.readFailed("runners", "read the pod's events", err)
	}
	quoted := filter(events, func(event corev1.Event) bool { return event.Type == corev1.EventTypeWarning })
	if len(quoted) == 0 {
		quoted = events[:min(len(events), 1)]
	}
	var text strings.Builder
	for _, event := range quoted[:min(len(quoted), maxEvents)] {
		fmt.Fprintf(&text, " Event %s: %s.", event.Reason, strings.TrimSuffix(kube.Clip(event.Message), "."))
	}
	return text.String()
}

func registrationState(entry github.Runner) string {
	switch {
	case entry.Busy:
		return "busy"
	case entry.Online:
		return "idle"
	default:
		return "offline"
	}
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}

package controllers

import (
	"cmp"
	"context"
	"maps"
	"strconv"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/demand"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/podspec"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// mark says on the pod, in one write, whether it has a job and whose.
func (e *executor) mark(ctx context.Context, action runner.Action) runner.Result {
	patch := busyPatch(action.Busy, action.Job)
	patch.Metadata.Annotations[v1alpha1.AnnotationJobStarted] = nil
	if action.Busy {
		patch.Metadata.Annotations[v1alpha1.AnnotationJobStarted] = new(cmp.Or(action.Job.StartedAt, action.Began).UTC().Format(time.RFC3339))
	}
	hints := podspec.AutoscalerHints(e.gar, action.Busy)
	maps.Copy(patch.Metadata.Annotations, hints)
	pod, err := patchPod(ctx, e.kube, e.gar.Namespace, action.Pod, patch)
	if kube.Refused(err) && len(hints) > 0 {
		// The label matters more than the hints. They are removed, or a busy pod would still say that it is safe to evict.
		for key := range hints {
			patch.Metadata.Annotations[key] = nil
		}
		pod, err = patchPod(ctx, e.kube, e.gar.Namespace, action.Pod, patch)
	}
	return e.result(pod, err, "set the busy label of a runner's pod")
}

func busyPatch(busy bool, job demand.Job) podPatch {
	labels := map[string]*string{v1alpha1.LabelBusy: nil, v1alpha1.LabelRepository: orNil(labelValue(job.Repository))}
	annotations := map[string]*string{
		v1alpha1.AnnotationRepository: orNil(jobs.PlainText(job.Repository)),
		v1alpha1.AnnotationWorkflow:   orNil(jobs.PlainText(job.Workflow)),
		v1alpha1.AnnotationJob:        orNil(jobs.PlainText(job.Name)),
		v1alpha1.AnnotationJobURL:     orNil(jobs.PlainText(job.URL)),
		v1alpha1.AnnotationRunID:      nil,
	}
	if job.RunID != 0 {
		annotations[v1alpha1.AnnotationRunID] = new(strconv.FormatInt(job.RunID, 10))
	}
	if busy {
		labels[v1alpha1.LabelBusy] = new("true")
	}
	var patch podPatch
	patch.Metadata.Labels, patch.Metadata.Annotations = labels, annotations
	return patch
}

func orNil(value string) *string {
	if value == "" {
		return nil
	}
	return &value
}

// labelValue turns owner/name into owner.name, within a label's alphabet and length.
func labelValue(repository string) string {
	value := strings.Map(func(c rune) rune {
		switch {
		case c == '/':
			return '.'
		case c < unicode.MaxASCII && (unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune("._-", c)):
			return c
		default:
			return '-'
		}
	}, repository)
	return strings.Trim(value[:min(len(value), validation.LabelValueMaxLength)], "._-")
}

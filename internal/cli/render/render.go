// Package render makes the pod of each pool in some manifests, offline, refusing what the cluster would.
package render

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/manifest"
	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/cli/render/schema"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/podspec"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/poolcheck"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// placeholderUID stands for the UID of a pool that is not stored yet.
const placeholderUID = "00000000-0000-0000-0000-000000000000"

// maxErrors bounds the errors that are reported for one pool, since finding each one's line walks the pool.
const maxErrors = 100

// Options are the operator's settings that shape a pod.
type Options struct {
	RunnerImage, DockerImage string
	// WebURL returns the web address of a pool's host. If it is nil, the pool's githubURL or github.com is taken.
	WebURL func(*v1alpha1.GithubActionRunner) (string, error)
	// Namespace is for pools that name none.
	Namespace string
	// Fallback gives the pod of each pool with a fallback that placement.
	Fallback bool
}

// Renderer makes pods.
type Renderer struct {
	options Options
	schema  *schema.Checker
}

// Result is the pods, and the notes and warnings about them.
type Result struct {
	Pods        []*corev1.Pod
	Diagnostics []manifest.Diagnostic
}

// New returns a Renderer.
func New(options Options) (*Renderer, error) {
	checker, err := schema.New()
	return &Renderer{options, checker}, err
}

// Render returns a pod for each pool among objects. The error joins those of every pool.
func (r *Renderer) Render(ctx context.Context, objects []*manifest.Node) (Result, error) {
	var result Result
	var errs []error
	keys := keysIn(objects, r.options.Namespace)
	for _, object := range objects {
		if wanted, err := isPool(object); !wanted {
			errs = append(errs, err)
			continue
		}
		made, violations := r.build(ctx, object.Unstructured().(map[string]any), keys)
		errs = append(errs, locate(object, violations)...)
		result.Diagnostics = append(result.Diagnostics, droppedFields(object)...)
		if made.pod == nil {
			continue
		}
		result.Pods = append(result.Pods, made.pod)
		result.Diagnostics = append(result.Diagnostics, made.diagnostics(object)...)
	}
	err := errors.Join(errs...)
	if err == nil && len(result.Pods) == 0 {
		err = errors.New("nothing to render: the input has no " + v1alpha1.Kind + ". ARC's resources must go through convert first")
	}
	return result, err
}

// Check returns the reasons why a pool or its pod would be refused, or could not work. It changes object.
func (r *Renderer) Check(ctx context.Context, object map[string]any) []schema.Violation {
	_, violations := r.build(ctx, object, nil)
	return violations
}

// isPool reports whether an object is a pool. One with only a pool's group or kind is an error, so that a typo skips no check.
func isPool(object *manifest.Node) (bool, error) {
	apiVersion, kind := object.Get("apiVersion").String(), object.Get("kind").String()
	switch {
	case apiVersion == v1alpha1.GroupVersion.String() && kind == v1alpha1.Kind:
		return true, nil
	case strings.HasPrefix(apiVersion, v1alpha1.GroupVersion.Group) || strings.EqualFold(strings.TrimSpace(kind), v1alpha1.Kind):
		return false, object.Errorf("a pool has apiVersion %s and kind %s, not %q and %q", v1alpha1.GroupVersion, v1alpha1.Kind, apiVersion, kind)
	default:
		return false, nil
	}
}

// rendered is one pool's pod.
type rendered struct {
	gar *v1alpha1.GithubActionRunner
	pod *corev1.Pod
	// unknownSources holds the envFrom sources whose keys are not known.
	unknownSources []kube.Reference
	// unknownHookTemplate names the ConfigMap of the pool's own hook template, if the input lacks it.
	unknownHookTemplate string
	badHookTemplate     *problem.Problem
	// hidden names the places where a credential was left out.
	hidden   []string
	warnings []poolcheck.Finding
}

func (r *Renderer) build(ctx context.Context, object map[string]any, keys sourceKeys) (rendered, []schema.Violation) {
	gar, violations := r.schema.Admit(ctx, object)
	if gar == nil {
		return rendered{}, violations
	}
	if gar.Namespace == "" {
		gar.Namespace = r.options.Namespace
	}
	if gar.UID == "" {
		gar.UID = placeholderUID
	}
	refuse := func(path string, err error) {
		if err != nil {
			violations = append(violations, schema.Violation{Path: path, Message: err.Error()})
		}
	}
	settings, err := pool.ParseSettings(gar)
	refuse("", err)
	if settings.BadSchedule != nil {
		refuse("spec.scaling.schedules", settings.BadSchedule)
	}
	inputs := podspec.Inputs{RunnerImage: r.options.RunnerImage, DockerImage: r.options.DockerImage}
	if r.options.WebURL != nil {
		inputs.WebURL, err = r.options.WebURL(gar)
		refuse("spec.githubURL", err)
	}
	made := rendered{gar: gar}
	inputs.Provided, made.unknownSources = keys.provided(gar)
	inputs.Jobs, made.unknownHookTemplate = keys.jobInputs(gar)
	made.badHookTemplate = podspec.CheckOwnHookTemplate(gar, inputs.Jobs)
	made.pod, err = podspec.Build(gar, inputs, podName(gar))
	refuse("spec.podTemplateSpec", err)
	if err == nil {
		for _, finding := range poolcheck.Check(gar, made.pod) {
			if finding.Severity == poolcheck.Error {
				violations = append(violations, schema.Violation{Path: finding.Path, Message: finding.Message})
			} else {
				made.warnings = append(made.warnings, finding)
			}
		}
	}
	if r.options.Fallback && len(violations) == 0 {
		inputs.Fallback = gar.Spec.Fallback
		made.pod, err = podspec.Build(gar, inputs, podName(gar))
		refuse("spec.fallback", err)
	}
	if len(violations) > 0 {
		return rendered{}, violations
	}
	made.pod.APIVersion, made.pod.Kind = "v1", "Pod"
	made.hidden = hideCredentials(made.pod)
	return made, nil
}

// podName is a name that the pool could give, with x for its random part, so that the output is stable.
func podName(gar *v1alpha1.GithubActionRunner) string {
	name := runner.NewNames(gar.Name, gar.UID).New()
	random := strings.LastIndexByte(name, '-') + 1
	return name[:random] + strings.Repeat("x", len(name)-random)
}

// locate puts each violation at its line, in the order of the file.
func locate(object *manifest.Node, violations []schema.Violation) []error {
	var located []*manifest.Error
	for _, violation := range violations[:min(len(violations), maxErrors)] {
		node := object.Nearest(violation.Path)
		cause := violation.String()
		switch _, isText := node.Scalar.(string); {
		case !violation.WrongType || node.Shape != manifest.Scalar:
		case !isText && strings.HasSuffix(cause, "string"):
			cause += fmt.Sprintf(": write %q, with the quotes", node.Text)
		case isText && (strings.HasSuffix(cause, "integer") || strings.HasSuffix(cause, "boolean")):
			cause += ", without quotes"
		}
		located = append(located, &manifest.Error{File: node.File, Line: node.Line, Cause: cause})
	}
	slices.SortStableFunc(located, func(a, b *manifest.Error) int { return a.Line - b.Line })
	errs := make([]error, len(located))
	for i, err := range located {
		errs[i] = err
	}
	if more := len(violations) - maxErrors; more > 0 {
		errs = append(errs, object.Errorf("the pool has %s", output.Count(more, "more error")))
	}
	return errs
}

// Package convert turns the resources and Helm values of actions-runner-controller (ARC) into pools.
package convert

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/manifest"
	"github.com/runneroperator/runner-operator/internal/cli/output"
	"github.com/runneroperator/runner-operator/internal/cli/render"
)

// DefaultMaxRunners is the maxRunners of a pool that ARC left unbounded.
const DefaultMaxRunners = 100

// Options supply what ARC keeps outside the converted files.
type Options struct {
	// Release is the name of the Helm release that values belong to.
	Release string
	// Namespace is for objects that name none.
	Namespace string
	// GitHubURL and CredentialsSecret are the settings of ARC's legacy controller.
	GitHubURL, CredentialsSecret string
	// MaxRunners is for a pool that has no maximum. Zero means DefaultMaxRunners, with a warning.
	MaxRunners int
	// SelectorsChecked says that nothing selects the labels that pods lose, so that those are notes.
	SelectorsChecked bool
	// Now decides which scheduled overrides are over.
	Now time.Time
}

// Result is the pools, each after the objects that it needs, and what the user should know.
type Result struct {
	Objects     []runtime.Object
	Diagnostics []manifest.Diagnostic
}

// Warnings counts the diagnostics that fail --strict.
func (r Result) Warnings() int {
	count := 0
	for _, diagnostic := range r.Diagnostics {
		if diagnostic.Severity == manifest.Warning {
			count++
		}
	}
	return count
}

// draft is a pool in the making.
type draft struct {
	*v1alpha1.GithubActionRunner
	source *manifest.Node
	// needs holds the objects that must exist beside the pool.
	needs []runtime.Object
}

type converter struct {
	*tracker
	Options
	objects []*manifest.Node
	// used holds the objects that a HelmRelease or an Application has accounted for.
	used map[*manifest.Node]bool
	// trees holds the merged values of each release, whose fields are accounted for as the objects' are.
	trees []*manifest.Node
	// unlabelled holds a pool for each label that its pods lose with only a note.
	unlabelled  map[string]*draft
	autoscalers []*autoscaler
	drafts      []*draft
}

// Convert returns a pool for each of ARC's pools among objects. Each has passed the renderer's checks.
// With an error, only the diagnostics are returned.
func Convert(ctx context.Context, renderer *render.Renderer, objects []*manifest.Node, options Options) (Result, error) {
	c := &converter{Options: options, tracker: newTracker(), objects: objects, used: map[*manifest.Node]bool{}, unlabelled: map[string]*draft{}}
	// These come first, as they take other objects for their own.
	for _, object := range objects {
		if kindOf(object) == "HorizontalRunnerAutoscaler" {
			c.addAutoscaler(object)
		} else if c.gitOps(object) {
			c.use(object)
			c.note(object, "not needed: the rest of this %s tells the deployment tool how to install the chart.", object.Get("kind"))
		}
	}
	var files []*manifest.Node
	for _, object := range objects {
		switch {
		case c.used[object]:
		case isLooseValues(object, files):
			files = append(files, object)
		default:
			c.convert(object)
		}
	}
	c.valuesFiles(files)
	c.reportUnusedAutoscalers()
	if len(c.errs) > 0 {
		return Result{}, errors.Join(c.errs...)
	}
	for _, d := range c.drafts {
		c.moveCredentials(d)
	}
	for _, object := range slices.Concat(objects, c.trees) {
		c.reportUnhandled(object)
		if kind := object.Get("kind").String(); kind == "" || kindOf(object) != "" || strings.HasSuffix(kind, "Policy") || kind == "PodMonitor" {
			c.warnOfSelectors(object)
		}
	}
	result := Result{Diagnostics: inInputOrder(c.diagnostics, objects)}
	if err := c.check(ctx, renderer); err != nil {
		return result, err
	}
	for _, d := range c.drafts {
		result.Objects = append(append(result.Objects, d.needs...), d.GithubActionRunner)
	}
	return result, nil
}

// kindOf returns an object's kind if it is one of ARC's, and otherwise "".
func kindOf(object *manifest.Node) string {
	group, _, _ := strings.Cut(object.Get("apiVersion").String(), "/")
	if group != "actions.summerwind.dev" && group != "actions.github.com" {
		return ""
	}
	return object.Get("kind").String()
}

func (c *converter) convert(object *manifest.Node) {
	switch kindOf(object) {
	case "RunnerDeployment":
		c.runnerDeployment(c.begin(object))
	case "RunnerSet":
		c.runnerSet(c.begin(object))
	case "AutoscalingRunnerSet":
		c.autoscalingRunnerSet(c.begin(object))
	case "HorizontalRunnerAutoscaler":
	default:
		c.skip(object)
	}
}

// gitOps converts a Flux HelmRelease or an Argo CD Application, and reports whether it installs a scale set.
func (c *converter) gitOps(object *manifest.Node) bool {
	before := len(c.errs)
	found := false
	switch group, _, _ := strings.Cut(object.Get("apiVersion").String(), "/"); group + "/" + object.Get("kind").String() {
	case "helm.toolkit.fluxcd.io/HelmRelease":
		found = c.helmRelease(object)
	case "argoproj.io/Application":
		found = c.application(object)
	}
	if !found {
		// What is wrong with another chart's values is no concern here.
		c.errs = c.errs[:before]
	}
	return found
}

// skip passes over an unrelated object, unless it looks like a pool with a typo in it.
func (c *converter) skip(object *manifest.Node) {
	c.markHandled(object)
	kind, name := object.Get("kind").String(), object.Get("metadata", "name").String()
	is := func(known string) bool { return strings.EqualFold(strings.TrimSpace(kind), known) }
	has := func(key string) bool { return object.Get(key) != nil }
	switch {
	case slices.ContainsFunc([]string{"RunnerDeployment", "RunnerSet", "HorizontalRunnerAutoscaler", "AutoscalingRunnerSet"}, is):
		c.fail(object, "%s %q is not spelled as ARC's: check the kind, and that apiVersion is actions.summerwind.dev/v1alpha1 "+
			"or actions.github.com/v1alpha1", kind, name)
	case kind == "" && has("apiVersion") && has("spec"):
		c.fail(object, "the object has no kind: add it")
	case kindOf(object) == "" && c.warnOfHiddenScaleSet(object):
	case kind == "":
		c.note(object, "skipped: this is neither a Kubernetes object nor values of the gha-runner-scale-set chart.")
	case kindOf(object) != "" && object.Get("metadata", "ownerReferences").Empty():
		c.warn(object, "skipped %s %q: only RunnerDeployment, RunnerSet and AutoscalingRunnerSet become pools. Write it as one of those.", kind, name)
	default:
		c.note(object, "skipped %s %q: it is not one of ARC's pools.", kind, name)
	}
}

// begin starts the pool for one of ARC's objects.
func (c *converter) begin(object *manifest.Node) *draft {
	return c.newDraft(object, c.objectMeta(object))
}

func (c *converter) newDraft(source *manifest.Node, meta metav1.ObjectMeta) *draft {
	meta.Namespace = cmp.Or(meta.Namespace, c.Namespace)
	d := &draft{source: source, GithubActionRunner: &v1alpha1.GithubActionRunner{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind},
		ObjectMeta: meta,
		Spec:       v1alpha1.GithubActionRunnerSpec{PodTemplateSpec: &v1alpha1.PodTemplate{}},
	}}
	c.drafts = append(c.drafts, d)
	return d
}

// setSize sets minRunners and maxRunners. ARC allows a maximum of zero, which a pool calls suspend.
func (c *converter) setSize(d *draft, minimum int, maximum *manifest.Node, absent *manifest.Node) {
	d.Spec.MinRunners = &minimum
	d.Spec.MaxRunners = c.count(maximum, max(cmp.Or(c.MaxRunners, DefaultMaxRunners), minimum))
	if maximum.Absent() && c.MaxRunners == 0 {
		c.warn(absent, "no maximum is set, and a pool needs one, so it gets maxRunners: %d. Choose another with --max-runners.", d.Spec.MaxRunners)
	}
	if d.Spec.MaxRunners == 0 {
		d.Spec.MaxRunners, d.Spec.Suspend = max(1, minimum), true
		c.note(maximum, "zero becomes suspend: true. To start runners, remove that and set maxRunners.")
	}
}

// check makes sure that each pool would be accepted, and would make a pod.
func (c *converter) check(ctx context.Context, renderer *render.Renderer) error {
	if len(c.drafts) == 0 {
		return errors.New("nothing to convert: the input has no RunnerDeployment, RunnerSet, AutoscalingRunnerSet or gha-runner-scale-set values")
	}
	var errs []error
	first := map[string]*manifest.Node{}
	for _, d := range c.drafts {
		key := d.Namespace + "/" + d.Name
		if other, taken := first[key]; taken {
			errs = append(errs, c.origin(d.source).Errorf("pool %q also comes from %s:%d: rename one, or convert them apart", d.Name, other.File, other.Line))
		}
		first[key] = d.source
		object, err := output.Manifest(d.GithubActionRunner)
		if err != nil {
			return err
		}
		for _, violation := range renderer.Check(ctx, object) {
			errs = append(errs, c.origin(d.source).Errorf("pool %q would be refused: %s", d.Name, violation))
		}
	}
	return errors.Join(errs...)
}

func inInputOrder(diagnostics []manifest.Diagnostic, objects []*manifest.Node) []manifest.Diagnostic {
	rank := map[string]int{}
	for i, object := range objects {
		rank[object.File] = i
	}
	slices.SortStableFunc(diagnostics, func(a, b manifest.Diagnostic) int { return cmp.Or(rank[a.File]-rank[b.File], a.Line-b.Line) })
	// Releases that share a file of values say the same of it.
	seen := map[manifest.Diagnostic]bool{}
	return slices.DeleteFunc(diagnostics, func(diagnostic manifest.Diagnostic) bool {
		repeated := seen[diagnostic]
		seen[diagnostic] = true
		return repeated
	})
}

// Package poolcheck finds what is wrong with a pool that the CRD admits. It is pure, and the operator, render, convert
// and doctor all call it.
//
// The operator only reports its findings and never acts on them, because an admission webhook may complete a pod that
// looks wrong here.
package poolcheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
)

// Severity says how sure a Finding is.
type Severity int

const (
	// Error means that the API server refuses the pod, or that the pool cannot work as it is written.
	Error Severity = iota
	// Warning means that the pool probably does not do what its author meant.
	Warning
)

// Finding is one thing that is wrong with one field. It quotes names and quantities, but never a variable's value or
// a reference's name, either of which may be a credential in the wrong place.
type Finding struct {
	Severity Severity
	// Path names the field in the pool, such as spec.podTemplateSpec.spec.containers[0].image.
	Path string
	// Message says what is wrong and, after a colon, the fix.
	Message string
}

// Problem returns the finding as the status and doctor show it.
func (f Finding) Problem() *problem.Problem {
	cause, fix, _ := strings.Cut(f.Message, ": ")
	return problem.New(v1alpha1.ReasonSpecWarning, "%.300s %.500s.", f.Path, cause).WithFix("To fix it, %.500s.", fix)
}

// Check returns the findings for a pool and the pod that podspec.Build made of it, errors first.
func Check(gar *v1alpha1.GithubActionRunner, pod *corev1.Pod) []Finding {
	c := &checker{gar: gar, pod: &pod.Spec}
	c.poolReferences()
	c.size()
	c.idleWindow()
	c.cache()
	c.runnerFrom()
	c.rerun()
	c.fallback()
	c.kubernetesJobs()
	if template := gar.Spec.PodTemplateSpec; template != nil {
		at := field.NewPath("spec", "podTemplateSpec")
		c.metadata(at.Child("metadata"), template.Metadata)
		c.podFields(at.Child("spec"), &template.Spec)
		c.placement(at.Child("spec"), &template.Spec)
		c.volumes(at.Child("spec", "volumes"), template.Spec.Volumes)
		c.containers(at.Child("spec"), &template.Spec)
		c.runnerChoice(at.Child("spec", "containers"), template.Spec.Containers)
	}
	slices.SortStableFunc(c.findings, func(a, b Finding) int { return cmp.Compare(a.Severity, b.Severity) })
	return c.findings
}

// Summary returns the first finding for a condition, with a count of the others. It returns nil if there is none.
func Summary(findings []Finding) *problem.Problem {
	if len(findings) == 0 {
		return nil
	}
	first := findings[0].Problem()
	if more := len(findings) - 1; more > 0 {
		return first.WithFix("%s The doctor command lists %d more.", first.Fix, more)
	}
	return first
}

// checker walks the template, so that a finding names a field that its reader wrote. It consults pod for what the
// operator adds.
type checker struct {
	gar      *v1alpha1.GithubActionRunner
	pod      *corev1.PodSpec
	findings []Finding
}

func (c *checker) errorf(at *field.Path, format string, args ...any) {
	c.findings = append(c.findings, Finding{Error, at.String(), fmt.Sprintf(format, args...)})
}

func (c *checker) warnf(at *field.Path, format string, args ...any) {
	c.findings = append(c.findings, Finding{Warning, at.String(), fmt.Sprintf(format, args...)})
}

// objectName checks a reference to an object of some kind.
func (c *checker) objectName(at *field.Path, kind, name string) {
	switch {
	case name == "":
		c.errorf(at, "is missing: give the %s's name", kind)
	case len(validation.IsDNS1123Subdomain(name)) > 0:
		c.errorf(at, "cannot be the name of a %s: use lowercase letters, digits, '-' and '.', with no namespace", kind)
	}
}

func (c *checker) key(at *field.Path, key string) {
	if len(validation.IsConfigMapKey(key)) > 0 {
		c.errorf(at, "cannot be a key of a Secret or ConfigMap: use letters, digits, '-', '_' and '.'")
	}
}

// shortName checks the name of a container or volume.
func (c *checker) shortName(at *field.Path, name string) {
	if len(validation.IsDNS1123Label(name)) > 0 {
		c.errorf(at, "is not a valid name: use up to 63 lowercase letters, digits and '-'")
	}
}

// oneOf checks an optional field with a fixed set of values. The CRD leaves these out to stay small.
func oneOf[T ~string](c *checker, at *field.Path, value T, allowed ...string) {
	if value != "" && !slices.Contains(allowed, string(value)) {
		c.errorf(at, "has an unknown value: use one of %s", strings.Join(allowed, ", "))
	}
}

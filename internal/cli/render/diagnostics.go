package render

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/manifest"
	"github.com/runneroperator/runner-operator/internal/kube"
)

// diagnostics returns the notes and warnings for the pool that was read from object.
func (r rendered) diagnostics(object *manifest.Node) []manifest.Diagnostic {
	var diagnostics []manifest.Diagnostic
	add := func(severity manifest.Severity, format string, args ...any) {
		if diagnostic := object.Diagnosticf(severity, format, args...); !slices.Contains(diagnostics, diagnostic) {
			diagnostics = append(diagnostics, diagnostic)
		}
	}
	for _, finding := range r.warnings {
		diagnostic := object.Nearest(finding.Path).Diagnosticf(manifest.Warning, "%s", finding.Message)
		diagnostic.Path = finding.Path
		diagnostics = append(diagnostics, diagnostic)
	}
	own := r.gar.RegistrationSecretName()
	isOtherPoolsToken := func(ref kube.Reference) bool {
		return ref.Kind == kube.Secret && strings.HasSuffix(ref.Name, "-regtoken") && ref.Name != own
	}
	for _, ref := range kube.References(&r.pod.Spec) {
		if isOtherPoolsToken(ref) && !ref.Optional {
			add(manifest.Warning, "pool %q reads %s, but its own registration token is in %q. If the pool was renamed, use that name.", r.gar.Name, ref, own)
		}
	}
	for _, source := range slices.DeleteFunc(r.unknownSources, isOtherPoolsToken) {
		add(manifest.Note, "pool %q takes variables from %s, which is not in the input. The operator leaves out any default variable that it sets.", r.gar.Name, source)
	}
	if r.unknownHookTemplate != "" {
		add(manifest.Note, "pool %q takes the hooks' template from ConfigMap %q, which is not in the input. Only the operator's part is shown.", r.gar.Name, r.unknownHookTemplate)
	}
	if r.badHookTemplate != nil {
		add(manifest.Warning, "pool %q: %s", r.gar.Name, r.badHookTemplate)
	}
	for _, name := range r.hidden {
		add(manifest.Warning, "pool %q has a credential written into %s, which is not printed. Move it to a Secret.", r.gar.Name, name)
	}
	return diagnostics
}

var credential = regexp.MustCompile(`\bgh[pousr]_[A-Za-z0-9]{20,}|\bgithub_pat_\w{20,}|-----BEGIN [A-Z ]*PRIVATE KEY|://[^/@:\s]+:[^/@$\s][^/@\s]*@`)

// HoldsCredential reports whether a text spells out a GitHub token, a private key or a password in a URL.
func HoldsCredential(text string) bool { return credential.MatchString(text) }

// hideCredentials blanks the credentials that a template spells out, since the output often ends up in a CI log. It
// returns where they were.
func hideCredentials(pod *corev1.Pod) []string {
	var places []string
	hide := func(text *string, place string) {
		if HoldsCredential(*text) {
			*text = "(hidden)"
			places = append(places, place)
		}
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for i, variable := range container.Env {
			hide(&container.Env[i].Value, "variable "+variable.Name)
		}
		for _, words := range [][]string{container.Command, container.Args} {
			for i := range words {
				hide(&words[i], "the command line of container "+container.Name)
			}
		}
	}
	if template, found := pod.Annotations[v1alpha1.AnnotationHookTemplate]; found {
		hide(&template, "the hooks' template")
		pod.Annotations[v1alpha1.AnnotationHookTemplate] = template
	}
	return places
}

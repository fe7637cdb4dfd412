package kube

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/scrub"
)

// This file reads what a container printed before it ended, which the kubelet keeps as its termination message.

const maxNameRunes = 200

var (
	// missingLibraries are the words of glibc's loader, ldd, .NET and config.sh. A pattern with no name captures it.
	missingLibraries = []struct {
		pattern *regexp.Regexp
		name    string
	}{
		{regexp.MustCompile(`Couldn't find a valid ICU package|Libicu's dependencies is missing`), "libicu"},
		{regexp.MustCompile("version .((?:GLIBC|GLIBCXX|CXXABI)_[0-9.]+)' not found"), ""},
		// A library of .NET's own has a path or no version, and is reported missing when one that it needs is.
		{regexp.MustCompile(`(?:^|\s)(lib[\w+-]+\.so\.[\d.]+)(?:: cannot open shared object file| => not found)`), ""},
		{regexp.MustCompile(`No usable version of (?:the )?libssl|OpenSSL is required`), "libssl (OpenSSL)"},
		{regexp.MustCompile(`Runner\.Listener: cannot execute: required file not found`), "glibc"},
	}
	// unwritableFolder is the message of the operator's script, and unwritableFile those of cp and .NET.
	unwritableFolder = regexp.MustCompile(`The folder (/\S+) is not writable`)
	unwritableFile   = regexp.MustCompile(`cannot create [a-z ]*'(/[^']+)': (?:Permission denied|Read-only file system)` +
		`|Access to the path '(/[^']+)' is denied|Read-only file system : '(/[^']+)'`)
)

// outputOf returns what a container last printed, fit for the pool's status.
func outputOf(pod *corev1.Pod, exit *corev1.ContainerStateTerminated) string {
	if exit == nil || exit.Message == "" {
		return ""
	}
	return scrub.Output(exit.Message, pod.Name)
}

// whyImageUnfit finds a missing library or an unwritable folder in what the runner last printed.
func whyImageUnfit(pod *corev1.Pod, exit *corev1.ContainerStateTerminated) *problem.Problem {
	if exit == nil || exit.Message == "" {
		return nil
	}
	if library := missingLibrary(exit.Message); library != "" {
		return problem.New(v1alpha1.ReasonLibraryMissing,
			"The runner cannot start, because its container's image lacks %s.", scrub.Line(library, maxNameRunes)).
			WithFix("Install that in the image, or choose one that has it, such as ubuntu:24.04.")
	}
	if folder := unwritable(exit.Message); folder != "" {
		return problem.New(v1alpha1.ReasonFolderNotWritable,
			"The runner cannot start, because it cannot write to %s.", scrub.Line(strings.ReplaceAll(folder, pod.Name, "<pod>"), maxNameRunes)).
			WithFix("In spec.podTemplateSpec, check runAsUser, fsGroup and readOnly for that folder. " +
				"If it is part of the image, spec.runnerFrom gives the runner a writable one.")
	}
	return nil
}

func missingLibrary(output string) string {
	for _, library := range missingLibraries {
		if match := library.pattern.FindStringSubmatch(output); match != nil {
			return cmp.Or(library.name, match[len(match)-1])
		}
	}
	return ""
}

func unwritable(output string) string {
	if match := unwritableFolder.FindStringSubmatch(output); match != nil {
		return match[1]
	}
	if match := unwritableFile.FindStringSubmatch(output); match != nil {
		return path.Dir(cmp.Or(match[1:]...))
	}
	return ""
}

package controllers

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/internal/podspec"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// podFor builds the pod that a Create asks for.
func (e *executor) podFor(action runner.Action) *corev1.Pod {
	spec := e.specOf(action.Variant.Hash)
	template := spec.template
	if action.Variant.Fallback && spec.fallbackTemplate != nil {
		template = spec.fallbackTemplate
	}
	pod := podspec.Rename(template, action.Runner)
	return pod
}

// specOf returns the spec with this hash, or the serving one if the pool no longer has that.
func (e *executor) specOf(hash string) *parsedSpec { return e.spec.orCandidate(e.candidate, hash) }

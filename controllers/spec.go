package controllers

import (
	"cmp"
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/podspec"
	"github.com/runneroperator/runner-operator/internal/pool"
	"github.com/runneroperator/runner-operator/internal/poolcheck"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
)

// parsedSpec is what follows from one generation of a pool's spec.
type parsedSpec struct {
	// gar is the pool as it was at this generation. Only its spec and its identity are current.
	gar        *v1alpha1.GithubActionRunner
	generation int64
	settings   pool.Settings
	invalid    *problem.Problem
	hash       string
	cacheHash  string
	labels     []string
	ephemeral  bool
	needsToken bool
	envFrom    []kube.Reference

	// template is the pod that new runners are copies of, or nil. It was built with provided and jobs.
	template              *corev1.Pod
	provided              map[string]bool
	jobs                  podspec.JobInputs
	failsUnlessRegistered bool
	// fallbackTemplate is template with the fallback placement, if the pool has one.
	fallbackTemplate *corev1.Pod
	fallbackHash     string
	// warning is what looks wrong with the spec or the template. It is only reported.
	warning *problem.Problem
}

func (s *parsedSpec) parse(gar *v1alpha1.GithubActionRunner) {
	if s.generation == gar.Generation {
		return
	}
	settings, err := pool.ParseSettings(gar)
	*s = parsedSpec{
		gar:        gar,
		generation: gar.Generation,
		settings:   settings,
		invalid:    problem.From(err, v1alpha1.ReasonInvalidSpec),
		hash:       podspec.Hash(gar),
		cacheHash:  podspec.CacheHash(gar),
		labels:     podspec.Labels(gar),
		ephemeral:  gar.Spec.Ephemeral,
		needsToken: podspec.NeedsRegistrationToken(gar),
		envFrom:    kube.EnvFromReferences(podspec.EnvSources(gar)),
	}
	s.fallbackHash = podspec.FallbackHash(gar.Spec.Fallback)
}

// orCandidate returns the candidate, which may be nil, if that has the hash, and otherwise s.
func (s *parsedSpec) orCandidate(candidate *parsedSpec, hash string) *parsedSpec {
	if candidate != nil && candidate.hash == hash {
		return candidate
	}
	return s
}

// setPodTraits sets OneJob and FailsUnlessRegistered, which follow from the spec that a pod was made from.
func (s *parsedSpec) setPodTraits(pod *runner.Pod) {
	pod.OneJob = pod.OneJob || s.ephemeral && pod.Hash == s.hash
	pod.FailsUnlessRegistered = s.failsUnlessRegistered && pod.Hash == s.hash
}

// readTemplate builds the pod for new runners, or says why there can be none. The pod depends on the names, never the
// values, of the variables that the template's envFrom provides.
func (r *Reconciler) readTemplate(ctx context.Context, objects *kube.ObjectReader, p *poolState, spec *parsedSpec, checks *specChecks) *problem.Problem {
	gar, provided := spec.gar, map[string]bool{}
	for _, ref := range spec.envFrom {
		keys, missing := objects.Keys(ctx, gar, ref)
		if missing != nil {
			return missing
		}
		for _, key := range keys {
			provided[ref.Prefix+key] = true
		}
	}
	jobs, missing := checks.readJobInputs(ctx, objects, gar)
	if missing != nil {
		return missing
	}
	if spec.template != nil && maps.Equal(provided, spec.provided) && jobs == spec.jobs {
		return nil
	}
	host, err := r.Policy.HostOf(gar)
	if err != nil {
		return problem.From(err, v1alpha1.ReasonHostNotAllowed)
	}
	inputs := r.Images
	inputs.WebURL, inputs.Provided, inputs.Jobs = host.Web, provided, jobs
	spec.provided, spec.jobs = provided, jobs
	spec.template, err = podspec.Build(gar, inputs, p.names.New())
	if inputs.Fallback = gar.Spec.Fallback; err == nil && inputs.Fallback != nil {
		spec.fallbackTemplate, err = podspec.Build(gar, inputs, spec.template.Name)
	}
	spec.failsUnlessRegistered = err == nil && podspec.FailsUnlessRegistered(spec.template)
	if err == nil {
		spec.warning = cmp.Or(podspec.CheckOwnHookTemplate(gar, jobs), poolcheck.Summary(poolcheck.Check(gar, spec.template)))
	}
	return problem.From(err, v1alpha1.ReasonInvalidSpec)
}

package controllers

import (
	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/pool"
)

// hintsOf gathers what the status should keep for a restart.
func (p *poolState) hintsOf(seen *observation, sum pool.Summary) *v1alpha1.StatusHints {
	facts := v1alpha1.StatusHints{Repositories: p.source.hintedRepositories(seen.gar), Reruns: p.reruns.Hints()}
	facts.Yielding = sum.Yield.Notice != nil
	facts.Bursts = burstHints(sum.Spares)
	facts.ProvenSpecStored = p.tasks.provenSpec.MayExist()
	if sum.Version != "" {
		facts.Runner = &v1alpha1.RunnerHint{Version: sum.Version, TemplateHash: seen.Hash}
	}
	facts.CacheReleases = hintedReleases(seen.gar, sum.Cache)
	return v1alpha1.NewHints(facts)
}

// hintedVersion returns the runner version that the status has kept, unless it is that of another spec.
func hintedVersion(gar *v1alpha1.GithubActionRunner, hash string) string {
	if hint := gar.Status.Hints.Known().Runner; hint != nil && hint.TemplateHash == hash {
		return hint.Version
	}
	return ""
}

package v1alpha1

import (
	"strings"
	"time"
)

// The CRD states these defaults too. The operator applies them again, because an older CRD does not.
const (
	DefaultMinRunners           = 1
	DefaultReconciliationPeriod = time.Minute
	DefaultScaleDownDelay       = 30 * time.Second
	DefaultDrainTimeout         = time.Hour
	DefaultStartTimeout         = 10 * time.Minute
)

// UsesJIT reports whether the pool's runners start from JIT configs.
func (s *GithubActionRunnerSpec) UsesJIT() bool {
	return s.Registration == RegistrationJIT || s.Registration == "" && s.Ephemeral
}

// UsesScaleSet reports whether the pool's demand comes from a scale set.
func (s *GithubActionRunnerSpec) UsesScaleSet() bool {
	return s.Scaling != nil && s.Scaling.ScaleSet != nil
}

// OnStandby reports whether the pool leaves its scale set to another owner.
func (s *GithubActionRunnerSpec) OnStandby() bool {
	return s.UsesScaleSet() && s.Scaling.ScaleSet.Standby
}

// UsesQueue reports whether the pool's demand comes from the job queue.
func (s *GithubActionRunnerSpec) UsesQueue() bool {
	return s.Scaling != nil && s.Scaling.Queue != nil
}

// QueueRepositories returns scaling.queue.repositories, each as owner/name.
func (s *GithubActionRunnerSpec) QueueRepositories() (repositories []string) {
	if !s.UsesQueue() {
		return nil
	}
	for _, name := range s.Scaling.Queue.Repositories {
		if !strings.Contains(name, "/") {
			name = s.Organization + "/" + name
		}
		repositories = append(repositories, name)
	}
	return repositories
}

// ScaleSetName returns the name of the pool's scale set, or "" if it has none.
func (g *GithubActionRunner) ScaleSetName() string {
	switch {
	case !g.Spec.UsesScaleSet():
		return ""
	case g.Spec.Scaling.ScaleSet.Name != "":
		return g.Spec.Scaling.ScaleSet.Name
	default:
		return g.Name
	}
}

// RegistrationSecretName returns the name of the Secret that holds the pool's registration token.
func (g *GithubActionRunner) RegistrationSecretName() string {
	return g.Name + "-regtoken"
}

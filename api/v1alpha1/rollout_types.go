package v1alpha1

// RolloutStrategy is how a pool moves to a new spec.
// +kubebuilder:validation:Enum=Rolling;Canary
type RolloutStrategy string

const (
	// RolloutRolling makes every new pod from the current spec.
	RolloutRolling RolloutStrategy = "Rolling"
	// RolloutCanary serves jobs from the last proven spec until one runner of the current spec has come online.
	RolloutCanary RolloutStrategy = "Canary"
)

// UsesCanary reports whether a new spec must bring a runner online before it serves the pool.
func (s *GithubActionRunnerSpec) UsesCanary() bool { return s.RolloutStrategy == RolloutCanary }

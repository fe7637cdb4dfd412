package pool

import (
	"iter"

	"github.com/runneroperator/runner-operator/internal/runner"
)

// Runners yields every runner that the pool knows of, to be read only.
func (s *State) Runners() iter.Seq[*runner.Runner] {
	return func(yield func(*runner.Runner) bool) {
		for _, m := range s.runners {
			if !yield(&m.Runner) {
				return
			}
		}
	}
}

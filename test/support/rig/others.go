package rig

import (
	"fmt"
	"strings"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

const othersPrefix = "other-team-"

// AddOthersRunners registers offline runners of other teams. Each call of churn changes one on every page of the list.
func (e *Env) AddOthersRunners(in fakegithub.Scope, n int) (churn func()) {
	const pageSize = 100
	ids := make([]int64, n)
	for i := range ids {
		ids[i] = e.GitHub.AddRunner(fakegithub.RunnerSpec{Scope: in, Name: fmt.Sprint(othersPrefix, i), Labels: []string{"other-team"}})
	}
	round := 0
	return func() {
		for i := round % pageSize; i < n; i += pageSize {
			e.GitHub.SetOnline(ids[i], round/pageSize%2 == 0)
		}
		round++
	}
}

// IsOthersRunner reports whether AddOthersRunners registered a runner.
func IsOthersRunner(runner fakegithub.Runner) bool {
	return strings.HasPrefix(runner.Name, othersPrefix)
}

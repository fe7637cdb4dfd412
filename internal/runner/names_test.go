package runner_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/runneroperator/runner-operator/internal/runner"
)

func FuzzANameIsAHostNameThatOnlyItsPoolClaims(f *testing.F) {
	for _, name := range []string{"ci", "a.b.c", strings.Repeat("x", 63), strings.Repeat("x", 46) + "-y"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, poolName string) {
		if len(validation.IsDNS1123Subdomain(poolName)) > 0 {
			t.Skip("no pool can have this name")
		}
		ours, namesake := runner.NewNames(poolName, "one"), runner.NewNames(poolName, "another")
		name := ours.New()
		if faults := validation.IsDNS1123Label(name); len(faults) > 0 {
			t.Errorf("%q: %s", name, faults)
		}
		if !ours.Owns(name) || namesake.Owns(name) || ours.Owns(name+"-workflow") {
			t.Errorf("%q is claimed by the wrong pool", name)
		}
	})
}

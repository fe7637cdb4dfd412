package podspec_test

import (
	"reflect"
	"slices"
	"testing"

	"sigs.k8s.io/randfill"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/podspec"
)

// A field that Hash reads and WithShapeOf leaves out would leave a Canary pool unprotected whenever it changes. One that
// only WithShapeOf knows would keep its proven value, although no canary ever proves a new one.
func TestWithShapeOfCopiesExactlyTheFieldsThatChangeTheHash(t *testing.T) {
	// These cannot change, or they change where the pool's jobs come from.
	exempt := []string{"Organization", "Repository", "Enterprise", "GitHubURL", "Scaling"}
	hash := func(spec v1alpha1.GithubActionRunnerSpec) string {
		return podspec.Hash(&v1alpha1.GithubActionRunner{Spec: spec})
	}
	validValues := []any{
		func(d *v1alpha1.Duration, _ randfill.Continue) { *d = "7m" },
		func(l *v1alpha1.Launch, _ randfill.Continue) { *l = v1alpha1.LaunchOfficial },
		func(r *v1alpha1.Registration, _ randfill.Continue) { *r = v1alpha1.RegistrationToken },
		func(b *bool, _ randfill.Continue) { *b = false },
	}
	for field := range reflect.TypeFor[v1alpha1.GithubActionRunnerSpec]().Fields() {
		if slices.Contains(exempt, field.Name) {
			continue
		}
		proven := v1alpha1.GithubActionRunnerSpec{Ephemeral: true}
		current := proven
		value := reflect.ValueOf(&current).Elem().FieldByIndex(field.Index)
		randfill.NewWithSeed(1).NilChance(0).NumElements(1, 1).Funcs(validValues...).Fill(value.Addr().Interface())

		serving := podspec.WithShapeOf(current, &proven)
		if hash(serving) != hash(proven) {
			t.Errorf("%s changes the hash, and is not copied", field.Name)
		}
		if hash(current) == hash(proven) && !reflect.DeepEqual(serving, current) {
			t.Errorf("%s is copied, and does not change the hash", field.Name)
		}
	}
}

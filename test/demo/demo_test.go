package main

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

func failureOf(t *testing.T, manifest string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "pool.yaml")
	if err := os.WriteFile(path, []byte(manifest), 0o600); err != nil {
		t.Fatal(err)
	}
	err := run(t.Context(), options{poolFile: path}, io.Discard)
	if err == nil {
		t.Fatal("the demo succeeded")
	}
	return err.Error()
}

func TestTheSamplesRunToTheEnd(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	if err := run(t.Context(), options{}, &out); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	rigtest.AssertMentions(t, out.String(), "Fake:", "scaleSet: {}", "The image changes", "Nothing is left", "jobs succeeded")
	_, tables, _ := strings.Cut(out.String(), "== The jobs")
	if !regexp.MustCompile(`deploy +Lost \(Evicted\) +Started .*\n.* deploy +Succeeded`).MatchString(tables) ||
		strings.Count(tables, " Succeeded ") != 9 || strings.Count(tables, " Unknown ") != 6 {
		t.Errorf("the demo does not end with its 16 jobs, of which one was lost and rerun:\n%s", tables)
	}
}

func TestAUsersPoolGetsAllThatItRefersTo(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	if err := run(t.Context(), options{poolFile: "testdata/own.yaml"}, &out); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	rigtest.AssertMentions(t, out.String(), "replaces https://git.globex.example", "Left out the Unrelated", "ServiceAccount jobs", "Secret npm", "jobs succeeded")
}

func TestEveryPoolThatKubernetesRefusesIsNamed(t *testing.T) {
	t.Parallel()
	misspelt := strings.Replace(scaleSetPool, "ephemeral", "ephemerel", 1)
	inverted := strings.Replace(longLivedPool, "minRunners: 1", "minRunners: 9", 1)
	rigtest.AssertMentions(t, failureOf(t, misspelt+"---\n"+inverted), `unknown field "spec.ephemerel"`, "minRunners exceeds maxRunners")
}

func TestAFileWithoutAPoolIsExplained(t *testing.T) {
	tests := []struct{ name, manifest, want string }{
		{"empty", "", "holds no GithubActionRunner"},
		{"broken YAML", "a: b\n c: [", "document 1: yaml: line 2"},
		{"plain values", "minRunners: 1", "give it apiVersion and kind"},
		{"another version", strings.Replace(scaleSetPool, "v1alpha1", "v1", 1), "change it to garo.tietoevry.com/v1alpha1"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) { rigtest.AssertMentions(t, failureOf(t, tt.manifest), tt.want) })
	}
}

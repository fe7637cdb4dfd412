package packaging

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	capped   = "maxRunners: 2, "
	org      = capped + "organization: acme, "
	jit      = org + "ephemeral: true, "
	scaleSet = jit + "scaling: {scaleSet: {}}, "
	nodeName = "podTemplateSpec: {spec: {nodeName: a}}"
)

func schedule(fields string) string {
	return org + `scaling: {schedules: [{name: day, start: "0 8 * * *", ` + fields + "}]}"
}

func cacheWith(volume, fields string) string {
	return org + "cache: {volume: {resources: {requests: {storage: 1Gi}}, " + volume + "}, " + fields + "}"
}

// Each case has specs on both sides of the rule whose message holds the phrase.
var creationRules = []struct {
	phrase            string
	accepted, refused []string
}{
	{"exactly one of organization and enterprise", []string{org, capped + "enterprise: acme"}, []string{capped, org + "enterprise: acme"}},
	{"repository needs organization", []string{org + "repository: web"}, []string{capped + "enterprise: acme, repository: web"}},
	{"minRunners exceeds maxRunners", []string{org + "minRunners: 2", org + "minRunners: 0"}, []string{org + "minRunners: 3"}},
	{"tokenRef or credentialsRef", []string{org + "tokenRef: {key: k}", org + "credentialsRef: {name: s}"},
		[]string{org + "tokenRef: {key: k}, credentialsRef: {name: s}"}},
	{"a repository has no runner groups", []string{org + `runnerGroup: g, repository: ""`}, []string{org + "runnerGroup: g, repository: web"}},
	{"a JIT runner takes one job", []string{jit + "registration: JIT", org + "registration: Token"}, []string{org + "registration: JIT"}},
	{"scaleSet needs JIT runners", []string{scaleSet}, []string{org + "scaling: {scaleSet: {}}", scaleSet + "registration: Token"}},
	{"use nodeSelector", []string{org + nodeName, jit + "registration: Token, " + nodeName}, []string{jit + nodeName}},
	{"docker and kubernetesJobs", []string{org + "docker: {}", org + "kubernetesJobs: {}"}, []string{org + "docker: {}, kubernetesJobs: {}"}},
	{"organization is a bare name", []string{capped + "organization: Acme_co-1"}, []string{capped + "organization: acme/web", capped + `organization: ""`}},
	{"repository is a bare name", []string{org + "repository: .github"}, []string{org + "repository: acme/web", org + "repository: .."}},
	{"enterprise is a bare slug", []string{capped + "enterprise: acme-corp"}, []string{capped + "enterprise: enterprises/acme"}},
	{"githubURL is a web address", []string{org + `githubURL: "https://git.acme.example:8443/"`},
		[]string{org + `githubURL: "https://git.acme.example/api/v3"`, org + "githubURL: git.acme.example"}},
	{"each label as a list item", []string{org + "labels: [a, b]"}, []string{org + `labels: ["a,b"]`, org + `labels: [""]`}},
	{"there is no unit for days", []string{org + `minTtl: "0"`, org + "minTtl: 1h30m", org + "drainTimeout: 1.5h"},
		[]string{org + "minTtl: 1d", org + `reconciliationPeriod: "60"`, org + "drainTimeout: -1h", org + "startTimeout: 1d",
			org + "scaling: {scaleDownDelay: soon}", schedule("duration: 1d")}},
	{"startTimeout must be above zero", []string{org + "startTimeout: 0.5m"}, []string{org + "startTimeout: 0s"}},
	{"say where pods go instead", []string{org + "fallback: {nodeSelector: {}}", org + "fallback: {tolerations: []}"}, []string{org + "fallback: {after: 1m}"}},
	{"after must be above zero", []string{org + "fallback: {after: 1s, affinity: {}}"}, []string{org + "fallback: {after: 0s, affinity: {}}"}},
	{"idleWindow must be above zero", []string{jit + "scaling: {idleWindow: 1s}"}, []string{jit + "scaling: {idleWindow: 0s}"}},
	{"yieldAfter needs scaleSet", []string{jit + "scaling: {scaleSet: {}, yieldAfter: 3m}"}, []string{jit + "scaling: {queue: {}, yieldAfter: 3m}"}},
	{"yieldAfter must be above zero", []string{jit + "scaling: {scaleSet: {}, yieldAfter: 1s}"}, []string{jit + "scaling: {scaleSet: {}, yieldAfter: 0s}"}},
	{"one source of demand", []string{org + "scaling: {queue: {}}"}, []string{jit + "scaling: {scaleSet: {}, queue: {}}"}},
	{"a scale set's name holds", []string{jit + "scaling: {scaleSet: {name: ci_2.x}}"}, []string{jit + "scaling: {scaleSet: {name: a b}}"}},
	{"as name or owner/name", []string{org + "scaling: {queue: {repositories: [web, acme/web]}}"}, []string{org + "scaling: {queue: {repositories: [a/b/c]}}"}},
	{"the schedule's minRunners", []string{schedule("duration: 1h, minRunners: 1, maxRunners: 1")}, []string{schedule("duration: 1h, minRunners: 2, maxRunners: 1")}},
	{"duration must be above zero", []string{schedule("duration: 10h")}, []string{schedule("duration: 0h")}},
	{"runnerFrom is an image's name", []string{org + "runnerFrom: ghcr.io/actions/actions-runner:latest"},
		[]string{org + "runnerFrom: https://ghcr.io/actions/actions-runner", org + "runnerFrom: 'actions runner'"}},
	{"give the volume a size", []string{cacheWith("", "")}, []string{org + "cache: {volume: {}}", org + "cache: {volume: {resources: {limits: {storage: 1Gi}}}}"}},
	{"remove volumeName", []string{cacheWith("storageClassName: fast", "")}, []string{cacheWith("volumeName: a", "")}},
	{"remove volumeMode", []string{cacheWith("volumeMode: Filesystem", "")}, []string{cacheWith("volumeMode: Block", "")}},
	{"a path is absolute", []string{cacheWith("", "paths: [/home/runner/.cache/, /a/..b]")},
		[]string{cacheWith("", "paths: [~/.cache]"), cacheWith("", "paths: [/a/../b]"), cacheWith("", "paths: ['/$HOME']"), cacheWith("", "paths: [/]")}},
	{"maxAge must be above zero", []string{cacheWith("", "maxAge: 30m")}, []string{cacheWith("", "maxAge: 0s")}},
	{"a mirror is a URL", []string{org + `docker: {registryMirrors: ["https://m.example/hub"]}`},
		[]string{org + "docker: {registryMirrors: [m.example]}", org + `docker: {registryMirrors: ["https://u:p@m.example"]}`}},
	{"set proxy.http, proxy.https or both", []string{org + `proxy: {http: "http://p"}`}, []string{org + "proxy: {noProxy: [a]}"}},
	{"put its login in proxy.secretRef", []string{org + `proxy: {https: "http://p:3128"}`},
		[]string{org + `proxy: {https: "http://u:p@p"}`, org + `proxy: {http: "p:3128"}`}},
}

// Each case has merge patches of a stored spec, on both sides of the rule whose message holds the phrase.
var updateRules = []struct {
	phrase, stored    string
	accepted, refused []string
}{
	{"organization, repository and enterprise cannot change", org, []string{"maxRunners: 9", `repository: ""`},
		[]string{"organization: other", "repository: web", "organization: null, enterprise: acme"}},
	{"githubURL cannot change", org + `githubURL: "https://a.example"`, []string{"suspend: true"},
		[]string{`githubURL: "https://b.example"`, "githubURL: null"}},
	{"a scale set cannot be removed", scaleSet, []string{"labels: [a]", "scaling: {idleRunners: 1}"},
		[]string{"scaling: null", "scaling: {scaleSet: {name: other}}", "runnerGroup: other"}},
	{"a scale set cannot be removed", jit, []string{"scaling: {scaleSet: {}}", "runnerGroup: other"}, nil},
}

const longName = "shorten it to 63 characters"

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want an error that says %q", err, phrase)
	}
}

func checkBothSides(t *testing.T, phrase string, accepted, refused []string, try func(fields string) error) {
	t.Helper()
	for _, fields := range accepted {
		if err := try(fields); err != nil {
			t.Errorf("{%s} was refused: %v", fields, err)
		}
	}
	for _, fields := range refused {
		t.Run(fields, func(t *testing.T) { wantError(t, try(fields), phrase) })
	}
}

func TestInvalidSpecsAreRefusedAtCreation(t *testing.T) {
	for _, rule := range creationRules {
		checkBothSides(t, rule.phrase, rule.accepted, rule.refused, func(fields string) error {
			return cluster(t).Client.Create(t.Context(), newPool(t, "new", fields), client.DryRunAll)
		})
	}
}

func TestAPoolsIdentityCannotChange(t *testing.T) {
	for i, rule := range updateRules {
		pool := newPool(t, fmt.Sprint("identity-", i), rule.stored)
		must(t, cluster(t).Client.Create(t.Context(), pool))
		checkBothSides(t, rule.phrase, rule.accepted, rule.refused, func(fields string) error {
			return cluster(t).Client.Patch(t.Context(), pool.DeepCopy(), mergePatch(t, "spec: {"+fields+"}"), client.DryRunAll)
		})
		must(t, cluster(t).Client.Delete(t.Context(), pool))
	}
}

func TestAPoolsNameFitsALabel(t *testing.T) {
	checkBothSides(t, longName, []string{strings.Repeat("a", 63)}, []string{strings.Repeat("a", 64)}, func(name string) error {
		return cluster(t).Client.Create(t.Context(), newPool(t, name, org), client.DryRunAll)
	})
}

func TestEveryRuleHasACase(t *testing.T) {
	covered := []string{longName}
	for _, rule := range creationRules {
		covered = append(covered, rule.phrase)
	}
	for _, rule := range updateRules {
		covered = append(covered, rule.phrase)
	}
	visit("", poolSchema(t), func(path string, s schema) {
		for _, rule := range s.XValidations {
			if !slices.ContainsFunc(covered, func(phrase string) bool { return strings.Contains(rule.Message, phrase) }) {
				t.Errorf("%s: no case for the rule %q", path, rule.Message)
			}
		}
	})
}

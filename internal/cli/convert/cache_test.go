package convert

import (
	"strings"
	"testing"
)

func TestARunnerSetsClaimsBecomeItsCache(t *testing.T) {
	set := func(fields, containers string, claims ...string) string {
		return "apiVersion: actions.summerwind.dev/v1alpha1\nkind: RunnerSet\nmetadata: {name: ci}\nspec: {organization: acme, " + fields +
			" template: {spec: {containers: [" + containers + "]}}, volumeClaimTemplates: [" + strings.Join(claims, ", ") + "]}\n"
	}
	claim := func(name, class string) string {
		return "{metadata: {name: " + name + "}, spec: {accessModes: [ReadWriteOnce], storageClassName: " + class + ", resources: {requests: {storage: 10Gi}}}}"
	}
	mounts := func(container, volume, dir string) string {
		return "{name: " + container + ", image: x, volumeMounts: [{name: " + volume + ", mountPath: " + dir + "}]}"
	}
	const first, second = "spec.volumeClaimTemplates[0]", "spec.volumeClaimTemplates[1]"
	const staysEphemeral = `{cache: null, podTemplateSpec: {spec: {volumes: [{name: a, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: fast}}}}, {name: runner}]}}}`
	both := mounts("runner", "a", "/home/runner/go/pkg/mod/") + ", " + mounts("docker", "b", "/var/lib/docker")
	checkConversions(t, []conversion{
		{"two claims make one volume", set("", both, claim("a", "fast"), claim("b", "fast")),
			`{docker: {}, cache: {paths: [/home/runner/go/pkg/mod], volume: {storageClassName: fast, resources: {requests: {storage: 20Gi}}}},
				podTemplateSpec: {spec: {volumes: [{name: runner}, {name: var-run}]}}}`, []string{first}},
		{"a second class is named", set("", both, claim("a", "fast"), claim("b", "slow")), `{cache: {volume: {storageClassName: fast}}}`, []string{first, second}},
		{"the daemon may share a path", set("", mounts("runner", "a", "/cache")+", "+mounts("docker", "a", "/cache"), claim("a", "fast")),
			`{cache: {paths: [/cache]}}`, []string{first}},
		{"the work folder is no cache", set("dockerEnabled: false,", mounts("runner", "a", "/runner/_work"), claim("a", "fast")), staysEphemeral, []string{first}},
		{"a sidecar's volume is no cache", set("dockerEnabled: false,", mounts("proxy", "a", "/data"), claim("a", "fast")), staysEphemeral, []string{first}},
		{"a daemon inside the runner is not cleaned", set("dockerdWithinRunnerContainer: true,", mounts("runner", "a", "/var/lib/docker"), claim("a", "fast")),
			staysEphemeral, []string{first}},
	})
}

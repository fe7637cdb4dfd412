package reasons_test

import (
	"net/http"
	"time"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/fakenode"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

var causesInTheSpec = []cause{{
	name: "at maxRunners", jobs: 4, provoke: func(*rigtest.Env) {}, fix: set("maxRunners: 5"),
	reason: v1alpha1.ReasonAtMaxRunners, phrases: []string{"3 runners"}, advice: "Raise spec.maxRunners", healthy: &serving,
}, {
	name: "a schedule", jobs: 2, fix: set("scaling: {schedules: null}"),
	provoke: set(`scaling: {schedules: [{name: night, start: "* * * * *", duration: 1h, maxRunners: 1}]}`),
	reason:  v1alpha1.ReasonLimitedBySchedule, phrases: []string{`"night"`}, advice: "Raise its maxRunners", healthy: &serving,
}, {
	name: "suspended", provoke: set("suspend: true"), fix: set("suspend: false"),
	reason: v1alpha1.ReasonSuspended, advice: "Set spec.suspend to false", healthy: &suspended,
}}

const (
	oldVersion = "2.300.0"
	oldImage   = "ghcr.io/actions/actions-runner:" + oldVersion
	settings   = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {level: debug}}"
)

var causesInTheCluster = []cause{{
	name: "quota", provoke: quota("0"), fix: quota("5"),
	reason: v1alpha1.ReasonQuotaExceeded, phrases: []string{"exceeded quota: tight"}, advice: "Raise the ResourceQuota", healthy: &serving,
}, {
	name: "unschedulable", provoke: node(fakenode.Fault{Unschedulable: fakenode.NoCPU}), fix: node(fakenode.Fault{}),
	reason: v1alpha1.ReasonUnschedulable, phrases: []string{"0/1 nodes are available: 1 Insufficient cpu"}, advice: "add nodes", healthy: &serving,
}, {
	name: "image pull", fix: set("podTemplateSpec: null"),
	provoke: func(e *rigtest.Env) {
		e.Node.SetUnpullable(oldImage)
		runner("image: '" + oldImage + "'")(e)
	},
	reason: v1alpha1.ReasonImagePullFailed, phrases: []string{oldImage}, advice: "Correct the image or imagePullSecrets",
}, {
	name: "a missing Secret in envFrom", provoke: runner("envFrom: [{secretRef: {name: keys}}]"),
	fix:    func(e *rigtest.Env) { e.PutSecret("keys", map[string]string{"KEY": "1"}) },
	reason: v1alpha1.ReasonConfigMissing, phrases: []string{`Secret "keys"`}, advice: "Create it",
}, {
	name: "a missing ConfigMap in env", fix: apply(settings),
	provoke: runner("env: [{name: LEVEL, valueFrom: {configMapKeyRef: {name: settings, key: level}}}]"),
	reason:  v1alpha1.ReasonConfigMissing, phrases: []string{`"settings"`}, advice: "Create what is missing",
}, {
	name: "a missing ConfigMap in a volume", fix: apply(settings),
	provoke: set("podTemplateSpec: {spec: {volumes: [{name: etc, configMap: {name: settings}}], " +
		"containers: [{name: runner, volumeMounts: [{name: etc, mountPath: /settings}]}]}}"),
	reason: v1alpha1.ReasonConfigMissing, phrases: []string{`ConfigMap "settings"`}, advice: "Create it",
}, {
	name: "failing starts", provoke: node(fakenode.Fault{ExitCode: new(42)}), fix: node(fakenode.Fault{}),
	reason: v1alpha1.ReasonStartsFailing, phrases: []string{"code 42"}, advice: "Read the failed pod's log",
}, {
	name: "a missing library", fix: node(fakenode.Fault{}),
	provoke: node(fakenode.Fault{ExitCode: new(1), Output: "No usable version of libssl was found\n"}),
	reason:  v1alpha1.ReasonLibraryMissing, phrases: []string{"lacks libssl"}, advice: "Install that in the image",
}, {
	name: "an unwritable folder", fix: node(fakenode.Fault{}),
	provoke: node(fakenode.Fault{ExitCode: new(127), Output: "cp: cannot create regular file '/home/runner/run-helper.sh': Permission denied\n"}),
	reason:  v1alpha1.ReasonFolderNotWritable, phrases: []string{"write to /home/runner."}, advice: "check runAsUser",
}}

var causesAtGitHub = []cause{{
	name: "missing credentials", provoke: set("tokenRef: {name: other}"), fix: newToken("other"),
	reason: v1alpha1.ReasonCredentialsMissing, phrases: []string{`Secret "other"`}, advice: "Create it",
}, {
	name: "a revoked token", provoke: func(e *rigtest.Env) { e.GitHub.RevokeToken(e.Token) }, fix: newToken(rig.TokenSecret),
	reason: v1alpha1.ReasonCredentialsRejected, phrases: []string{`Secret "github"`}, advice: "Replace it",
}, {
	name: "no permission for runners", provoke: grant(fakegithub.ReadActions), fix: grant(),
	reason: v1alpha1.ReasonPermissionMissing, phrases: []string{"admin:org", "Self-hosted runners: write"}, advice: "Grant it",
}, {
	name: "no permission for the queue", fix: grant(),
	provoke: func(e *rigtest.Env) {
		grant(fakegithub.OrgRunners)(e)
		change(e, "scaling: {queue: {repositories: [website]}}")
	},
	reason: v1alpha1.ReasonPermissionMissing, phrases: []string{"Actions: read"}, advice: "Grant it",
}, {
	name: "the primary rate limit", provoke: failGitHub(fakegithub.Fault{Kind: fakegithub.PrimaryLimit, Duration: 2 * time.Second}), fix: restore,
	reason: v1alpha1.ReasonRateLimited, phrases: []string{"used up until"}, advice: "credentials that nothing else uses",
}, {
	name: "a secondary rate limit", provoke: failGitHub(fakegithub.Fault{Kind: fakegithub.SecondaryLimit, Duration: 2 * time.Second}), fix: restore,
	reason: v1alpha1.ReasonRateLimited, phrases: []string{"secondary"}, advice: "credentials that nothing else uses",
}, {
	name: "a low rate limit", provoke: func(e *rigtest.Env) { e.GitHub.SetRemaining(e.Token, 400) },
	fix: func(e *rigtest.Env) {
		newToken("other")(e)
		change(e, "tokenRef: {name: other}")
	},
	reason: v1alpha1.ReasonRateBudgetLow, phrases: []string{"Runners still start"}, advice: "the pool a credential of its own", healthy: &serving,
}, {
	name: "GitHub unreachable", provoke: failGitHub(fakegithub.Fault{Kind: fakegithub.Hang, Duration: time.Millisecond}), fix: restore,
	reason: v1alpha1.ReasonGitHubUnreachable, phrases: []string{"could not be reached"}, advice: "check its network and proxy",
}, {
	name: "GitHub failing under a scale set", scaleSet: true, provoke: failGitHub(fakegithub.Fault{Status: http.StatusBadGateway}), fix: restore,
	reason: v1alpha1.ReasonGitHubUnreachable, phrases: []string{"server error"}, advice: "check GitHub's status",
}, {
	name: "a session held elsewhere", scaleSet: true,
	provoke: func(e *rigtest.Env) { e.GitHub.HoldSession(e.GitHub.ScaleSets()[0].ID, "another cluster") },
	fix:     func(e *rigtest.Env) { e.GitHub.DropSession(e.GitHub.ScaleSets()[0].ID) },
	reason:  v1alpha1.ReasonSessionHeldElsewhere, phrases: []string{`Scale set "ci"`}, advice: "remove that one",
}, {
	name: "a refused runner version", scaleSet: true, provoke: retire(-time.Hour), fix: set("podTemplateSpec: null"),
	reason: v1alpha1.ReasonRunnerVersionRefused, phrases: []string{"version"}, advice: "Set a current runner image",
}, {
	name: "a runner version that soon ends", provoke: retire(7 * 24 * time.Hour), fix: set("podTemplateSpec: null"),
	reason: v1alpha1.ReasonRunnerVersionAging, phrases: []string{oldVersion}, advice: "Set a current runner image", healthy: &serving,
}}

func set(spec string) step { return func(e *rigtest.Env) { change(e, spec) } }

func apply(object string) step { return func(e *rigtest.Env) { e.Apply(object) } }

func runner(fields string) step {
	return set("podTemplateSpec: {spec: {containers: [{name: runner, " + fields + "}]}}")
}

func node(fault fakenode.Fault) step { return func(e *rigtest.Env) { e.Node.SetFault("ci", fault) } }

func quota(pods string) step { return func(e *rigtest.Env) { e.SetPodQuota(pods) } }

func newToken(secret string) step {
	return func(e *rigtest.Env) {
		e.PutSecret(secret, map[string]string{rig.TokenKey: e.GitHub.AddToken(fakegithub.TokenSpec{})})
	}
}

// grant sets the permissions of the pool's token. With none, it has all.
func grant(permissions ...fakegithub.Permission) step {
	return func(e *rigtest.Env) {
		e.GitHub.AddToken(fakegithub.TokenSpec{Value: e.Token, Permissions: permissions})
	}
}

func failGitHub(fault fakegithub.Fault) step {
	return func(e *rigtest.Env) { e.GitHub.AddFault(fault) }
}

func restore(e *rigtest.Env) { e.GitHub.ClearFaults() }

// retire gives the pool a runner version that gets no jobs after a while.
func retire(after time.Duration) step {
	return func(e *rigtest.Env) {
		e.GitHub.SetVersion(fakegithub.Version{Version: oldVersion, JobsEnd: time.Now().Add(after)})
		runner("image: '" + oldImage + "'")(e)
	}
}

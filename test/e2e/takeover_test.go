//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/garo"
)

const (
	garoName    = "github-actions-runner-operator"
	garoRelease = "garo"
)

func TestTakeoverByHelmLosesNothing(t *testing.T) {
	g := leaveGARO(t)
	g.follow("By Helm")
	g.checkTakenOver(g.operator)
	g.checkFullyInstalled(g.operator)
	contains(t, "the release", helm(t, "get", "manifest", garoRelease, "--namespace", g.operator.namespace), "name: "+crdName)
	g.team.deletePools()

	helm(t, "uninstall", garoRelease, "--namespace", g.operator.namespace)
	equal(t, "the adopted CRD's deletion", kubectl(t, "get", "crd", crdName, "--output=jsonpath={.metadata.deletionTimestamp}"), "")
}

func TestTakeoverByManifestLosesNothing(t *testing.T) {
	g := leaveGARO(t)
	o := newManifestOperator(t)
	g.follow("By manifest")
	g.checkTakenOver(o)
	g.checkFullyInstalled(o)
	g.team.deletePools()
}

func TestTakeoverByImageLosesNothingAndSaysWhatItLacks(t *testing.T) {
	g := leaveGARO(t)
	g.follow("By swapping the image")
	g.checkTakenOver(g.operator)
	equal(t, "what the pool lacks", g.team.awaitCondition("build", v1alpha1.ConditionDegraded).Reason, string(v1alpha1.ReasonCRDOutdated))
	g.team.deletePools()
}

// garoCluster is a cluster as GARO leaves it. The pool "build" uses the operator's App and has a busy and an idle
// runner. The pool "deploy" has a token, an idle runner and a pod that is stuck on GARO's finalizer.
type garoCluster struct {
	t        *testing.T
	operator *operator
	team     *tenant
	app      fakegithub.App
	dir      string

	inFlight job
	stuck    string
	pools    map[string]types.UID
	runners  map[string]int64
}

func leaveGARO(t *testing.T) *garoCluster {
	t.Helper()
	emptyCluster(t)
	o := newOperator(t, commonGitHub(t))
	g := &garoCluster{t: t, operator: o, team: newTenant(t, o.gh, baseline), dir: t.TempDir(), pools: map[string]types.UID{}}
	g.install()
	g.addPool("build", "", 2)
	deploy := g.addPool("deploy", withToken, 1)

	stuck := garo.Pod(deploy)
	stuck.Spec.Containers[0].Command = []string{"true"}
	must(t, kube.Create(t.Context(), stuck))
	must(t, kube.Delete(t.Context(), stuck))
	g.stuck = stuck.Name

	g.team.awaitOnline(3)
	g.inFlight = g.team.holdJob("build")
	g.runners = g.runnerIDs()

	// GARO does not give up its lease when it stops.
	must(t, kube.Create(t.Context(), &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: o.namespace, Name: leaseName},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity: new(garoName + "_0"), LeaseDurationSeconds: new(int32(15)), RenewTime: new(metav1.NowMicro()),
		},
	}))
	return g
}

// install makes the release as Helm 3 did: by client-side apply, with a CRD that the release does not own.
func (g *garoCluster) install() {
	t := g.t
	t.Helper()
	crd, err := garo.ChartCRD()
	must(t, err)
	must(t, kube.Create(t.Context(), crd, client.FieldOwner("helm")))
	g.app, err = g.team.gh.AddApp(t.Context(), g.team.org)
	must(t, err)
	helm(t, "install", garoRelease, "testdata/garo-chart", "--namespace", g.operator.namespace, "--server-side=false",
		"--set", "image.repository=localhost/e2e/garo,image.tag=test,githubapp.enabled=true,github.apiEndpoint="+g.team.gh.api(),
		"--set-string", fmt.Sprint("githubapp.integrationId=", g.app.ID),
		"--set-file", "githubapp.privateKey="+writeFile(t, g.dir, "app.pem", g.app.PrivateKey))
}

func (g *garoCluster) addPool(name, credentials string, size int) *v1alpha1.GithubActionRunner {
	t, team := g.t, g.team
	t.Helper()
	team.applyPool(team.manifest(name, fmt.Sprintf(`%s minRunners: %d, maxRunners: %[2]d, reconciliationPeriod: 2s,
  podTemplateSpec: {spec: {containers: [{name: runner, image: %q, envFrom: [{secretRef: {name: %s-regtoken}}], env: [
    {name: GH_ORG, value: %s}, {name: GH_API_ENDPOINT, value: %q}, {name: ACTIONS_RUNNER_INPUT_LABELS, value: %[4]s}]}]}}`,
		credentials, size, garoRunnerImage, name, team.org, team.gh.web)))
	pool := team.pool(name)
	g.pools[name] = pool.UID
	token, err := team.gh.RegistrationToken(t.Context(), fakegithub.Org(team.org))
	must(t, err)
	must(t, kube.Create(t.Context(), garo.RegistrationSecret(pool, token, time.Now().Add(time.Hour))))
	for range size {
		must(t, kube.Create(t.Context(), garo.Pod(pool)))
	}
	must(t, kube.Status().Patch(t.Context(), pool, garo.StatusPatch(size)))
	return pool
}

func (g *garoCluster) runnerIDs() map[string]int64 {
	ids := map[string]int64{}
	for _, runner := range g.team.runners() {
		ids[runner.Name] = runner.ID
	}
	return ids
}

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// follow runs the commands under a heading of the manual, as they stand there.
func (g *garoCluster) follow(heading string) {
	t := g.t
	t.Helper()
	_, section, _ := strings.Cut(readFile(t, filepath.Join(checkout, "docs", "from-garo.md")), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var script strings.Builder
	for _, block := range shellBlock.FindAllStringSubmatch(section, -1) {
		script.WriteString(block[1])
	}
	if script.Len() == 0 {
		t.Fatalf("docs/from-garo.md has no commands under %q", heading)
	}
	deployment := garoRelease + "-" + garoName
	g.operator.awaitRollout(t, deployment)
	writeFile(t, g.dir, "install.yaml", readFile(t, artifact(newer, "install.yaml")))
	cmd := exec.Command("bash", "-euxo", "pipefail", "-c", script.String())
	cmd.Dir = g.dir
	cmd.Env = append(os.Environ(),
		"NAMESPACE="+g.operator.namespace, "RELEASE="+garoRelease, "DEPLOYMENT="+deployment,
		"IMAGE="+operatorImage, "TAG=v"+newer, "CHART="+chart(newer),
		"API_URL="+g.team.gh.api(), fmt.Sprint("APP_ID=", g.app.ID), "APP_KEY_FILE=app.pem")
	run(t, cmd)
}

func (g *garoCluster) checkTakenOver(o *operator) {
	t, team := g.t, g.team
	t.Helper()
	o.awaitLeader(t, newer)
	for name, uid := range g.pools {
		team.awaitCondition(name, v1alpha1.ConditionReady)
		pool := team.pool(name)
		equal(t, "the UID of "+name, pool.UID, uid)
		equal(t, "the size of "+name, pool.Status.CurrentSize, pool.Spec.MaxRunners)
		equal(t, "GARO's stale error on "+name, meta.IsStatusConditionTrue(pool.Status.Conditions, "ReconcileError"), false)
	}
	team.awaitPodGone(g.stuck)
	team.awaitBusyLabel(g.inFlight.pod())
	for name := range g.runners {
		eventually(t, "GARO's finalizer is off "+name, func() error { return expect(len(team.pod(name).Finalizers) == 0, team.pod(name).Finalizers) })
	}
	g.inFlight.finish()
	onDeploy := team.runJob("deploy", "true").RunnerName
	equal(t, "the registrations", g.runnerIDs(), g.runners)
	pods := team.pods()
	if len(pods) != len(g.runners) || slices.ContainsFunc(pods, func(name string) bool { return g.runners[name] == 0 }) {
		t.Fatalf("the pods are %v, want GARO's: %v", pods, g.runners)
	}

	// GARO's template must also work in a pod that this operator makes.
	team.kubectl("delete", "pod", onDeploy, "--timeout", waitTimeout.String())
	team.runJob("deploy", "true")
}

// checkFullyInstalled checks what swapping the image does not give: the new CRD and the new role.
func (g *garoCluster) checkFullyInstalled(o *operator) {
	g.t.Helper()
	g.team.addPool("modern", byScaleSet+fmt.Sprintf(", podTemplateSpec: {spec: {containers: [{name: runner, image: %q}]}}", runnerImage))
	g.team.runJob("modern", "true")
	for name := range g.pools {
		equal(g.t, "Degraded on "+name, meta.FindStatusCondition(g.team.pool(name).Status.Conditions, v1alpha1.ConditionDegraded), nil)
	}
	o.checkLog(g.t, newer)
}

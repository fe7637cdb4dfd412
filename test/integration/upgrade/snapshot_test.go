package upgrade_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/actions/scaleset"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

const (
	snapshotFile = "testdata/released.yaml"
	// storedHost takes the place of the fake GitHub's address, which differs from run to run.
	storedHost = "github.invalid"
)

// storedPool is all that the released operator had made for one pool. Secrets keep their keys and lose their values.
type storedPool struct {
	Pool     *v1alpha1.GithubActionRunner  `json:"pool"`
	Budget   *policyv1.PodDisruptionBudget `json:"budget"`
	Token    *corev1.Secret                `json:"token,omitempty"`
	ScaleSet *storedScaleSet               `json:"scaleSet,omitempty"`
	Busy     storedRunner                  `json:"busy"`
	Idle     storedRunner                  `json:"idle"`
}

type storedScaleSet struct {
	Name   string   `json:"name"`
	Labels []string `json:"labels"`
}

type storedRunner struct {
	Pod       *corev1.Pod    `json:"pod"`
	JITConfig *corev1.Secret `json:"jitConfig,omitempty"`
	Labels    []string       `json:"labels,omitempty"`
}

// capture writes snapshotFile.
func capture(e *rigtest.Env) {
	var all []storedPool
	for _, pool := range listPools(e) {
		stored := storedPool{Pool: portable(&pool), Budget: &policyv1.PodDisruptionBudget{}, Token: emptySecret(e, pool.Name+"-regtoken")}
		if !e.Get(pool.Name+"-busy", stored.Budget) {
			e.T.Fatalf("pool %s has no PodDisruptionBudget", pool.Name)
		}
		portable(stored.Budget).Status = policyv1.PodDisruptionBudgetStatus{}
		if set, found := e.GitHub.ScaleSet(pool.ScaleSetName()); found {
			stored.ScaleSet = &storedScaleSet{set.Name, set.Labels}
		}
		for _, pod := range e.Pods(pool.Name) {
			runner := &stored.Idle
			if isBusy(pod) {
				runner = &stored.Busy
			}
			registration, _ := e.GitHub.Runner(pod.Name)
			pod.Status = corev1.PodStatus{}
			*runner = storedRunner{portable(pod), emptySecret(e, pod.Name), registration.Labels}
		}
		all = append(all, stored)
	}
	text, err := yaml.Marshal(all)
	e.Must(err)
	header := "# What the operator of commit " + releasedCommit[:7] + " made of pools.yaml. To capture it again:\n" +
		"#   go test ./test/integration/upgrade -run FromTheReleased -update\n"
	e.Must(os.WriteFile(snapshotFile, []byte(header+strings.ReplaceAll(string(text), e.GitHub.Addr, storedHost)), 0o600))
}

func portable[T client.Object](object T) T {
	object.SetNamespace("")
	object.SetResourceVersion("")
	object.SetManagedFields(nil)
	return object
}

// emptySecret returns a Secret without its values, or nil if there is none.
func emptySecret(e *rigtest.Env, name string) *corev1.Secret {
	secret := &corev1.Secret{}
	if !e.Get(name, secret) {
		return nil
	}
	for key := range secret.Data {
		secret.Data[key] = []byte{}
	}
	return portable(secret)
}

// restore creates what snapshotFile holds, in the cluster and at GitHub, and returns the jobs of the busy runners.
func restore(e *rigtest.Env) (jobs []int64) {
	var all []storedPool
	e.Must(yaml.UnmarshalStrict([]byte(strings.ReplaceAll(rigtest.ReadFile(e.T, snapshotFile), storedHost, e.GitHub.Addr)), &all))
	for _, stored := range all {
		stored = restorePool(e, stored)
		e.Create(stored.Budget)
		if token := stored.Token; token != nil {
			fill(token, e.GitHub.RegistrationToken(fakegithub.Org(rig.Organization)))
			token.Annotations["garo.tietoevry.com/expiryTimestamp"] = strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10)
			e.Create(token)
		}
		register := func(runner storedRunner) (int64, string) { return generateJIT(e, runner) }
		if stored.ScaleSet != nil {
			register = restoreScaleSet(e, stored)
		}
		// The job starts while the pod with the busy label is the only one.
		restoreRunner(e, stored.Busy, register)
		jobs = append(jobs, startJob(e, *stored.Pool))
		restoreRunner(e, stored.Idle, register)
	}
	return jobs
}

// restorePool creates the pool. The API server gives it a new UID, so the other objects come back with their owner
// references and runner names changed to match.
func restorePool(e *rigtest.Env, stored storedPool) (renamed storedPool) {
	pool := stored.Pool.DeepCopy()
	e.Create(pool)
	pool.Status = stored.Pool.Status
	e.Must(e.Client.Status().Update(e.T.Context(), pool))

	text, err := json.Marshal(stored)
	e.Must(err)
	replacer := strings.NewReplacer(string(stored.Pool.UID), string(pool.UID), nameHash(stored.Pool.UID), nameHash(pool.UID))
	e.Must(json.Unmarshal([]byte(replacer.Replace(string(text))), &renamed))
	return renamed
}

// nameHash is spelled out as the released operator has it, so that a change to ours cannot hide a break with it.
func nameHash(uid types.UID) string {
	sum := sha256.Sum256([]byte(uid))
	return "-" + hex.EncodeToString(sum[:4]) + "-"
}

func fill(secret *corev1.Secret, value string) {
	for key := range secret.Data {
		secret.Data[key] = []byte(value)
	}
}

// registrar makes a JIT runner's registration, and returns its id and config.
type registrar func(storedRunner) (id int64, config string)

func restoreRunner(e *rigtest.Env, runner storedRunner, register registrar) {
	if secret := runner.JITConfig; secret == nil {
		e.Create(runner.Pod)
	} else {
		id, config := register(runner)
		runner.Pod.Annotations["garo.tietoevry.com/runner-id"] = strconv.FormatInt(id, 10)
		e.Create(runner.Pod)
		fill(secret, config)
		secret.OwnerReferences[0].UID = runner.Pod.UID
		e.Create(secret)
	}
	e.WaitFor("runner "+runner.Pod.Name+" to be online", func() bool {
		return slices.ContainsFunc(e.GitHub.Runners(), func(r fakegithub.Runner) bool { return r.Name == runner.Pod.Name && r.Online })
	})
}

func generateJIT(e *rigtest.Env, runner storedRunner) (id int64, config string) {
	body, err := json.Marshal(map[string]any{"name": runner.Pod.Name, "runner_group_id": 1, "labels": runner.Labels})
	e.Must(err)
	url := e.GitHub.APIURL + "/orgs/" + rig.Organization + "/actions/runners/generate-jitconfig"
	request, err := http.NewRequestWithContext(e.T.Context(), http.MethodPost, url, bytes.NewReader(body))
	e.Must(err)
	request.Header = http.Header{"Authorization": {"Bearer " + e.Token}, "Content-Type": {"application/json"}}
	response, err := e.GitHub.RunnerClient().Do(request)
	e.Must(err)
	defer response.Body.Close()
	var reply struct {
		Runner struct{ ID int64 }
		Config string `json:"encoded_jit_config"`
	}
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil || reply.Config == "" {
		e.T.Fatalf("registering %s gave %s, %v", runner.Pod.Name, response.Status, err)
	}
	return reply.Runner.ID, reply.Config
}

// restoreScaleSet leaves the set as a stopped operator does: with its capacity advertised, and no session.
func restoreScaleSet(e *rigtest.Env, stored storedPool) registrar {
	ctx := e.T.Context()
	id := int(e.GitHub.AddScaleSet(fakegithub.ScaleSetSpec{Scope: fakegithub.Org(rig.Organization), Name: stored.ScaleSet.Name, Labels: stored.ScaleSet.Labels}))
	service, err := scaleset.NewClientWithPersonalAccessToken(scaleset.NewClientWithPersonalAccessTokenConfig{
		GitHubConfigURL: e.GitHub.URL + "/" + rig.Organization, PersonalAccessToken: e.Token,
	})
	e.Must(err)
	session, err := service.MessageSessionClient(ctx, id, "released")
	e.Must(err)
	usual := e.GitHub.Settings().PollTimeout
	e.GitHub.Set(func(s *fakegithub.Settings) { s.PollTimeout = time.Millisecond })
	_, err = session.GetMessage(ctx, 0, stored.Pool.Spec.MaxRunners)
	e.Must(err)
	e.GitHub.Set(func(s *fakegithub.Settings) { s.PollTimeout = usual })
	e.Must(session.Close(ctx))
	return func(runner storedRunner) (int64, string) {
		jit, err := service.GenerateJitRunnerConfig(ctx, &scaleset.RunnerScaleSetJitRunnerSetting{Name: runner.Pod.Name}, id)
		e.Must(err)
		return int64(jit.Runner.ID), jit.EncodedJITConfig
	}
}

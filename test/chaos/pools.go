package main

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

// trait is one way in which a pool differs from the simplest: long-lived Token runners of the official image, in an
// organization, with a token of its own and no source of demand.
type trait uint32

const (
	jit trait = 1 << iota
	oneJobToken
	queue
	scaleSet
	inRepository
	inEnterprise
	inGroup
	sharedToken
	ownApp
	operatorApp
	evryfs
	myoung34
	docker
	kubernetesJobs
	scheduled
	idleRunner
	// idleWindow pools keep up to two spares, for a short while after their jobs.
	idleWindow
	// noJobWait pods have a preStop hook that does not wait, so that any wrong deletion kills a job at once.
	noJobWait
	// restarting runners start again when they are deregistered, as those of GARO's templates do.
	restarting
	// reruns pools have spec.rerun, with its defaults.
	reruns
	// canary pools have that rolloutStrategy.
	canary
	hasFallback
	yields
	// cached pools have spec.cache.
	cached
	// inShort marks the pools of the short run.
	inShort
)

const (
	enterprise    = "globex"
	enterpriseOrg = "initech"
	runnerGroup   = "builders"
)

// jobRole is the one permission that the operator looks for under kubernetesJobs.
const jobRole = `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: jobs}
rules: [{apiGroups: [""], resources: [pods], verbs: [create]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: jobs}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: jobs}
subjects: [{kind: ServiceAccount, name: default}]`

// kind describes a pool.
type kind struct {
	name     string
	min, max int
	traits   trait
}

var kinds = []kind{
	{"plain", 1, 4, noJobWait | inShort},
	{"plain-shared", 2, 4, sharedToken | myoung34},
	{"plain-repo", 1, 3, inRepository | evryfs | restarting},
	{"plain-enterprise", 1, 3, inEnterprise | noJobWait},
	{"plain-app", 1, 3, operatorApp | scheduled | noJobWait},
	{"plain-fixed", 2, 2, cached | sharedToken | docker},
	{"long-queue", 0, 4, idleWindow | queue | reruns | inShort},
	{"long-queue-repo", 1, 3, cached | queue | inRepository | noJobWait | reruns | canary},
	{"long-queue-app", 0, 3, queue | ownApp | inGroup | noJobWait | reruns},
	{"long-queue-one", 0, 1, queue | evryfs | restarting},
	// With no source, the exit of another image proves no job, so one that falls between two lists is a failed start.
	{"once", 1, 4, oneJobToken},
	{"once-queue", 0, 4, cached | oneJobToken | hasFallback | queue | noJobWait | reruns | canary | inShort},
	{"jit", 1, 4, idleWindow | jit | noJobWait | inShort},
	{"jit-enterprise", 2, 4, jit | inEnterprise | inGroup | canary},
	{"jit-queue", 0, 4, cached | jit | hasFallback | queue | docker | reruns | canary | inShort},
	{"jit-queue-shared", 0, 4, jit | queue | sharedToken | idleRunner | noJobWait | reruns},
	{"jit-queue-repo", 0, 3, idleWindow | jit | queue | inRepository | operatorApp | noJobWait | reruns | inShort},
	{"jit-queue-jobs", 0, 3, jit | queue | kubernetesJobs},
	{"set", 0, 6, idleWindow | cached | jit | scaleSet | yields | reruns | canary | inShort},
	{"set-spare", 0, 4, jit | scaleSet | hasFallback | yields | idleRunner | noJobWait | reruns | inShort},
	{"set-repo", 1, 3, cached | jit | scaleSet | inRepository | sharedToken | docker | reruns},
	{"set-enterprise", 0, 3, jit | scaleSet | inEnterprise | noJobWait | reruns},
	{"set-app", 0, 4, idleWindow | cached | jit | scaleSet | ownApp | inGroup | scheduled | reruns | canary},
	{"set-one", 0, 1, cached | jit | scaleSet | hasFallback | yields | operatorApp | noJobWait},
}

// has reports whether the pool has any of the traits.
func (k kind) has(traits trait) bool { return k.traits&traits != 0 }

func (k kind) ephemeral() bool { return k.has(jit | oneJobToken) }

func (k kind) hasOwnToken() bool { return !k.has(sharedToken | ownApp | operatorApp) }

// idleSize is how many runners the pool keeps with no job.
func (k kind) idleSize() int {
	switch {
	case k.has(scheduled):
		return 2
	case k.has(idleRunner) || !k.has(queue|scaleSet):
		return max(k.min, 1)
	default:
		return k.min
	}
}

// repository is where the pool's jobs come from.
func (k kind) repository() string {
	if k.has(inEnterprise) {
		return enterpriseOrg + "/" + k.name
	}
	return rig.Organization + "/" + k.name
}

func (k kind) scope() fakegithub.Scope {
	switch {
	case k.has(inEnterprise):
		return fakegithub.Enterprise(enterprise)
	case k.has(inRepository):
		return fakegithub.Repo(k.repository())
	default:
		return fakegithub.Org(rig.Organization)
	}
}

func (k kind) job() fakegithub.JobSpec {
	return fakegithub.JobSpec{Repository: k.repository(), Labels: []string{k.name}}
}

func (k kind) manifest(namespace string) *v1alpha1.GithubActionRunner {
	scope := k.scope()
	spec := v1alpha1.GithubActionRunnerSpec{
		Enterprise: scope.Enterprise, Organization: scope.Owner, Repository: scope.Repository,
		MinRunners: &k.min, MaxRunners: k.max, Ephemeral: k.ephemeral(),
		Scaling: k.scaling(), PodTemplateSpec: k.template(),
		ReconciliationPeriod: "5s", StartTimeout: "40s",
		Cache: k.cache(),
	}
	switch {
	case k.has(sharedToken):
		spec.TokenRef = &v1alpha1.SecretKeyRef{Name: rig.TokenSecret, Key: rig.TokenKey}
	case !k.has(operatorApp):
		spec.CredentialsRef = &v1alpha1.SecretRef{Name: k.name}
	}
	if k.has(oneJobToken) {
		spec.Registration = v1alpha1.RegistrationToken
	}
	if k.has(canary) {
		spec.RolloutStrategy = v1alpha1.RolloutCanary
	}
	if k.has(inGroup) {
		spec.RunnerGroup = runnerGroup
	}
	if k.has(reruns) {
		spec.Rerun = &v1alpha1.Rerun{}
	}
	if k.has(docker) {
		spec.Docker = &v1alpha1.Docker{}
	}
	if k.has(kubernetesJobs) {
		spec.KubernetesJobs = &v1alpha1.KubernetesJobs{}
	}
	k.place(&spec)
	return &v1alpha1.GithubActionRunner{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: k.name}, Spec: spec}
}

func (k kind) scaling() *v1alpha1.Scaling {
	// Pools shrink between bursts, so that removals race with new jobs.
	scaling := &v1alpha1.Scaling{ScaleDownDelay: "2s"}
	if k.has(queue) {
		scaling.Queue = &v1alpha1.Queue{Repositories: []string{k.repository()}}
	}
	if k.has(scaleSet) {
		scaling.ScaleSet = &v1alpha1.ScaleSet{}
	}
	if k.has(idleRunner) {
		scaling.IdleRunners = new(1)
	}
	if k.has(idleWindow) {
		scaling.IdleRunners, scaling.IdleWindow = new(2), "10s"
	}
	if k.has(scheduled) {
		scaling.Schedules = []v1alpha1.Schedule{{Name: "always", Start: "0 * * * *", Duration: "2h", MinRunners: new(k.idleSize())}}
	}
	return scaling
}

func (k kind) template() *v1alpha1.PodTemplate {
	runner := corev1.Container{Name: "runner"}
	switch {
	case k.has(evryfs):
		runner.Image = "quay.io/evryfs/github-actions-runner:latest"
	case k.has(myoung34):
		runner.Image = "myoung34/github-runner:latest"
	}
	if k.has(noJobWait) {
		runner.Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}}}
	}
	spec := corev1.PodSpec{Containers: []corev1.Container{runner}}
	if k.has(restarting) {
		spec.RestartPolicy = corev1.RestartPolicyAlways
	}
	return &v1alpha1.PodTemplate{Spec: spec}
}

// setUpGitHub gives a pool its repository, group and credentials at a GitHub, and returns the data of its Secret, if any.
func (k kind) setUpGitHub(gh *fakegithub.Server) map[string]string {
	gh.AddEnterprise(enterprise, enterpriseOrg)
	gh.AddRepo(k.repository())
	if k.has(inGroup) {
		gh.AddGroup(k.scope(), runnerGroup)
	}
	switch {
	case k.hasOwnToken():
		return map[string]string{v1alpha1.KeyToken: gh.AddToken(fakegithub.TokenSpec{})}
	case k.has(ownApp):
		app := gh.AddApp(rig.Organization)
		return map[string]string{v1alpha1.KeyAppID: fmt.Sprint(app.ID), v1alpha1.KeyAppPrivateKey: app.PrivateKey}
	default:
		return nil
	}
}

// install creates a pool, after its Secret if it has one.
func install(ctx context.Context, env *rig.Env, pool *v1alpha1.GithubActionRunner, secret map[string]string) error {
	return retry(ctx, func() error {
		if secret != nil {
			if err := env.PutSecret(ctx, pool.Name, secret); err != nil {
				return err
			}
		}
		return client.IgnoreAlreadyExists(env.Client.Create(ctx, pool.DeepCopy()))
	})
}

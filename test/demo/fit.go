package main

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/fakerunner"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

const (
	defaultImage = "ghcr.io/actions/actions-runner:latest"
	// mostAtRest keeps the table short.
	mostAtRest = 5
)

// fitting fits a user's pool and the stand-ins to each other, and says each thing that it does.
type fitting struct {
	*demo
	pool *v1alpha1.GithubActionRunner
	app  fakegithub.App
}

func (f *fitting) note(format string, args ...any) { f.say("  "+format, args...) }

func (f *fitting) fit(ctx context.Context) error {
	f.fitPace()
	f.fitSize()
	f.fitGitHub()
	f.fitImage()
	f.fitNode()
	if err := f.supplyCredentials(ctx); err != nil {
		return err
	}
	return f.supplyPodNeeds(ctx)
}

func (f *fitting) fitPace() {
	spec := &f.pool.Spec
	spec.Scaling = cmp.Or(spec.Scaling, &v1alpha1.Scaling{})
	spec.ReconciliationPeriod, spec.Scaling.ScaleDownDelay, spec.MinTTL = "1s", "2s", "0m"
	f.note("To save time, reconciliationPeriod is 1s, scaling.scaleDownDelay 2s and minTtl 0m.")
}

func (f *fitting) fitSize() {
	spec := &f.pool.Spec
	if spec.Suspend {
		spec.Suspend = false
		f.note("The pool is not suspended here.")
	}
	for i := range spec.Scaling.Schedules {
		schedule := &spec.Scaling.Schedules[i]
		schedule.MinRunners, schedule.MaxRunners, schedule.IdleRunners = nil, nil, nil
		f.note("The schedule %s is checked but sets no size, so that the hour does not matter.", schedule.Name)
	}
	lower := func(field string, value *int) {
		if value != nil && *value > mostAtRest {
			f.note("%s is %d instead of %d, to keep the table short.", field, mostAtRest, *value)
			*value = mostAtRest
		}
	}
	lower("minRunners", spec.MinRunners)
	lower("scaling.idleRunners", spec.Scaling.IdleRunners)
}

// fitGitHub gives the stand-in the pool's accounts, repositories and runner group.
func (f *fitting) fitGitHub() {
	spec := &f.pool.Spec
	if spec.GitHubURL != "" {
		f.note("The GitHub stand-in replaces %s.", spec.GitHubURL)
		spec.GitHubURL = ""
	}
	var owners []string
	for _, repository := range repositoriesOf(spec) {
		f.GitHub.AddRepo(repository)
		owner, _, _ := strings.Cut(repository, "/")
		owners = append(owners, owner)
	}
	if spec.Enterprise != "" {
		f.GitHub.AddEnterprise(spec.Enterprise, owners...)
	}
	f.note("The GitHub stand-in knows %s, and jobs come from %s.", scopeOf(spec), repositoriesOf(spec)[0])

	groups := []string{spec.RunnerGroup, f.variable("RUNNER_GROUP").Value, f.variable("ACTIONS_RUNNER_INPUT_RUNNERGROUP").Value}
	if group := cmp.Or(groups...); group != "" && spec.Repository == "" {
		f.GitHub.AddGroup(scopeOf(spec), group)
		f.note("It has the runner group %s.", group)
	}
}

func scopeOf(spec *v1alpha1.GithubActionRunnerSpec) fakegithub.Scope {
	return fakegithub.Scope{Enterprise: spec.Enterprise, Owner: spec.Organization, Repository: spec.Repository}
}

// repositoriesOf returns, as owner/name, at least one repository that the pool serves.
func repositoriesOf(spec *v1alpha1.GithubActionRunnerSpec) []string {
	names := []string{cmp.Or(spec.Repository, "website")}
	if spec.Repository == "" && spec.UsesQueue() && len(spec.Scaling.Queue.Repositories) > 0 {
		names = slices.Clone(spec.Scaling.Queue.Repositories)
	}
	for i, name := range names {
		if !strings.Contains(name, "/") {
			names[i] = cmp.Or(spec.Organization, rig.Organization) + "/" + name
		}
	}
	return names
}

// fitImage has the runner stand-in play an image that it does not know, judging by the variables that it is given.
func (f *fitting) fitImage() {
	image := runnerImage(f.pool)
	runner := cmp.Or(templateRunner(f.pool), &corev1.Container{})
	line := strings.Join(slices.Concat(runner.Command, runner.Args), " ")
	callsRunner := strings.Contains(line, "run.sh")
	if line != "" && !callsRunner {
		runner.Command, runner.Args = nil, nil
		f.note("No image runs here, so the runner's own command is left out.")
	}
	if fakerunner.KindOf(image) != fakerunner.Other {
		return
	}

	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return f.variable(name).Name != "" })
	}
	kind, family := fakerunner.Evryfs, "evryfs/github-actions-runner"
	switch {
	case has("RUNNER_SCOPE", "ORG_NAME", "REPO_URL", "ENTERPRISE_NAME") || strings.Contains(image, "myoung34"):
		kind, family = fakerunner.Myoung34, "myoung34/github-runner"
	case f.pool.Spec.UsesJIT() || callsRunner:
		kind, family = fakerunner.Official, "GitHub's own runner image"
	case has("RUNNER_ORG", "RUNNER_REPO", "RUNNER_ENTERPRISE"):
		kind, family = fakerunner.Summerwind, "summerwind/actions-runner"
	case has("GH_TOKEN"):
		kind = fakerunner.Evryfs2020
	}
	fakerunner.RegisterImage(image, kind)
	f.note("The image %s is taken to behave like %s.", image, family)
}

func (f *fitting) fitNode() {
	template := f.pool.Spec.PodTemplateSpec
	if template == nil {
		return
	}
	if selector := template.Spec.NodeSelector; len(selector) > 0 {
		f.Node.AddLabels(selector)
		f.note("The node has the labels that nodeSelector asks for.")
	}
	if gates := template.Spec.SchedulingGates; len(gates) > 0 {
		template.Spec.SchedulingGates = nil
		f.note("Nothing here would lift the template's %s, so it has none.", count(len(gates), "scheduling gate"))
	}
}

func (f *fitting) supplyCredentials(ctx context.Context) error {
	spec := &f.pool.Spec
	switch {
	case spec.TokenRef != nil && spec.TokenRef.Name == "":
		return nil // The pool's status says what is wrong with that.
	case spec.TokenRef != nil:
		f.note("The Secret %s holds a token for the stand-in.", spec.TokenRef.Name)
		return f.putSecretKey(ctx, spec.TokenRef.Name, spec.TokenRef.Key, f.Token)
	case spec.CredentialsRef != nil:
		f.note("The Secret %s holds a token for the stand-in.", spec.CredentialsRef.Name)
		return f.replaceCredentials(ctx, spec.CredentialsRef.Name)
	case spec.Organization != "":
		f.GitHub.Install(fakegithub.InstallationSpec{AppID: f.app.ID, Owner: spec.Organization})
		f.note("The operator has a GitHub App, installed on %s.", spec.Organization)
	}
	return nil
}

// variable returns a variable that the template gives to the runner, or the zero one.
func (f *fitting) variable(name string) corev1.EnvVar {
	for _, variable := range cmp.Or(templateRunner(f.pool), &corev1.Container{}).Env {
		if variable.Name == name {
			return variable
		}
	}
	return corev1.EnvVar{}
}

// templateRunner returns the template's runner container, or nil if it leaves that to the operator.
func templateRunner(pool *v1alpha1.GithubActionRunner) *corev1.Container {
	if pool.Spec.PodTemplateSpec == nil {
		return nil
	}
	runner := rig.RunnerContainer(&pool.Spec.PodTemplateSpec.Spec)
	if runner != nil && runner.Name == "docker" && pool.Spec.Docker != nil {
		return nil
	}
	return runner
}

// runnerOf returns the template's runner container, which it adds if need be.
func runnerOf(pool *v1alpha1.GithubActionRunner) *corev1.Container {
	if templateRunner(pool) == nil {
		pool.Spec.PodTemplateSpec = cmp.Or(pool.Spec.PodTemplateSpec, &v1alpha1.PodTemplate{})
		spec := &pool.Spec.PodTemplateSpec.Spec
		spec.Containers = append(spec.Containers, corev1.Container{Name: "runner"})
	}
	return templateRunner(pool)
}

func runnerImage(pool *v1alpha1.GithubActionRunner) string {
	return cmp.Or(runnerOf(pool.DeepCopy()).Image, defaultImage)
}

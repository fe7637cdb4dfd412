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
	// maxIdleSize keeps the table short.
	maxIdleSize = 5
)

// adapter adapts a user's pool and the fakes to each other, and reports each change.
type adapter struct {
	*demo
	pool *v1alpha1.GithubActionRunner
	app  fakegithub.App
}

func (a *adapter) report(format string, args ...any) { a.printf("  "+format, args...) }

func (a *adapter) adapt(ctx context.Context) error {
	a.shortenDelays()
	a.adaptSize()
	a.adaptGitHub()
	a.adaptImage()
	a.adaptNode()
	if err := a.ensureCredentials(ctx); err != nil {
		return err
	}
	return a.ensurePodDependencies(ctx)
}

func (a *adapter) shortenDelays() {
	spec := &a.pool.Spec
	spec.Scaling = cmp.Or(spec.Scaling, &v1alpha1.Scaling{})
	spec.ReconciliationPeriod, spec.Scaling.ScaleDownDelay, spec.MinTTL = "1s", "2s", "0m"
	a.report("To save time, reconciliationPeriod is 1s, scaling.scaleDownDelay 2s and minTtl 0m.")
}

func (a *adapter) adaptSize() {
	spec := &a.pool.Spec
	if spec.Suspend {
		spec.Suspend = false
		a.report("The pool is not suspended here.")
	}
	for i := range spec.Scaling.Schedules {
		schedule := &spec.Scaling.Schedules[i]
		schedule.MinRunners, schedule.MaxRunners, schedule.IdleRunners = nil, nil, nil
		a.report("The schedule %s is checked but sets no size, so that the hour does not matter.", schedule.Name)
	}
	if spec.Scaling.IdleWindow != "" {
		spec.Scaling.IdleWindow = ""
		a.report("scaling.idleWindow is unset, so that the pool's size does not depend on the time.")
	}
	lower := func(field string, value *int) {
		if value != nil && *value > maxIdleSize {
			a.report("%s is %d instead of %d, to keep the table short.", field, maxIdleSize, *value)
			*value = maxIdleSize
		}
	}
	lower("minRunners", spec.MinRunners)
	lower("scaling.idleRunners", spec.Scaling.IdleRunners)
}

// adaptGitHub gives the fake GitHub the pool's accounts, repositories and runner group.
func (a *adapter) adaptGitHub() {
	spec := &a.pool.Spec
	if spec.GitHubURL != "" {
		a.report("The fake GitHub replaces %s.", spec.GitHubURL)
		spec.GitHubURL = ""
	}
	var owners []string
	for _, repository := range repositoriesOf(spec) {
		a.GitHub.AddRepo(repository)
		owner, _, _ := strings.Cut(repository, "/")
		owners = append(owners, owner)
	}
	if spec.Enterprise != "" {
		a.GitHub.AddEnterprise(spec.Enterprise, owners...)
	}
	a.report("The fake GitHub knows %s, and jobs come from %s.", scopeOf(spec), repositoriesOf(spec)[0])

	groups := []string{spec.RunnerGroup, a.variable("RUNNER_GROUP").Value, a.variable("ACTIONS_RUNNER_INPUT_RUNNERGROUP").Value}
	if group := cmp.Or(groups...); group != "" && spec.Repository == "" {
		a.GitHub.AddGroup(scopeOf(spec), group)
		a.report("It has the runner group %s.", group)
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

// adaptImage has the fake runner imitate an image that it does not know, choosing by the variables that it is given.
func (a *adapter) adaptImage() {
	image := runnerImage(a.pool)
	runner := cmp.Or(templateRunner(a.pool), &corev1.Container{})
	line := strings.Join(slices.Concat(runner.Command, runner.Args), " ")
	callsRunner := strings.Contains(line, "run.sh")
	if line != "" && !callsRunner {
		runner.Command, runner.Args = nil, nil
		a.report("No image runs here, so the runner's own command is left out.")
	}
	if fakerunner.KindOf(image) != fakerunner.Other {
		return
	}

	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return a.variable(name).Name != "" })
	}
	kind, family := fakerunner.Evryfs, "evryfs/github-actions-runner"
	switch {
	case has("RUNNER_SCOPE", "ORG_NAME", "REPO_URL", "ENTERPRISE_NAME") || strings.Contains(image, "myoung34"):
		kind, family = fakerunner.Myoung34, "myoung34/github-runner"
	case a.pool.Spec.UsesJIT() || callsRunner:
		kind, family = fakerunner.Official, "GitHub's own runner image"
	case has("RUNNER_ORG", "RUNNER_REPO", "RUNNER_ENTERPRISE"):
		kind, family = fakerunner.Summerwind, "summerwind/actions-runner"
	case has("GH_TOKEN"):
		kind = fakerunner.Evryfs2020
	}
	fakerunner.RegisterImage(image, kind)
	a.report("The image %s is taken to behave like %s.", image, family)
}

func (a *adapter) adaptNode() {
	template := a.pool.Spec.PodTemplateSpec
	if template == nil {
		return
	}
	if selector := template.Spec.NodeSelector; len(selector) > 0 {
		a.Node.AddLabels(selector)
		a.report("The node has the labels that nodeSelector asks for.")
	}
	if gates := template.Spec.SchedulingGates; len(gates) > 0 {
		template.Spec.SchedulingGates = nil
		a.report("Nothing here would lift the template's %s, so it has none.", count(len(gates), "scheduling gate"))
	}
}

func (a *adapter) ensureCredentials(ctx context.Context) error {
	spec := &a.pool.Spec
	switch {
	case spec.TokenRef != nil && spec.TokenRef.Name == "":
		return nil // The pool's status says what is wrong with that.
	case spec.TokenRef != nil:
		a.report("The Secret %s holds a token for the fake GitHub.", spec.TokenRef.Name)
		return a.putSecretKey(ctx, spec.TokenRef.Name, spec.TokenRef.Key, a.Token)
	case spec.CredentialsRef != nil:
		a.report("The Secret %s holds a token for the fake GitHub.", spec.CredentialsRef.Name)
		return a.replaceCredentials(ctx, spec.CredentialsRef.Name)
	case spec.Organization != "":
		a.GitHub.Install(fakegithub.InstallationSpec{AppID: a.app.ID, Owner: spec.Organization})
		a.report("The operator has a GitHub App, installed on %s.", spec.Organization)
	}
	return nil
}

// variable returns a variable that the template gives to the runner, or the zero one.
func (a *adapter) variable(name string) corev1.EnvVar {
	for _, variable := range cmp.Or(templateRunner(a.pool), &corev1.Container{}).Env {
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

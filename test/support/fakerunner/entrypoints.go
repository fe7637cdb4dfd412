package fakerunner

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path"
	"strconv"
	"strings"
	"time"
)

const (
	publicWeb = "https://github.com"
	publicAPI = "https://api.github.com"
)

// registerAndRun is the end of most entrypoints, which pass signals on to the listener.
func (c *container) registerAndRun(ctx context.Context, in inputs) int {
	if _, configured := c.State.load(); !configured {
		if code := c.configure(ctx, c.inputs([]string{"--unattended", "--replace"}).with(in)); code != 0 {
			return code
		}
	}
	return c.runSh(ctx, c.Signals, true)
}

// mintToken trades a personal token for a registration token, for the scope at a web path.
func (c *container) mintToken(ctx context.Context, web, scope, personalToken string) (string, bool) {
	api := web + "/api/v3"
	if web == publicWeb {
		api = publicAPI
	}
	switch {
	case strings.HasPrefix(scope, "enterprises/"):
	case strings.Contains(scope, "/"):
		scope = "repos/" + scope
	default:
		scope = "orgs/" + scope
	}
	var minted struct{ Token string }
	err := c.call(ctx, api+"/"+scope+"/actions/runners/registration-token", personalToken, nil, &minted)
	if err != nil {
		c.say("Could not get a registration token: %v", err)
	}
	return minted.Token, err == nil
}

func (c *container) evryfs(ctx context.Context) int {
	web := strings.TrimRight(cmp.Or(c.Env["GH_API_ENDPOINT"], publicWeb), "/")
	if c.Env["GH_ORG"] == "" {
		return c.fail(1, "GH_ORG must be set")
	}
	scope, token := path.Join(c.Env["GH_ORG"], c.Env["GH_REPO"]), c.Env["RUNNER_TOKEN"]
	if c.kind == Evryfs2020 && c.Env["GH_TOKEN"] != "" {
		var ok bool
		if token, ok = c.mintToken(ctx, web, scope, c.Env["GH_TOKEN"]); !ok {
			return 1
		}
	}
	if token == "" {
		return c.fail(1, "RUNNER_TOKEN must be set")
	}
	return c.registerAndRun(ctx, inputs{"url": web + "/" + scope, "token": token, "name": c.Hostname})
}

func (c *container) myoung34(ctx context.Context) int {
	env := c.Env
	web := "https://" + cmp.Or(env["GITHUB_HOST"], "github.com")
	var variable, address string
	switch scope := strings.ToLower(cmp.Or(env["RUNNER_SCOPE"], "repo")); {
	case strings.HasPrefix(scope, "org"):
		variable, address = "ORG_NAME", web+"/"+env["ORG_NAME"]
	case strings.HasPrefix(scope, "ent"):
		variable, address = "ENTERPRISE_NAME", web+"/enterprises/"+env["ENTERPRISE_NAME"]
	default:
		variable, address = "REPO_URL", env["REPO_URL"]
	}
	if env[variable] == "" {
		return c.fail(1, "%s required for %s runners", variable, cmp.Or(env["RUNNER_SCOPE"], "repo"))
	}
	token, code := c.myoung34Token(ctx, web, address)
	if code != 0 {
		return code
	}
	return c.registerAndRun(ctx, inputs{
		"url": address, "token": token, "name": cmp.Or(env["RUNNER_NAME"], "github-runner-"+rand.Text()[:13]),
		"labels": cmp.Or(env["RUNNER_LABELS"], env["LABELS"], "default"), "runnergroup": env["RUNNER_GROUP"],
		"work": env["RUNNER_WORKDIR"], "ephemeral": trueIf(env["EPHEMERAL"] != ""),
	})
}

func (c *container) myoung34Token(ctx context.Context, web, address string) (token string, exitCode int) {
	env := c.Env
	hasApp := env["APP_ID"] != "" || env["APP_PRIVATE_KEY"] != ""
	switch {
	case hasApp && env["ACCESS_TOKEN"]+env["RUNNER_TOKEN"] != "":
		return "", c.fail(1, "ERROR: ACCESS_TOKEN or RUNNER_TOKEN provided but are mutually exclusive with APP_ID and APP_PRIVATE_KEY.")
	case hasApp:
		return "", c.fail(1, "ERROR: the fake runner cannot sign in as an App; give it RUNNER_TOKEN or ACCESS_TOKEN.")
	case env["ACCESS_TOKEN"] == "":
		return env["RUNNER_TOKEN"], 0
	}
	parts := strings.SplitN(address, "/", 4)
	token, ok := c.mintToken(ctx, web, parts[len(parts)-1], env["ACCESS_TOKEN"])
	if !ok {
		return "", 1
	}
	return token, 0
}

func trueIf(b bool) string {
	if b {
		return "true"
	}
	return ""
}

// summerwind exits 0 whatever happens.
func (c *container) summerwind(ctx context.Context) int {
	env := c.Env
	scope := cmp.Or(env["RUNNER_ORG"], env["RUNNER_REPO"])
	if scope == "" && env["RUNNER_ENTERPRISE"] != "" {
		scope = "enterprises/" + env["RUNNER_ENTERPRISE"]
	}
	switch {
	case env["RUNNER_NAME"] == "":
		return c.fail(0, "RUNNER_NAME must be set")
	case scope == "":
		return c.fail(0, "At least one of RUNNER_ORG, RUNNER_REPO, or RUNNER_ENTERPRISE must be set")
	case env["RUNNER_TOKEN"] == "":
		return c.fail(0, "RUNNER_TOKEN must be set")
	case !c.mounted("/runner"):
		return c.fail(0, "/runner should be an emptyDir mount. Please fix the pod spec.")
	}
	in := c.inputs([]string{"--unattended", "--replace"}).with(inputs{
		"url": strings.TrimRight(cmp.Or(env["GITHUB_URL"], publicWeb), "/") + "/" + scope, "token": env["RUNNER_TOKEN"],
		"name": env["RUNNER_NAME"], "labels": env["RUNNER_LABELS"], "runnergroup": env["RUNNER_GROUP"],
		"work": env["RUNNER_WORKDIR"], "ephemeral": trueIf(env["RUNNER_EPHEMERAL"] == "true"),
	})
	for tries := 10; ; tries-- {
		c.configure(ctx, in)
		if _, configured := c.State.load(); configured {
			break
		}
		if tries == 1 {
			return c.fail(0, "Configuration failed!")
		}
		pause(ctx, retryPause/10) // a tenth of the real pause, to keep tests short
	}
	stopCtx, cancel := context.WithCancel(ctx)
	stop, stopped := make(chan os.Signal, 1), make(chan struct{})
	go func() {
		defer close(stopped)
		c.stopGracefully(stopCtx, stop)
	}()
	c.runSh(ctx, stop, true)
	cancel()
	<-stopped
	return 0
}

func (c *container) stopGracefully(ctx context.Context, stop chan<- os.Signal) {
	select {
	case <-ctx.Done():
	case sig := <-c.Signals:
		if c.unconfigure(ctx, c.Env["RUNNER_TOKEN"]) != 0 {
			seconds, _ := strconv.Atoi(cmp.Or(c.Env["RUNNER_GRACEFUL_STOP_TIMEOUT"], "15"))
			pause(ctx, time.Duration(seconds)*time.Second)
		}
		stop <- sig
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

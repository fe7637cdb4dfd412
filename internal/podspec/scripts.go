package podspec

import (
	"embed"
	"strings"
)

//go:embed scripts/*.sh
var scripts embed.FS

// wrapperShell passes a job's variables on as they are. dash drops names such as INPUT_FETCH-DEPTH, and without -p bash
// would obey BASH_ENV and SHELLOPTS. The runner's own scripts need bash too. For the same reason, a wrapper's own
// variables begin with an underscore.
const wrapperShell = "#!/bin/bash -p\n"

// The kubelet reads $$ in a container's command as $, so no script may hold it.
var (
	registerScript       = script("register")
	runScript            = script("run")
	dockerdScript        = script("dockerd")
	daemonDefaultsScript = script("dockerd-defaults")
	daemonCgroupScript   = script("dockerd-cgroup")
	copyUnshareScript    = script("copy-unshare")
	prepareRunScript     = script("prepare-run")
	externalsScript      = script("copy-externals")
	clientConfigScript   = script("client-config")
	bundleScript         = script("join-ca")
	wrapperScript        = wrapperShell + script("docker-wrapper")
	installWrapperScript = script("install-wrapper")
	trustAptScript       = script("trust-apt")
	sudoWrapperScript    = wrapperShell + script("sudo-wrapper")
	installSudoScript    = script("install-sudo")
	waitForJobScript     = script("wait-for-job")
	stopListenerScript   = script("stop-listener")
	waitForRunnerScript  = script("wait-for-runner")
)

// script returns a file without its comments, which every pod would otherwise carry.
func script(name string) string {
	content, err := scripts.ReadFile("scripts/" + name + ".sh")
	if err != nil {
		panic(err)
	}
	var code strings.Builder
	for line := range strings.Lines(string(content)) {
		if trimmed := strings.TrimSpace(line); trimmed != "" && !strings.HasPrefix(trimmed, "#") {
			code.WriteString(line)
		}
	}
	return code.String()
}

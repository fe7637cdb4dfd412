package podspec

import (
	corev1 "k8s.io/api/core/v1"
)

// sudoWrapperPath comes before the real sudo in the usual PATH.
const sudoWrapperPath = "/usr/local/sbin/sudo"

// wrapSudo keeps the proxy and the CA for commands that a job runs through sudo, which drops their variables.
func (b *builder) wrapSudo() {
	if b.gar.Spec.Proxy == nil && b.gar.Spec.CABundleRef == nil || !b.canRunSetup() || mountAt(b.runner, sudoWrapperPath) != nil {
		return
	}
	wrapper := b.mount(&b.setup.defaults, "/setup/sudo", emptyDir("runner-sudo"))
	b.setup.add(installSudoScript, corev1.EnvVar{Name: "SUDO_WRAPPER", Value: escape(sudoWrapperScript)})
	wrapper.SubPath, wrapper.ReadOnly = "sudo", true
	share(b.runner, sudoWrapperPath, wrapper)
}

// canRunSetup reports whether the runner's image is known to have the shell that the setup needs.
func (b *builder) canRunSetup() bool {
	return len(b.setup.steps) > 0 || b.launched || IsGitHubsImage(b.runner.Image) || container(b.spec.InitContainers, setupName) != nil
}

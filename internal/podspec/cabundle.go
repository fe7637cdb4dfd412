package podspec

import (
	corev1 "k8s.io/api/core/v1"
)

const (
	bundleDir   = "/etc/runner-ca"
	bundleFile  = bundleDir + "/ca-certificates.crt"
	envCertFile = "SSL_CERT_FILE"
	// wrapperPath comes before the real client in the usual PATH.
	wrapperPath = "/usr/local/sbin/docker"
)

// addCABundle has the setup join the image's roots and the pool's CA, since most tools read one file only.
func (b *builder) addCABundle() {
	ref := b.gar.Spec.CABundleRef
	if ref == nil {
		return
	}
	b.mount(&b.setup.defaults, "/setup/ca-source", corev1.Volume{Name: "runner-ca-source", VolumeSource: corev1.VolumeSource{
		ConfigMap: &corev1.ConfigMapVolumeSource{
			LocalObjectReference: corev1.LocalObjectReference{Name: ref.Name},
			Items:                []corev1.KeyToPath{{Key: ref.Key, Path: "ca.crt"}},
		},
	}})
	bundle := b.mount(&b.setup.defaults, "/setup/ca", emptyDir("runner-ca"))
	b.setup.add(bundleScript + trustAptScript)

	bundle.ReadOnly = true
	share(b.runner, bundleDir, bundle)
	b.env.trust(bundleFile)
	b.env.set("APT_CONFIG", text(bundleDir+"/apt.conf"), envCertFile)
	if b.daemon == nil {
		return
	}
	share(b.daemon, bundleDir, bundle)
	b.daemonEnv.set(envCertFile, text(bundleFile))

	// Docker has no setting that gives every container a file, so a wrapper around the client adds the flags.
	b.setup.add(installWrapperScript, corev1.EnvVar{Name: "DOCKER_WRAPPER", Value: escape(wrapperScript)})
	bundle.SubPath = "docker"
	share(b.runner, wrapperPath, bundle)
}

// trust points the common tools at a bundle.
func (e *environment) trust(file string) {
	e.set(envCertFile, text(file))
	e.set("NODE_EXTRA_CA_CERTS", text(file))
	for _, name := range []string{"GIT_SSL_CAINFO", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "AWS_CA_BUNDLE"} {
		e.set(name, text(file), envCertFile)
	}
}

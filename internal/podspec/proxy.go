package podspec

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

const (
	envProxyUsername = "RUNNER_PROXY_USERNAME"
	envProxyPassword = "RUNNER_PROXY_PASSWORD"
	clientConfigDir  = "/run/docker-config"
)

// addProxy sends the runner, the daemon and the daemon's containers through the pool's proxy.
func (b *builder) addProxy() {
	if b.gar.Spec.Proxy == nil {
		return
	}
	b.setProxy(b.env)
	if b.daemon == nil {
		return
	}
	b.setProxy(b.daemonEnv)

	// It is the Docker client that hands a proxy to containers and builds, from its config.json.
	ownsConfig := func(m corev1.VolumeMount) bool { return strings.Contains(m.MountPath+"/", "/.docker/") }
	if b.env.has("DOCKER_CONFIG") || slices.ContainsFunc(b.runner.VolumeMounts, ownsConfig) {
		return
	}
	b.env.set("DOCKER_CONFIG", text(clientConfigDir))
	share(&b.setup.defaults, "/setup/docker-config", b.mount(b.runner, clientConfigDir, emptyDir("docker-config")))
	env := newEnvironment(b.gar, &corev1.Container{}, nil, "")
	b.setProxy(env)
	b.setup.add(clientConfigScript, env.leading...)
}

func (b *builder) setProxy(env *environment) {
	proxy := b.gar.Spec.Proxy
	if proxy.SecretRef != nil {
		env.set(envProxyUsername, fromSecret(proxy.SecretRef.Name, corev1.BasicAuthUsernameKey))
		env.set(envProxyPassword, fromSecret(proxy.SecretRef.Name, corev1.BasicAuthPasswordKey))
	}
	// Tools disagree on which case they read, and on which they prefer.
	if proxy.HTTP != "" {
		env.setAll([]string{"http_proxy", "HTTP_PROXY"}, proxyURL(proxy, proxy.HTTP))
	}
	if proxy.HTTPS != "" {
		env.setAll([]string{"https_proxy", "HTTPS_PROXY"}, proxyURL(proxy, proxy.HTTPS))
	}
	direct := text(strings.Join(distinct([]string{"localhost", "127.0.0.1", "::1"}, proxy.NoProxy), ","))
	if b.gar.Spec.KubernetesJobs != nil {
		direct.Value += "," + reference("KUBERNETES_SERVICE_HOST")
	}
	env.setAll([]string{"no_proxy", "NO_PROXY"}, direct)
}

// proxyURL leaves it to the kubelet to fill in the login, so that the pod's spec never holds it.
func proxyURL(proxy *v1alpha1.Proxy, address v1alpha1.ProxyURL) corev1.EnvVar {
	url := text(string(address))
	if proxy.SecretRef != nil {
		login := reference(envProxyUsername) + ":" + reference(envProxyPassword)
		url.Value = strings.Replace(url.Value, "://", "://"+login+"@", 1)
	}
	return url
}

// mayHoldProxyLogin reports whether the template sets a proxy whose URL it does not spell out.
func (e *environment) mayHoldProxyLogin() bool {
	return slices.ContainsFunc([]string{"http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY"}, func(name string) bool {
		url, _ := e.literal(name)
		return e.has(name) && (url == "" || strings.ContainsAny(url, "@$"))
	})
}

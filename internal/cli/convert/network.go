package convert

import (
	"net/url"
	"strings"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/manifest"
)

func (c *converter) proxy(d *draft, source *manifest.Node) {
	proxy := &v1alpha1.Proxy{}
	https, http := c.enter(source.Get("https")), c.enter(source.Get("http"))
	proxy.HTTPS, proxy.HTTP = c.proxyURL(https), c.proxyURL(http)
	if proxy.HTTP == "" && proxy.HTTPS == "" {
		c.drop(source.Get("noProxy"), "it means nothing without proxy.http or proxy.https.")
		return
	}
	for _, server := range []*manifest.Node{https, http} {
		login := server.Get("credentialSecretRef")
		switch name := read[string](c.tracker, login); {
		case name == "":
		case proxy.SecretRef == nil:
			proxy.SecretRef = &v1alpha1.SecretRef{Name: name}
		case proxy.SecretRef.Name != name:
			c.drop(login, "a pool has one proxy login, and uses that of Secret %q. Make both proxies accept it.", proxy.SecretRef.Name)
		}
	}
	if proxy.HTTP != "" && proxy.HTTPS != "" && https.Get("credentialSecretRef").Empty() != http.Get("credentialSecretRef").Empty() {
		c.warn(source, "a pool has one proxy login, so both proxies now get it. Check that this is acceptable.")
	}
	proxy.NoProxy = read[[]string](c.tracker, source.Get("noProxy"))
	d.Spec.Proxy = proxy
	c.note(source, "now holds for the runners and Docker. The operator's own calls to GitHub follow its HTTPS_PROXY and NO_PROXY, so set those too.")
}

// proxyURL reads a proxy's address, and keeps a login in it from being printed.
func (c *converter) proxyURL(server *manifest.Node) v1alpha1.ProxyURL {
	c.drop(server.Get("tls"), "a pool has no client certificate for its proxy. To trust the proxy's CA, add it to caBundleRef.")
	source := server.Get("url")
	text := strings.TrimSpace(read[string](c.tracker, source))
	if text == "" {
		return ""
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	address, err := url.Parse(text)
	if err != nil || strings.Contains(address.Path+address.RawQuery+address.Fragment, "@") {
		c.fail(source, "must be a URL such as http://proxy.acme.example:3128")
		return ""
	}
	if address.User != nil {
		address.User = nil
		c.warn(source, "left out the login in this URL. Put it in a Secret with the keys username and password, and name that in proxy.secretRef.")
	}
	return v1alpha1.ProxyURL(address.String())
}

func (c *converter) caBundle(d *draft, source *manifest.Node) {
	reference := c.enter(source, "certificateFrom", "configMapKeyRef")
	if reference.Empty() {
		return
	}
	d.Spec.CABundleRef = &v1alpha1.ConfigMapKeyRef{
		Name: read[string](c.tracker, reference.Get("name")),
		Key:  read[string](c.tracker, reference.Get("key")),
	}
	c.drop(source.Get("runnerMountPath"), "the runner, its tools and Docker trust caBundleRef without it. If a script reads this path, mount the ConfigMap there.")
}

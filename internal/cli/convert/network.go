package convert

import (
	"net/url"
	"slices"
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
	c.note(source, "holds for the runners. The operator's own calls to GitHub follow its HTTPS_PROXY and NO_PROXY, so set those too.")
}

// reportProxy says how the finished pool uses its proxy differently from ARC.
func (c *converter) reportProxy(d *draft, source *manifest.Node) {
	proxy := d.Spec.Proxy
	if proxy == nil {
		return
	}
	if proxy.SecretRef != nil && !fitsInURL(c.find("Secret", d.Namespace, proxy.SecretRef.Name)) {
		c.warn(source, "ARC URL-encoded the login in Secret %q, and a pool puts it into the proxy's URL as it is. If it holds anything but "+
			"letters, digits and -._~, store it URL-encoded in a new Secret, such as a%%2Fb for a/b, and name that in proxy.secretRef.", proxy.SecretRef.Name)
	}
	if d.Spec.Docker != nil {
		c.warn(source, "now also holds for Docker and its containers, which under ARC had no proxy. Add the registries and services that "+
			"they must reach directly to proxy.noProxy.")
	}
	if runner := findContainer(&d.Spec.PodTemplateSpec.Spec, runnerContainer); runner != nil {
		for _, variable := range runner.Env {
			if slices.Contains([]string{"http_proxy", "https_proxy", "no_proxy"}, strings.ToLower(variable.Name)) {
				c.warn(source, "the template's %s now wins over this, in upper and lower case, which it did not under ARC. Keep one of the two.", variable.Name)
			}
		}
	}
}

// fitsInURL reports whether the input shows that a Secret's login needs no encoding.
func fitsInURL(secret *manifest.Node) bool {
	return !slices.ContainsFunc([]string{"username", "password"}, func(key string) bool {
		holder, text := dataOf(secret, key)
		return holder == nil || url.QueryEscape(text) != text
	})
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
	c.warn(source, "becomes caBundleRef, which adds an init container that needs /bin/sh in the runner's image, and points SSL_CERT_FILE and "+
		"the like at one bundle. If a job installs a CA of its own, add that to the ConfigMap.")
}

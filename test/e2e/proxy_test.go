//go:build e2e

package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

const (
	// corporateHost has an address only inside the proxy's pod, where GitHub and the registry listen on loopback.
	corporateHost = "corp.test"
	proxyUser     = "builds"
	proxyPassword = "letmethrough"
)

func TestProxyAndPrivateCAReachOperatorRunnerAndDocker(t *testing.T) {
	emptyCluster(t)
	gh, ca := corporateGitHub(t)
	proxy := "proxy." + gh.namespace + ".svc.cluster.local:3128"
	o := newOperator(t, gh)
	throughProxy := "--set=proxy.https=http://" + proxyUser + ":" + proxyPassword + "@" + proxy
	o.helm(t, "install", chart(newer), throughProxy)

	team := newTenant(t, gh, privileged)
	must(t, kube.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: team.named("ca"), Data: map[string]string{"ca.crt": ca}}))
	must(t, kube.Create(t.Context(), &corev1.Secret{
		ObjectMeta: team.named("proxy"), StringData: map[string]string{"username": proxyUser, "password": proxyPassword},
	}))
	network := fmt.Sprintf(`, proxy: {https: "http://%s", secretRef: {name: proxy}}, caBundleRef: {name: ca, key: ca.crt}`, proxy)

	t.Log("a pool without the CA is told so")
	team.addPool("untrusting", byScaleSet)
	contains(t, "the pool's status", team.awaitCondition("untrusting", v1alpha1.ConditionScalingLimited).Message, "caBundleRef")
	team.addPool("untrusting", byScaleSet+network)

	t.Log("the pool's CA serves its own token")
	team.addPool("ci", byScaleSet+network+", docker: {}")
	inFlight := team.holdJob("ci")
	if pod := team.kubectl("get", "pod", inFlight.pod(), "--output=yaml"); strings.Contains(pod, proxyPassword) {
		t.Errorf("the pod holds the proxy's password:\n%s", pod)
	}
	inFlight.finish()
	done := team.runJob("ci", render(t, "proxy-job.sh", map[string]string{"GitHub": gh.web, "Registry": corporateHost + ":5443"}))
	contains(t, "the job's output", done.Output,
		"no way around the proxy", "curl reached GitHub", "git reached GitHub",
		"pulled from the registry", "a container reached GitHub", "public roots kept", "no sudo where the image has none")
	contains(t, "the proxy's log", kubectl(t, "logs", "--namespace", gh.namespace, "github", "--container=proxy"),
		"CONNECT "+corporateHost+":8443", "CONNECT "+corporateHost+":5443")

	t.Log("the chart's CA serves the operator's App")
	app, err := gh.AddApp(t.Context(), team.org)
	must(t, err)
	dir := t.TempDir()
	o.helm(t, "upgrade", chart(newer), throughProxy, "--set", fmt.Sprint("githubapp.enabled=true,githubapp.integrationId=", app.ID),
		"--set-file", "githubapp.privateKey="+writeFile(t, dir, "app.pem", app.PrivateKey)+",caBundle.pem="+writeFile(t, dir, "ca.pem", ca))
	team.applyPool(team.manifest("by-app", longLived+network))
	team.runJob("by-app", "true")
	team.deletePools()
	o.checkLog(t, newer)
}

// corporateGitHub starts GitHub and a registry under a private CA, behind a proxy that wants a login.
func corporateGitHub(t *testing.T) (gh *gitHub, ca string) {
	t.Helper()
	namespace, ca := corporateNamespace(t)
	apply(t, namespace, render(t, "corporate.yaml", map[string]string{"Host": corporateHost, "User": proxyUser, "Password": proxyPassword}))
	return reachGitHub(t, t, namespace, "https://"+corporateHost+":8443"), ca
}

// corporateNamespace makes a namespace whose Secret "tls" has a certificate for corporateHost, from a private CA.
func corporateNamespace(t *testing.T) (namespace, ca string) {
	t.Helper()
	chain, key, err := cert.GenerateSelfSignedCertKey(corporateHost, nil, nil)
	must(t, err)
	certificates, err := cert.ParseCertsPEM(chain)
	must(t, err)
	leaf, root := certificates[0], certificates[1]
	encode := func(c *x509.Certificate) []byte {
		return pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: c.Raw})
	}

	namespace = newNamespace(t, "corp", baseline)
	must(t, kube.Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "tls"},
		Data:       map[string][]byte{corev1.TLSCertKey: encode(leaf), corev1.TLSPrivateKeyKey: key},
	}))
	return namespace, string(encode(root))
}

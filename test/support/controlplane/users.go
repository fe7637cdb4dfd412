package controlplane

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// authority signs the certificates of the API server and its users.
type authority struct {
	key  *ecdsa.PrivateKey
	cert *x509.Certificate
}

func newAuthority() (authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return authority{}, err
	}
	root, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "test-control-plane"}, key)
	return authority{key: key, cert: root}, err
}

func encodeCertificate(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: der})
}

// issue returns a certificate that serves both as a user's and as a loopback server's.
func (a authority) issue(name string, groups ...string) (certPEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:     pkix.Name{CommonName: name, Organization: groups},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore:   time.Now().Add(-time.Hour),
		NotAfter:    time.Now().AddDate(0, 1, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageServerAuth},
	}, a.cert, key.Public(), a.key)
	if err != nil {
		return nil, nil, err
	}
	keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return encodeCertificate(der), keyPEM, err
}

// writeServerFiles writes the certificates and keys that the API server reads.
func (c *ControlPlane) writeServerFiles() error {
	certPEM, keyPEM, err := c.authority.issue("kube-apiserver")
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(c.file("ca.crt"), encodeCertificate(c.authority.cert.Raw), 0o600),
		os.WriteFile(c.file("server.crt"), certPEM, 0o600),
		os.WriteFile(c.file("server.key"), keyPEM, 0o600),
	)
}

// User returns the client settings of a user, with no client-side throttling. A user has only the permissions that a
// binding gives to its name or groups.
func (c *ControlPlane) User(name string, groups ...string) (*rest.Config, error) {
	certPEM, keyPEM, err := c.authority.issue(name, groups...)
	if err != nil {
		return nil, err
	}
	return &rest.Config{
		Host: "https://" + c.apiPort.Addr(),
		QPS:  -1,
		TLSClientConfig: rest.TLSClientConfig{
			CAData:   encodeCertificate(c.authority.cert.Raw),
			CertData: certPEM,
			KeyData:  keyPEM,
		},
		WarningHandler: rest.NoWarnings{},
	}, nil
}

// Kubeconfig writes a kubeconfig for a user and returns its path. The namespace is its default, and may be empty.
func (c *ControlPlane) Kubeconfig(namespace, user string, groups ...string) (string, error) {
	config, err := c.User(user, groups...)
	if err != nil {
		return "", err
	}
	return WriteKubeconfig(c.dir, config, namespace)
}

// WriteKubeconfig writes client settings to a new file in dir, and returns its path.
func WriteKubeconfig(dir string, config *rest.Config, namespace string) (string, error) {
	const name = "test"
	data, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	})
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, "kubeconfig-")
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	return file.Name(), errors.Join(err, file.Close())
}

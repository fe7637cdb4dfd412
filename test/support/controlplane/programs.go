package controlplane

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/controlplane/child"
)

func (c *ControlPlane) run(program string, args ...string) (*child.Process, error) {
	return child.Start(child.Command{Path: filepath.Join(c.assets, program), Args: args, LogFile: c.file(program + ".log")})
}

func (c *ControlPlane) startEtcd(ctx context.Context) (err error) {
	if c.etcdPort, err = c.reservePort(); err != nil {
		return err
	}
	peerPort, err := c.reservePort()
	if err != nil {
		return err
	}
	clientURL, peerURL := "http://"+c.etcdPort.Addr(), "http://"+peerPort.Addr()
	etcd, err := c.run("etcd",
		"--data-dir="+c.file("etcd"),
		"--unsafe-no-fsync",
		"--listen-client-urls="+clientURL,
		"--advertise-client-urls="+clientURL,
		"--listen-peer-urls="+peerURL,
		"--initial-advertise-peer-urls="+peerURL,
		"--initial-cluster=default="+peerURL,
	)
	if err != nil {
		return err
	}
	c.cleanups = append(c.cleanups, etcd.Kill)
	return etcd.WaitUntil(ctx, func(context.Context) error {
		conn, err := net.Dial("tcp", c.etcdPort.Addr())
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

// StartAPIServer starts the API server again after StopAPIServer, on the same port and data, and waits until it is ready.
func (c *ControlPlane) StartAPIServer(ctx context.Context) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.apiServer != nil {
		return errors.New("the API server is already running")
	}
	c.apiServer, err = c.run("kube-apiserver", append([]string{
		"--etcd-servers=http://" + c.etcdPort.Addr(),
		"--bind-address=127.0.0.1",
		"--advertise-address=127.0.0.1",
		"--endpoint-reconciler-type=none",
		"--secure-port=" + strconv.Itoa(c.apiPort.Number),
		"--tls-cert-file=" + c.file("server.crt"),
		"--tls-private-key-file=" + c.file("server.key"),
		"--client-ca-file=" + c.file("ca.crt"),
		"--service-account-issuer=https://" + c.apiPort.Addr(),
		"--service-account-key-file=" + c.file("server.key"),
		"--service-account-signing-key-file=" + c.file("server.key"),
		"--service-cluster-ip-range=10.96.0.0/16",
		"--authorization-mode=RBAC",
		"--allow-privileged",
		"--enable-admission-plugins=ServiceAccount,ResourceQuota,PodSecurity,OwnerReferencesPermissionEnforcement",
	}, c.options.APIServerFlags...)...)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	return c.apiServer.WaitUntil(ctx, func(ctx context.Context) error {
		return c.Clientset.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	})
}

// StopAPIServer kills the API server, as a crash would.
func (c *ControlPlane) StopAPIServer() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.apiServer != nil {
		c.apiServer.Kill()
		c.apiServer = nil
	}
}

// RestartAPIServer kills the API server and waits until a new one is ready.
func (c *ControlPlane) RestartAPIServer(ctx context.Context) error {
	c.StopAPIServer()
	return c.StartAPIServer(ctx)
}

func (c *ControlPlane) installFirstCRD(ctx context.Context) error {
	return c.InstallCRD(ctx, c.options.CRD)
}

// InstallCRD creates or replaces the pools' CRD, and waits until pools are served. A replaced schema takes
// effect a moment later.
func (c *ControlPlane) InstallCRD(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) error {
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		stored := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: crd.Name}}
		_, err := controllerutil.CreateOrUpdate(ctx, c.Client, stored, func() error {
			stored.Labels, stored.Annotations, stored.Spec = crd.Labels, crd.Annotations, *crd.Spec.DeepCopy()
			return nil
		})
		return err
	})
	if err != nil {
		return fmt.Errorf("installing the CRD: %w", err)
	}
	return poll(ctx, "pools to be served", func() error {
		return c.Client.List(ctx, &v1alpha1.GithubActionRunnerList{}, client.Limit(1))
	})
}

func (c *ControlPlane) startControllers(ctx context.Context) error {
	manager, err := c.run("kube-controller-manager",
		"--kubeconfig="+c.AdminKubeconfig,
		"--controllers=garbagecollector,serviceaccount,resourcequota,namespace,disruption,pvc-protection",
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=2000",
		"--kube-api-burst=4000",
	)
	if err != nil {
		return err
	}
	c.cleanups = append(c.cleanups, manager.Kill)

	// An object whose owner never existed goes as soon as the garbage collector works.
	orphan := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Namespace: metav1.NamespaceSystem,
		Name:      "orphan",
		OwnerReferences: []metav1.OwnerReference{
			{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind, Name: "gone", UID: "gone"},
		},
	}}
	if err := c.Client.Create(ctx, orphan); err != nil {
		return err
	}
	return manager.WaitUntil(ctx, func(ctx context.Context) error {
		err := c.Client.Get(ctx, client.ObjectKeyFromObject(orphan), orphan)
		if err == nil {
			return errors.New("it collects no garbage")
		}
		return errors.Join(client.IgnoreNotFound(err), c.hasServiceAccount(ctx, metav1.NamespaceDefault))
	})
}

// Package controlplane runs a real etcd, kube-apiserver and kube-controller-manager on loopback.
//
// It starts the programs itself, because envtest has no controller manager and its children outlive a killed test.
package controlplane

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/controlplane/child"
)

// startTimeout is long, because many control planes may start at once on a small machine.
const startTimeout = 4 * time.Minute

// AdminAgent is the user agent of the admin's clients, and so the field manager of what they write.
const AdminAgent = "test-admin"

// Options says how a control plane differs from the usual one.
type Options struct {
	// CRD is installed instead of the project's own.
	CRD *apiextensionsv1.CustomResourceDefinition
	// APIServerFlags follow the usual flags, and so override them.
	APIServerFlags []string
}

// ControlPlane is a running control plane. It has no scheduler and no node.
type ControlPlane struct {
	// Config, Client and Clientset act as an admin, uncached and unthrottled.
	Config    *rest.Config
	Client    client.Client
	Clientset kubernetes.Interface
	// AdminKubeconfig is the path of an admin's kubeconfig.
	AdminKubeconfig string

	options     Options
	assets, dir string
	authority   authority

	apiPort, etcdPort *child.Port

	mu        sync.Mutex
	apiServer *child.Process
	cleanups  []func()
}

// Scheme returns a scheme with the built-in kinds, CRDs and pools.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(apiextensionsv1.AddToScheme(scheme))
	utilruntime.Must(v1alpha1.AddToScheme(scheme))
	return scheme
}

// Start returns a control plane that serves pools and collects garbage. The context bounds only the start.
func Start(ctx context.Context, options Options) (*ControlPlane, error) {
	assets, err := Assets(ctx)
	if err != nil {
		return nil, err
	}
	if options.CRD == nil {
		if options.CRD, err = CRD(); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()

	c := &ControlPlane{options: options, assets: assets}
	// The CRD precedes the controller manager, whose garbage collector looks for new kinds only every 30 seconds.
	steps := []func(context.Context) error{c.prepare, c.startEtcd, c.StartAPIServer, c.installFirstCRD, c.startControllers}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			c.Stop()
			return nil, fmt.Errorf("starting the control plane: %w", err)
		}
	}
	return c, nil
}

// prepare makes the folder, ports, certificates and clients.
func (c *ControlPlane) prepare(context.Context) (err error) {
	var remove func()
	if c.dir, remove, err = child.TempDir("control-plane-"); err != nil {
		return err
	}
	c.cleanups = append(c.cleanups, remove)
	if c.apiPort, err = c.reservePort(); err != nil {
		return err
	}
	if c.authority, err = newAuthority(); err != nil {
		return err
	}
	if c.Config, err = c.User("admin", "system:masters"); err != nil {
		return err
	}
	c.Config.UserAgent = AdminAgent
	if c.AdminKubeconfig, err = WriteKubeconfig(c.dir, c.Config, ""); err != nil {
		return err
	}
	if c.Clientset, err = NewClientset(c.Config); err != nil {
		return err
	}
	if c.Client, err = client.New(c.Config, client.Options{Scheme: Scheme()}); err != nil {
		return err
	}
	return c.writeServerFiles()
}

// NewClientset returns a client that speaks protobuf and is never throttled.
func NewClientset(config *rest.Config) (kubernetes.Interface, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.ContentType = -1, runtime.ContentTypeProtobuf
	return kubernetes.NewForConfig(config)
}

// Stop kills the programs and removes their files.
func (c *ControlPlane) Stop() {
	c.StopAPIServer()
	for _, cleanup := range slices.Backward(c.cleanups) {
		cleanup()
	}
	c.cleanups = nil
}

// CreateNamespace makes a namespace unless it exists, and waits for the service account without which it admits no pod.
func (c *ControlPlane) CreateNamespace(ctx context.Context, name string) error {
	err := c.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	if client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating namespace %s: %w", name, err)
	}
	return poll(ctx, "the default service account of "+name, func() error { return c.hasServiceAccount(ctx, name) })
}

// Kubectl returns a kubectl command that runs as an admin.
func (c *ControlPlane) Kubectl(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(c.assets, "kubectl"), args...)
	cmd.Env = []string{"KUBECONFIG=" + c.AdminKubeconfig, "HOME=" + c.dir, "PATH=" + os.Getenv("PATH")}
	return cmd
}

// Dir returns a folder that goes with the control plane. It holds the programs' logs.
func (c *ControlPlane) Dir() string { return c.dir }

func (c *ControlPlane) file(name string) string { return filepath.Join(c.dir, name) }

func (c *ControlPlane) hasServiceAccount(ctx context.Context, namespace string) error {
	return c.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "default"}, &corev1.ServiceAccount{})
}

func (c *ControlPlane) reservePort() (*child.Port, error) {
	port, err := child.ReservePort()
	if err == nil {
		c.cleanups = append(c.cleanups, port.Release)
	}
	return port, err
}

// poll calls try until it succeeds.
func poll(ctx context.Context, what string, try func() error) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := try()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", what, err)
		case <-time.After(25 * time.Millisecond):
		}
	}
}

// Package rig runs the real operator against a real control plane, with fakes for GitHub and for the node.
//
// A Cluster is shared. Each Env on it has its own namespace, GitHub, node and operators. Tests use both through
// package rigtest.
package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/runneroperator/runner-operator/test/support/controlplane"
)

// Cluster is a control plane, and the operator to run on it.
type Cluster struct {
	*controlplane.ControlPlane

	mu     sync.Mutex
	binary string
}

// silenceClients keeps our own watches from filling the output while the API server is down on purpose.
var silenceClients = sync.OnceFunc(func() {
	klog.SetLogger(logr.Discard())
	ctrllog.SetLogger(logr.Discard())
})

// StartCluster starts a control plane. The context bounds only the start.
func StartCluster(ctx context.Context, options controlplane.Options) (*Cluster, error) {
	silenceClients()
	plane, err := controlplane.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	return &Cluster{ControlPlane: plane}, nil
}

// OperatorBinary returns the path of the operator: OPERATOR_BINARY, which may be relative to the project's root,
// else a build of the checkout, made once.
func (c *Cluster) OperatorBinary(ctx context.Context) (string, error) {
	root, err := controlplane.ProjectRoot()
	if err != nil {
		return "", err
	}
	if binary := os.Getenv("OPERATOR_BINARY"); binary != "" {
		if !filepath.IsAbs(binary) {
			binary = filepath.Join(root, binary)
		}
		if _, err := os.Stat(binary); err != nil {
			return "", fmt.Errorf("OPERATOR_BINARY names no file (%w): build the operator there, or unset it", err)
		}
		return binary, nil
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.binary == "" {
		binary := filepath.Join(c.Dir(), "manager")
		build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-w", "-o", binary, ".")
		build.Dir = root
		if output, err := build.CombinedOutput(); err != nil {
			return "", fmt.Errorf("building the operator: %w\n%s", err, output)
		}
		c.binary = binary
	}
	return c.binary, nil
}

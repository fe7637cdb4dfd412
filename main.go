// Command runner-operator runs self-hosted GitHub Actions runners on Kubernetes. With a command, or under the name
// kubectl-gar, it is the tool for people instead.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/controllers"
	"github.com/runneroperator/runner-operator/internal/cli"
	"github.com/runneroperator/runner-operator/internal/credentials"
	"github.com/runneroperator/runner-operator/internal/demand/queue"
	"github.com/runneroperator/runner-operator/internal/demand/webhook"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/leader"
	"github.com/runneroperator/runner-operator/internal/metrics"
	"github.com/runneroperator/runner-operator/internal/options"
	"github.com/runneroperator/runner-operator/internal/version"
)

func main() {
	ctx := ctrl.SetupSignalHandler()
	if cli.Handles(os.Args) {
		os.Exit(cli.Run(ctx, os.Args, os.Stdin, os.Stdout, os.Stderr))
	}

	opts, err := options.Parse(filepath.Base(os.Args[0]), os.Args[1:], os.Getenv, os.Stdout)
	switch {
	case errors.Is(err, flag.ErrHelp):
	case err != nil:
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(2)
	case opts.PrintVersion:
		fmt.Println("runner-operator", version.Version)
	default:
		if err := run(ctx, opts); err != nil {
			fmt.Fprintln(os.Stderr, "error:", err)
			os.Exit(1)
		}
	}
}

func run(ctx context.Context, opts *options.Options) error {
	setUpLogging(opts)
	policy, err := credentials.NewPolicy(opts.GitHub)
	if err != nil {
		return err
	}
	config, err := ctrl.GetConfig()
	if err != nil {
		return fmt.Errorf("finding the cluster (outside a pod, set --kubeconfig or KUBECONFIG): %w", err)
	}
	// The API server's priority and fairness limit our requests. A limit on their rate would only let one pool's burst delay the others.
	config.QPS = -1

	leads := func() (bool, string) { return true, "" }
	var lease *leader.Lease
	if opts.LeaderElection {
		if lease, err = leader.NewLease(config, opts.LeaseNamespace, opts.LeaseName, opts.WebhookAddress()); err != nil {
			return err
		}
		lease.Logger, leads = ctrl.Log, lease.Leader
	}
	leading := func() bool { self, _ := leads(); return self }
	// The lease has its client already, so its renewal never waits for other writes.
	config.Wrap(kube.LimitWrites(leading))
	mgr, err := newManager(config, opts, lease)
	if err != nil {
		return err
	}

	collector := metrics.New()
	collector.SetJobLabels(opts.JobLabels)
	queues := queue.New()
	queues.Logger, collector.Unserved = ctrl.Log, queues.Unserved
	ctrlmetrics.Registry.MustRegister(collector)
	deliveries := &webhook.Gate{}
	if opts.WebhookAddr != options.Off {
		server, err := webhook.NewServer(webhook.Options{
			Addr: opts.WebhookAddr, Secret: opts.WebhookSecret, Deliver: queues.Deliver, Leader: leads, Gate: deliveries,
		})
		if err != nil {
			return err
		}
		if err := mgr.Add(server); err != nil {
			return fmt.Errorf("adding the webhook server: %w", err)
		}
	}
	err = controllers.Register(mgr, controllers.Options{
		Policy: policy,
		GitHub: github.NewClients(github.Options{
			UserAgent: "runner-operator/" + version.Version, OnRequest: collector.Request, Logger: ctrl.Log,
		}),
		Queues:     queues,
		Deliveries: deliveries,
		Metrics:    collector,
		Images:     opts.Images,
		Namespaces: opts.Namespaces,
		JobHistory: opts.JobHistory,
		DebugAddr:  opts.DebugAddress(),
		Leading:    leading,
	})
	if err != nil {
		return err
	}

	ctrl.Log.Info("Starting", "version", version.Version, "github", policy.Host.Web, "namespaces", opts.Namespaces)
	return mgr.Start(ctx)
}

func setUpLogging(opts *options.Options) {
	logger := zap.New(zap.UseFlagOptions(&opts.Log))
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)
}

func newManager(config *rest.Config, opts *options.Options, lease *leader.Lease) (ctrl.Manager, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, fmt.Errorf("building the scheme: %w", err)
	}
	settings := ctrl.Options{
		Scheme:                 scheme,
		Cache:                  controllers.CacheOptions(opts.Namespaces),
		Metrics:                metricsserver.Options{BindAddress: opts.MetricsAddr},
		HealthProbeBindAddress: opts.HealthAddr,
		PprofBindAddress:       opts.PprofAddr,
	}
	if lease != nil {
		settings.LeaderElection, settings.LeaderElectionReleaseOnCancel = true, true
		settings.LeaderElectionID, settings.LeaderElectionResourceLockInterface = opts.LeaseName, lease
		settings.LeaseDuration = ptr.To(leader.Duration)
		settings.RenewDeadline = ptr.To(leader.RenewDeadline)
		settings.RetryPeriod = ptr.To(leader.RetryPeriod)
	}
	mgr, err := ctrl.NewManager(config, settings)
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	if lease != nil {
		if err := mgr.Add(lease); err != nil {
			return nil, fmt.Errorf("adding the watch on the lease: %w", err)
		}
	}
	// A replica that waits for the lease is ready too, or a rolling update would never end.
	if err := errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping)); err != nil {
		return nil, fmt.Errorf("adding the health checks: %w", err)
	}
	return mgr, nil
}

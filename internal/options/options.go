// Package options reads the operator's flags. Each has a variable too, because OLM users can set nothing else.
package options

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"go.uber.org/zap/zapcore"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"github.com/runneroperator/runner-operator/internal/credentials"
	"github.com/runneroperator/runner-operator/internal/jobs"
	"github.com/runneroperator/runner-operator/internal/metrics"
	"github.com/runneroperator/runner-operator/internal/podspec"
)

// Off is the address that turns a listener off.
const Off = "0"

// mostVerbose is verbosity 7. From 8 on, client-go logs the bodies of requests and replies, and so every Secret.
const mostVerbose = zapcore.Level(-7)

// Options is the operator's configuration.
type Options struct {
	MetricsAddr, HealthAddr, PprofAddr, DebugAddr, WebhookAddr string
	WebhookSecret                                              string
	AdvertiseIP                                                string

	LeaderElection            bool
	LeaseName, LeaseNamespace string

	// Namespaces are those to watch. None means all.
	Namespaces []string
	GitHub     credentials.Options
	Images     podspec.Inputs
	Log        zap.Options

	JobHistory bool
	JobLabels  metrics.JobLabels

	PrintVersion bool
}

// variables names the variable of each flag whose variable is not its own name in capitals.
var variables = map[string]string{
	"advertise-ip":   "POD_IP",
	"github-api-url": "GITHUB_V3_API_URL",
	"runner-image":   "RELATED_IMAGE_RUNNER",
	"docker-image":   "RELATED_IMAGE_DOCKER",
	// KUBECONFIG may be a list, and client-go reads it.
	"kubeconfig": "",
	"version":    "",
}

const usage = `Runs self-hosted GitHub Actions runners on Kubernetes.

Usage:
  %[1]s [flags]    run the operator
  %[1]s COMMAND    render, convert, doctor, jobs, cache or prune; see "%[1]s help"

Secrets come only from variables: GITHUB_APP_INTEGRATION_ID and GITHUB_APP_PRIVATE_KEY
for the operator's App, and GITHUB_WEBHOOK_SECRET.

Flags, which win over their variables:
`

// Parse reads a command line and the environment. For --help it prints the usage and returns flag.ErrHelp.
func Parse(program string, args []string, getenv func(string) string, help io.Writer) (*Options, error) {
	o := &Options{WebhookSecret: getenv("GITHUB_WEBHOOK_SECRET")}
	o.GitHub.AppID, o.GitHub.AppPrivateKey = getenv("GITHUB_APP_INTEGRATION_ID"), getenv("GITHUB_APP_PRIVATE_KEY")
	var namespaces string
	flags := o.flags(program, &namespaces)

	if err := applyVariables(flags, getenv); err != nil {
		return nil, err
	}
	flags.SetOutput(io.Discard)
	err := flags.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		flags.SetOutput(help)
		fmt.Fprintf(help, usage, program)
		flags.PrintDefaults()
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("%w: see --help", err)
	}
	if flags.NArg() > 0 {
		return nil, fmt.Errorf("unexpected argument %q: a command goes before its flags", flags.Arg(0))
	}
	if level := o.Log.Level; level != nil && level.Enabled(mostVerbose-1) {
		o.Log.Level = mostVerbose
	}
	if o.Namespaces, err = splitNamespaces(namespaces); err != nil {
		return nil, err
	}
	return o, nil
}

func (o *Options) flags(program string, namespaces *string) *flag.FlagSet {
	f := flag.NewFlagSet(program, flag.ContinueOnError)
	f.StringVar(&o.MetricsAddr, "metrics-addr", ":8080", "Address of /metrics, or 0 for none.")
	f.StringVar(&o.HealthAddr, "health-probe-addr", ":8081", "Address of /healthz and /readyz, or 0 for none.")
	f.StringVar(&o.PprofAddr, "pprof-addr", Off, "Address of /debug/pprof, or 0 for none.")
	f.StringVar(&o.DebugAddr, "debug-addr", Off, "Address of /debug/pools, or 0 for none.")
	f.StringVar(&o.WebhookAddr, "webhook-addr", Off, "Address of /webhook, or 0 for none.")
	f.StringVar(&o.AdvertiseIP, "advertise-ip", "", "IP at which other replicas reach this one's webhook port.")
	f.BoolVar(&o.LeaderElection, "enable-leader-election", false, "Act only while holding the lease.")
	f.StringVar(&o.LeaseName, "leader-election-id", "4ef9cd91.tietoevry.com", "Name of the lease.")
	f.StringVar(&o.LeaseNamespace, "leader-election-namespace", "", "Namespace of the lease, if not the pod's own.")
	f.StringVar(namespaces, "watch-namespace", "", "Namespaces to watch, with commas between. Empty means all.")
	f.StringVar(&o.GitHub.APIURL, "github-api-url", "https://api.github.com", "API address of the operator's own GitHub host.")
	f.StringVar(&o.GitHub.Hosts, "github-hosts", "", "Further hosts that a pool's githubURL may name, with commas between.")
	f.StringVar(&o.GitHub.AppAccess, "app-access", "", "The namespace=owner pairs that may use the operator's App. Empty means all.")
	f.StringVar(&o.Images.RunnerImage, "runner-image", "ghcr.io/actions/actions-runner:latest", "Image of runners whose template names none.")
	f.StringVar(&o.Images.DockerImage, "docker-image", "docker.io/library/docker:dind", "Image of Docker daemons whose pool names none.")
	f.BoolVar(&o.JobHistory, "job-history", true, "Keep each pool's recent jobs in a ConfigMap, for \"kubectl gar jobs\".")
	f.Func("metrics-job-labels", "Labels to add to the metrics of jobs, with commas between: repository, workflow.", o.JobLabels.SetNames)
	o.JobLabels.Limit = metrics.DefaultJobLabelLimit
	f.Func("metrics-job-label-limit", fmt.Sprintf("How many values of those labels a pool may have before the rest count as %q (default %d).",
		jobs.Other, o.JobLabels.Limit), o.JobLabels.SetLimit)
	f.BoolVar(&o.PrintVersion, "version", false, "Print the version and exit.")
	o.Log.BindFlags(f)
	config.RegisterFlags(f)
	return f
}

func applyVariables(flags *flag.FlagSet, getenv func(string) string) (err error) {
	flags.VisitAll(func(f *flag.Flag) {
		variable, special := variables[f.Name]
		if !special {
			variable = strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		}
		if variable == "" {
			return
		}
		f.Usage += " [" + variable + "]"
		if value := strings.TrimSpace(getenv(variable)); value != "" && err == nil {
			if bad := flags.Set(f.Name, value); bad != nil {
				err = fmt.Errorf("%s=%q is not a value for --%s: %w", variable, value, f.Name, bad)
			}
		}
	})
	return err
}

func splitNamespaces(list string) ([]string, error) {
	var namespaces []string
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); name == "" || slices.Contains(namespaces, name) {
			continue
		}
		if len(validation.IsDNS1123Label(name)) > 0 {
			return nil, fmt.Errorf("WATCH_NAMESPACE (--watch-namespace) holds %q, which is no namespace: put commas between names", name)
		}
		namespaces = append(namespaces, name)
	}
	return namespaces, nil
}

// WebhookAddress returns where other replicas reach this one's webhook server, or "" if that is not known.
func (o *Options) WebhookAddress() string {
	host, port, err := net.SplitHostPort(o.WebhookAddr)
	if ip := net.ParseIP(host); ip == nil || ip.IsUnspecified() {
		host = ""
	}
	if host = cmp.Or(o.AdvertiseIP, host); err != nil || host == "" {
		return ""
	}
	return net.JoinHostPort(host, port)
}

// DebugAddress returns where to serve /debug/pools, or "" if the page is off.
func (o *Options) DebugAddress() string {
	if o.DebugAddr == Off {
		return ""
	}
	return o.DebugAddr
}

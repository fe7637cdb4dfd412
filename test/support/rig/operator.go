package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/test/support/controlplane"
	"github.com/runneroperator/runner-operator/test/support/controlplane/child"
)

// LeaseName is the operator's default lease.
const LeaseName = "4ef9cd91.tietoevry.com"

// OperatorOptions says how an operator differs from the usual one.
type OperatorOptions struct {
	// Flags are its command line. They win over the variables that the rig sets.
	Flags []string
	// Env adds to and overrides its environment, except for the way out of the machine, which stays shut.
	Env map[string]string
	// LeaderElection makes it one of several replicas, with the lease in the Env's namespace.
	LeaderElection bool
	// WebhookSecret turns its webhook server on.
	WebhookSecret string
	// BypassProxy connects it straight to the API server, uncounted and beyond the reach of faults.
	BypassProxy bool
	// HTTPProxy is the host:port of a test's own proxy, in place of the one that refuses everything.
	HTTPProxy string
	// Binary is run instead of the Cluster's operator.
	Binary string
}

// Operator is the real operator, in a process of its own. It keeps its addresses and log over restarts.
type Operator struct {
	// Name tells it from the Env's other operators.
	Name string
	// These are host:port. WebhookAddr serves only with a WebhookSecret.
	MetricsAddr, HealthAddr, PprofAddr, WebhookAddr string

	env     *Env
	command child.Command

	mu      sync.Mutex
	process *child.Process
	// wanted is true while the process is meant to run.
	wanted bool
}

// StartOperator starts one more operator, watching the Env's namespaces, and waits until it is ready.
func (e *Env) StartOperator(ctx context.Context, options OperatorOptions) (*Operator, error) {
	o, err := e.NewOperator(ctx, options)
	if err != nil {
		return nil, err
	}
	return o, o.Start(ctx)
}

// NewOperator prepares an operator without starting it.
func (e *Env) NewOperator(ctx context.Context, options OperatorOptions) (o *Operator, err error) {
	if options.Binary == "" {
		if options.Binary, err = e.Cluster.OperatorBinary(ctx); err != nil {
			return nil, err
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	o = &Operator{Name: fmt.Sprintf("operator-%d", len(e.operators)+1), env: e}
	var refusing string
	for _, addr := range []*string{&o.MetricsAddr, &o.HealthAddr, &o.PprofAddr, &o.WebhookAddr, &refusing} {
		port, err := child.ReservePort()
		if err != nil {
			return nil, err
		}
		*addr, e.cleanups = port.Addr(), append(e.cleanups, port.Release)
	}
	config := e.Proxy.Config(o.Name)
	if options.BypassProxy {
		config = e.OperatorConfig
	}
	kubeconfig, err := controlplane.WriteKubeconfig(e.dir, config, e.Namespace)
	if err != nil {
		return nil, err
	}
	o.command = child.Command{
		Path:    options.Binary,
		Args:    options.Flags,
		Env:     o.environment(options, kubeconfig, cmp.Or(options.HTTPProxy, refusing)),
		LogFile: filepath.Join(e.dir, o.Name+".log"),
	}
	e.operators = append(e.operators, o)
	return o, nil
}

func (o *Operator) environment(options OperatorOptions, kubeconfig, proxy string) []string {
	vars := map[string]string{
		"HOME":              o.env.dir,
		"KUBECONFIG":        kubeconfig,
		"WATCH_NAMESPACE":   strings.Join(o.env.namespaces, ","),
		"GITHUB_V3_API_URL": o.env.GitHub.APIURL,
		"METRICS_ADDR":      o.MetricsAddr,
		"HEALTH_PROBE_ADDR": o.HealthAddr,
		"PPROF_ADDR":        o.PprofAddr,
	}
	if options.LeaderElection {
		vars["ENABLE_LEADER_ELECTION"], vars["LEADER_ELECTION_NAMESPACE"], vars["POD_IP"] = "true", o.env.Namespace, "127.0.0.1"
	}
	if options.WebhookSecret != "" {
		vars["WEBHOOK_ADDR"], vars["GITHUB_WEBHOOK_SECRET"] = o.WebhookAddr, options.WebhookSecret
	}
	maps.Copy(vars, options.Env)
	if vars["GITHUB_V3_API_URL"] == "" {
		vars["GITHUB_V3_API_URL"] = o.env.GitHub.APIURL
	}
	// Go sends nothing for loopback to a proxy, so this stops all else.
	vars["HTTP_PROXY"], vars["HTTPS_PROXY"] = "http://"+proxy, "http://"+proxy
	vars["NO_PROXY"], vars["no_proxy"] = "", ""

	var list []string
	for name, value := range vars {
		list = append(list, name+"="+value)
	}
	return list
}

// Start runs the operator, also after Stop or Kill, and waits until it is ready.
func (o *Operator) Start(ctx context.Context) error {
	o.mu.Lock()
	if o.process != nil && o.process.Running() {
		o.mu.Unlock()
		return fmt.Errorf("%s is already running", o.Name)
	}
	process, err := child.Start(o.command)
	if err == nil {
		o.process, o.wanted = process, false
	}
	o.mu.Unlock()
	if err != nil {
		return fmt.Errorf("starting the operator: %w", err)
	}

	ctx, cancel := context.WithTimeout(ctx, o.env.timeout)
	defer cancel()
	err = process.WaitUntil(ctx, func(ctx context.Context) error {
		_, err := fetch(ctx, "http://"+o.HealthAddr+"/readyz")
		return err
	})
	o.expect(err == nil)
	return err
}

// expect records whether the operator is meant to run, and returns its process, or nil if it never had one.
func (o *Operator) expect(running bool) *child.Process {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.wanted = running
	return o.process
}

// Stop sends SIGTERM, and fails unless the operator then exits with 0.
func (o *Operator) Stop() error {
	if process := o.expect(false); process != nil {
		return process.Stop(o.env.timeout)
	}
	return nil
}

// Kill ends the operator with SIGKILL.
func (o *Operator) Kill() {
	if process := o.expect(false); process != nil {
		process.Kill()
	}
}

// Restart kills the operator and starts it again.
func (o *Operator) Restart(ctx context.Context) error {
	o.Kill()
	return o.Start(ctx)
}

// Freeze sends SIGSTOP. From then on an exit is no crash, since a leader that has lost its lease does exit.
func (o *Operator) Freeze() { o.expect(false).Signal(syscall.SIGSTOP) }

// Resume sends SIGCONT.
func (o *Operator) Resume() { o.Process().Signal(syscall.SIGCONT) }

// AllowExit says that an exit, until the next start, is no crash.
func (o *Operator) AllowExit() { o.expect(false) }

// Process returns the operator's latest process, or nil before the first.
func (o *Operator) Process() *child.Process {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.process
}

// Log returns all that the operator has printed.
func (o *Operator) Log() string {
	if process := o.Process(); process != nil {
		return process.Log()
	}
	return ""
}

// Operators returns every operator of the Env, running or not.
func (e *Env) Operators() []*Operator {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.operators)
}

// Crashes fails if an operator has exited unasked.
func (e *Env) Crashes() error {
	var errs []error
	for _, o := range e.Operators() {
		o.mu.Lock()
		if o.wanted && !o.process.Running() {
			errs = append(errs, fmt.Errorf("%s exited unasked with code %d; its log ends:\n%s", o.Name, o.process.ExitCode(), child.Tail(o.process.Log(), 60)))
		}
		o.mu.Unlock()
	}
	return errors.Join(errs...)
}

// Leader returns the operator that last wrote the lease through the proxy, or nil if nobody holds it.
func (e *Env) Leader(ctx context.Context) (*Operator, error) {
	var lease coordinationv1.Lease
	if err := e.Client.Get(ctx, e.Key(LeaseName), &lease); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if holder := lease.Spec.HolderIdentity; holder == nil || *holder == "" {
		return nil, nil
	}
	for _, r := range slices.Backward(e.Proxy.Requests(Match{Resource: "leases"})) {
		if r.IsWrite() && r.Status/100 == 2 {
			return e.OperatorNamed(r.Operator), nil
		}
	}
	return nil, nil
}

// OperatorNamed returns the operator with this name, or nil.
func (e *Env) OperatorNamed(name string) *Operator {
	for _, o := range e.Operators() {
		if o.Name == name {
			return o
		}
	}
	return nil
}

var probeClient = &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}

func fetch(ctx context.Context, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	response, err := probeClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answered %s: %s", url, response.Status, body)
	}
	return string(body), err
}

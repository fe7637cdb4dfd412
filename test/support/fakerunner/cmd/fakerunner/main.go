// Command fakerunner plays a runner image in a real container. Its role is its own file name, or else
// its first argument:
//
//	config.sh, run.sh                               the official image's scripts
//	Runner.Listener configure                       what config.sh calls, from the runner's directory
//	evryfs, evryfs-2020, myoung34, summerwind       those images' entrypoints
//	hooks                                           the container hooks, for a job's script
//
// The runner's directory is FAKE_RUNNER_DIR, else that of the script, else the working directory.
// While that directory has a file named stall-before-worker, a job that is acknowledged gets no worker.
// It reaches GitHub at the address that it is given, and refuses to dial the real one.
package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/runneroperator/runner-operator/test/support/fakerunner"
)

const (
	listenerName = "Runner.Listener"
	workerName   = "Runner.Worker"
	dirVariable  = "FAKE_RUNNER_DIR"
	stallFile    = "stall-before-worker"
	image        = "this-image"
)

func main() {
	for skip := range min(2, len(os.Args)) {
		if play := role(filepath.Base(os.Args[skip])); play != nil {
			os.Exit(play(os.Args[skip:]))
		}
	}
	fmt.Fprintln(os.Stderr, "usage: fakerunner config.sh|run.sh|evryfs|evryfs-2020|myoung34|summerwind|hooks [options]")
	os.Exit(2)
}

func role(name string) func(argv []string) int {
	switch kind := fakerunner.Kind(name); kind {
	case "config.sh", "run.sh":
		return func(argv []string) int {
			return runImage(fakerunner.Official, argv, append([]string{name}, argv[1:]...))
		}
	case fakerunner.Evryfs, fakerunner.Evryfs2020, fakerunner.Myoung34, fakerunner.Summerwind:
		return func(argv []string) int { return runImage(kind, argv, nil) }
	case listenerName:
		return func(argv []string) int {
			if len(argv) > 1 && argv[1] == "configure" {
				return role("config.sh")(append([]string{"config.sh"}, argv[2:]...))
			}
			setName(listenerName)
			return fakerunner.Listen(context.Background(), process(os.Getenv(dirVariable)))
		}
	case workerName:
		return worker
	case "hooks":
		return containerHooks
	}
	return nil
}

func runImage(kind fakerunner.Kind, argv, command []string) int {
	dir := os.Getenv(dirVariable)
	if dir == "" && kind == fakerunner.Official {
		dir = filepath.Dir(argv[0])
	}
	dir, _ = filepath.Abs(dir)
	if os.Geteuid() == 0 && kind == fakerunner.Official && os.Getenv("RUNNER_ALLOW_RUNASROOT") == "" {
		fmt.Println("Must not run with sudo")
		return 1
	}
	fakerunner.RegisterImage(image, kind)
	p := process(dir)
	p.Command = command
	// The variable is the image's to set, not ours.
	p.Env["RUNNER_MANUALLY_TRAP_SIG"] = os.Getenv("RUNNER_MANUALLY_TRAP_SIG")
	if info, err := os.Stat("/runner"); err == nil && info.IsDir() {
		p.Mounts = []string{"/runner"}
	}
	p.StartListener = func(_ context.Context, signals <-chan os.Signal) int { return startListener(dir, signals) }
	return fakerunner.Run(context.Background(), p)
}

func process(dir string) fakerunner.Process {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	env := map[string]string{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	hostname, _ := os.Hostname()
	return fakerunner.Process{
		Image: image, Env: env, Hostname: hostname, State: fakerunner.StateIn(dir), Log: os.Stdout, Errors: os.Stderr, Signals: signals,
		HTTP: &http.Client{Transport: fakeGitHubOnly{}},
		Stalls: func(step fakerunner.Step) bool {
			_, err := os.Stat(filepath.Join(dir, stallFile))
			return step == fakerunner.WorkerStarted && err == nil
		},
		StartWorker: func(ctx context.Context, script, workFolder string) fakerunner.Worker {
			if !filepath.IsAbs(workFolder) {
				workFolder = filepath.Join(dir, workFolder)
			}
			return startWorker(ctx, script, workFolder)
		},
	}
}

// fakeGitHubOnly honours the proxy variables and SSL_CERT_FILE, as Go's default transport does.
type fakeGitHubOnly struct{}

func (fakeGitHubOnly) RoundTrip(r *http.Request) (*http.Response, error) {
	host := "." + strings.ToLower(strings.TrimSuffix(r.URL.Hostname(), "."))
	if strings.HasSuffix(host, ".github.com") || strings.HasSuffix(host, ".ghe.com") {
		return nil, fmt.Errorf("%s is the real GitHub: give the runner the fake GitHub's address", r.URL.Host)
	}
	return http.DefaultTransport.RoundTrip(r)
}

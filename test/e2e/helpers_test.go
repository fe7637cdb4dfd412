//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"text/template"
	"time"

	"github.com/google/go-cmp/cmp"
)

// waitTimeout is how long anything may take. It is a limit for a loaded machine, not a claim about speed.
const waitTimeout = 3 * time.Minute

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

// expect returns nil if ok holds, and else an error that shows what was seen.
func expect(ok bool, seen any) error {
	if ok {
		return nil
	}
	return fmt.Errorf("saw %+v", seen)
}

func poll(check func() error) error {
	for deadline := time.Now().Add(waitTimeout); ; time.Sleep(250 * time.Millisecond) {
		if err := check(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

func eventually(t *testing.T, what string, check func() error) {
	t.Helper()
	began := time.Now()
	if err := poll(check); err != nil {
		t.Fatalf("waited %s until %s: %v", waitTimeout, what, err)
	}
	if took := time.Since(began); took > 10*time.Second {
		t.Logf("waited %s until %s", took.Round(time.Second), what)
	}
}

// output runs a command and returns what it printed. An error holds its standard error too.
func output(cmd *exec.Cmd) (string, error) {
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	printed, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", cmd, err, printed, &complaints)
	}
	return strings.TrimSpace(string(printed)), err
}

func try(name string, args ...string) (string, error) { return output(exec.Command(name, args...)) }

func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	printed, err := output(cmd)
	must(t, err)
	return printed
}

func kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return run(t, exec.Command("kubectl", args...))
}

// awaitCRDs tries again, because "kubectl wait" fails at once on a new CRD whose conditions are still null.
func awaitCRDs(t *testing.T, which ...string) {
	t.Helper()
	eventually(t, "the CRDs are established", func() error {
		_, err := try("kubectl", append([]string{"wait", "--for=condition=Established"}, which...)...)
		return err
	})
}

func helm(t *testing.T, args ...string) string {
	t.Helper()
	return run(t, exec.Command("helm", args...))
}

func tryApply(namespace, manifest string) error {
	cmd := exec.Command("kubectl", "apply", "--namespace", namespace, "--filename", "-")
	cmd.Stdin = strings.NewReader(manifest)
	_, err := output(cmd)
	return err
}

func apply(t *testing.T, namespace, manifest string) {
	t.Helper()
	must(t, tryApply(namespace, manifest))
}

// render fills in a template from testdata.
func render(t *testing.T, name string, values map[string]string) string {
	t.Helper()
	parsed, err := template.ParseFiles(filepath.Join("testdata", name))
	must(t, err)
	var text strings.Builder
	must(t, parsed.Option("missingkey=error").Execute(&text, values))
	return text.String()
}

func writeFile(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

// owner is a test or the whole suite.
type owner interface{ Cleanup(func()) }

// process is a command that runs beside the test, until its owner ends.
type process struct {
	cmd  *exec.Cmd
	done chan struct{}

	mu      sync.Mutex
	printed bytes.Buffer
}

func start(t *testing.T, o owner, name string, args ...string) *process {
	t.Helper()
	ctx, kill := context.WithCancel(context.Background())
	p := &process{cmd: exec.CommandContext(ctx, name, args...), done: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = p, p
	err := p.cmd.Start()
	go func() {
		_ = p.cmd.Wait()
		close(p.done)
	}()
	o.Cleanup(func() {
		kill()
		<-p.done
	})
	must(t, err)
	return p
}

func (p *process) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.printed.Write(b)
}

func (p *process) String() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.printed.String()
}

func (p *process) running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

func (p *process) awaitSuccess(t *testing.T) {
	t.Helper()
	eventually(t, p.cmd.String()+" ends", func() error { return expect(!p.running(), p) })
	if !p.cmd.ProcessState.Success() {
		t.Fatalf("%s: %s\n%s", p.cmd, p.cmd.ProcessState, p)
	}
}

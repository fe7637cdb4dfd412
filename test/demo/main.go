// Command demo shows pools at work: the real operator on a real control plane, with fakes for GitHub and the node.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/runneroperator/runner-operator/test/support/controlplane"
	"github.com/runneroperator/runner-operator/test/support/controlplane/child"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

const introduction = `runner-operator demo

  Real:  the operator, kube-apiserver, etcd and kube-controller-manager.
  Fake:  GitHub, the scheduler, the kubelet and the runner images.

Nothing leaves this machine. In the tables, a pool's status can trail its pods by a few seconds.
Starting the control plane...
`

type options struct {
	poolFile, metricsAddr string
}

func main() {
	var chosen options
	flag.StringVar(&chosen.poolFile, "pool", "", "A manifest with your own pools, to run instead of the samples.")
	flag.StringVar(&chosen.metricsAddr, "metrics-addr", "", "Where the operator serves its metrics, such as 127.0.0.1:8080.")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "demo: unexpected argument %q: give a manifest as --pool FILE\n", flag.Arg(0))
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, chosen, os.Stdout)
	interrupted := ctx.Err() != nil
	stop()
	switch {
	case err == nil:
	case interrupted:
		fmt.Fprintln(os.Stderr, "\ndemo: interrupted; all that it started has stopped")
		os.Exit(130)
	default:
		fmt.Fprintln(os.Stderr, "\ndemo:", err)
		os.Exit(1)
	}
}

// demo is one run.
type demo struct {
	*rig.Env
	out io.Writer
	// tables holds what "kubectl gar jobs" printed for each pool, and lost counts the jobs that the demo killed.
	tables []string
	lost   int
}

func run(ctx context.Context, chosen options, out io.Writer) error {
	began := time.Now()
	var own *manifest
	if chosen.poolFile != "" {
		var err error
		if own, err = readManifest(chosen.poolFile); err != nil {
			return err
		}
	}

	fmt.Fprint(out, introduction)
	cluster, err := rig.StartCluster(ctx, controlplane.Options{})
	if err != nil {
		return err
	}
	defer cluster.Stop()
	env, err := cluster.NewEnv(ctx, rig.Options{Namespace: "demo", StartDelay: 400 * time.Millisecond, Timeout: time.Minute})
	if err != nil {
		return err
	}
	defer env.Close()

	d := &demo{Env: env, out: out}
	var operator rig.OperatorOptions
	if chosen.metricsAddr != "" {
		operator.Flags = []string{"--metrics-addr", chosen.metricsAddr}
	}
	if own == nil {
		err = d.showSamples(ctx, operator)
	} else {
		err = d.showOwn(ctx, own, operator)
	}
	if err == nil {
		err = d.summarize(ctx, began)
	}
	if panics := d.Panics(); panics != nil {
		return panics
	}
	if err != nil {
		return errors.Join(err, d.loggedErrors())
	}
	return nil
}

// loggedErrors returns the last few errors in the operator's log, if it has any.
func (d *demo) loggedErrors() error {
	var logged string
	for _, operator := range d.Operators() {
		for line := range strings.Lines(operator.Log()) {
			if strings.Contains(line, `"level":"error"`) {
				logged += line
			}
		}
	}
	if logged == "" {
		return nil
	}
	return fmt.Errorf("the operator logged:\n%s", child.Tail(logged, 5))
}

func (d *demo) summarize(ctx context.Context, began time.Time) error {
	if err := d.Check(ctx); err != nil {
		return err
	}
	jobs := d.GitHub.JobCounts()
	if jobs.Succeeded != jobs.Total-d.lost {
		return errors.Join(fmt.Errorf("only %d of %d jobs succeeded", jobs.Succeeded, jobs.Total), errors.New(d.Describe(ctx)))
	}
	reruns := ""
	if d.lost > 0 {
		reruns = fmt.Sprintf(", %d of them in a rerun", d.lost)
	}
	d.printf("\nDone in %.0f s: all %d jobs succeeded%s, on %d pods. No pool passed its maxRunners.",
		time.Since(began).Seconds(), jobs.Succeeded, reruns, len(d.Node.Records()))
	d.printf("\n== The jobs, as they were listed before each pool was deleted\n\n%s", strings.TrimSpace(strings.Join(d.tables, "\n")))
	return nil
}

func (d *demo) printf(format string, args ...any) { fmt.Fprintf(d.out, format+"\n", args...) }

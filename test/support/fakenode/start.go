package fakenode

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/test/support/fakerunner"
)

// configError is a fault of the pod's spec, with a kubelet's message. Other errors are failed requests.
type configError string

func (e configError) Error() string { return string(e) }

// startContainers starts what may start: init containers one by one, then the rest together.
func (w *worker) startContainers() error {
	if err := w.createSandbox(); err != nil || !w.hasSandbox {
		return err
	}
	for _, c := range w.containers {
		if c.process == nil && !c.done(w.pod.Spec.RestartPolicy) {
			if err := w.start(c); err != nil {
				return err
			}
		}
		if c.role == initContainer && c.process != nil && !w.fault().HangInit {
			c.exited(w.initExitCode(c))
		}
		if c.role != mainContainer && !c.initialized() {
			break
		}
	}
	return nil
}

// createSandbox mounts the volumes and sets up the network. A kubelet gives the cause of a failure only in an event.
func (w *worker) createSandbox() error {
	if w.hasSandbox {
		return nil
	}
	fault := w.fault()
	if fault.FailedMount != "" {
		return w.failSandbox("FailedMount", fault.FailedMount)
	}
	err := w.sources().checkVolumes(w.pod)
	if missing, ok := errors.AsType[configError](err); ok {
		return w.failSandbox("FailedMount", string(missing))
	}
	if fault.FailedSandbox != "" {
		return w.failSandbox("FailedCreatePodSandBox", fault.FailedSandbox)
	}
	w.hasSandbox = err == nil
	return err
}

func (w *worker) failSandbox(reason, message string) error {
	w.requeueAt(time.Now().Add(retryPeriod))
	if w.sandboxFailure == message {
		return nil
	}
	_, err := w.node.client.CoreV1().Events(w.pod.Namespace).Create(w.ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{GenerateName: w.pod.Name + "-"},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: w.pod.Namespace, Name: w.pod.Name, UID: w.pod.UID},
		Source:         corev1.EventSource{Component: "kubelet", Host: w.pod.Spec.NodeName},
		Type:           corev1.EventTypeWarning,
		Reason:         reason,
		Message:        message,
		Count:          1,
		FirstTimestamp: now(),
		LastTimestamp:  now(),
	}, metav1.CreateOptions{})
	if err == nil {
		w.sandboxFailure = message
	}
	return err
}

// start starts the container, or leaves it waiting with the reason.
func (w *worker) start(c *container) error {
	if c.status.State.Terminated != nil && w.reached(c.notBefore) {
		w.backOff(c)
	}
	if !w.reached(c.notBefore) {
		return nil
	}
	if w.node.settings().unpullable[c.spec.Image] {
		w.failPull(c)
		return nil
	}
	env, err := w.sources().environment(w.pod, &c.spec)
	if missing, ok := errors.AsType[configError](err); ok {
		w.block(c, "CreateContainerConfigError", string(missing))
		return nil
	} else if err != nil {
		return err
	}

	if c.image = w.node.pull(&c.spec); c.isRunner {
		w.startRunner(c, env)
	} else {
		c.began(&process{})
	}
	return nil
}

func (w *worker) block(c *container, reason, message string) {
	c.wait(reason, message)
	c.notBefore = time.Now().Add(retryPeriod)
	w.requeueAt(c.notBefore)
}

func (w *worker) failPull(c *container) {
	cause := fmt.Sprintf("failed to pull and unpack image %[1]q: failed to resolve reference %[1]q: %[1]s: not found", c.spec.Image)
	if waiting := c.status.State.Waiting; waiting != nil && (waiting.Reason == "ErrImagePull" || waiting.Reason == "ImagePullBackOff") {
		w.block(c, "ImagePullBackOff", fmt.Sprintf("Back-off pulling image %q: ErrImagePull: %s", c.spec.Image, cause))
		return
	}
	w.block(c, "ErrImagePull", cause)
}

// backOff delays restarts as a kubelet does: the first is immediate, and a long run resets the backoff.
func (w *worker) backOff(c *container) {
	base, end := w.node.options.RestartBackoff, c.status.State.Terminated
	if end.FinishedAt.Sub(end.StartedAt.Time) > 60*base {
		c.backoff = 0
	}
	if c.backoff > 0 {
		c.notBefore = time.Now().Add(c.backoff)
		c.wait("CrashLoopBackOff", fmt.Sprintf("back-off %s restarting failed container=%s pod=%s_%s(%s)",
			c.backoff, c.spec.Name, w.pod.Name, w.pod.Namespace, w.pod.UID))
	}
	c.backoff = min(max(2*c.backoff, base), 8*base)
}

func (w *worker) startRunner(c *container, env map[string]string) {
	ctx, cancel := context.WithCancel(w.ctx)
	signals, listenerSignals := make(chan os.Signal, 1), make(chan os.Signal, 2)
	var terminationLog, log tail
	run := fakerunner.Process{
		Image:    c.image,
		Copy:     w.copiedRunner(c),
		Command:  expandAll(c.spec.Command, env),
		Args:     expandAll(c.spec.Args, env),
		Env:      env,
		Hostname: hostname(w.pod),
		State:    &c.files,
		HTTP:     w.node.options.HTTP,
		Log:      io.MultiWriter(w.journal, &log),
		Signals:  signals,

		TerminationLog:  &terminationLog,
		ListenerSignals: listenerSignals,
		Stalls:          func(step fakerunner.Step) bool { return w.fault().stalls(step) },
		OnStep: func(step fakerunner.Step) {
			w.journal.recordStep(step)
			w.poke()
		},
	}
	for _, mount := range c.spec.VolumeMounts {
		run.Mounts = append(run.Mounts, mount.MountPath)
	}
	w.journal.update(func(r *Record) {
		r.Image, r.Command, r.Args, r.Env = run.Image, run.Command, run.Args, run.Env
		if r.Started.IsZero() {
			r.Started = time.Now()
		}
	})

	fault := w.fault()
	c.began(&process{signals: signals, listenerSignals: listenerSignals, cancel: cancel})
	w.node.running.Go(func() {
		defer cancel()
		exitCode := runWithFault(ctx, run, fault)
		w.post(func() {
			c.process.terminationMessage = terminationMessage(&c.spec, exitCode, terminationLog.String(), log.String())
			c.exited(exitCode)
			// A restart takes as long as a start.
			c.notBefore = time.Now().Add(w.node.settings().startDelay)
		})
	})
}

func runWithFault(ctx context.Context, run fakerunner.Process, fault Fault) int {
	switch {
	case fault.ExitCode != nil:
		fmt.Fprint(run.Log, os.Expand(fault.Output, func(name string) string {
			if name == "RANDOM" {
				return strings.ToLower(rand.Text()[:12])
			}
			return run.Env[name]
		}))
		return *fault.ExitCode
	case fault.Hang:
		select {
		case <-ctx.Done():
			return exitKilled
		case <-run.Signals:
			return exitTerminated
		}
	default:
		return fakerunner.Run(ctx, run)
	}
}

func hostname(pod *corev1.Pod) string {
	if pod.Spec.Hostname != "" {
		return pod.Spec.Hostname
	}
	return pod.Name[:min(len(pod.Name), 63)]
}

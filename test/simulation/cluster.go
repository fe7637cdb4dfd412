package simulation

import (
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/problem"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/times"
)

// cluster is the API server, the kubelets, and the operator's informer.
type cluster struct {
	pods     []*pod
	revision uint64

	cached, deleted []runner.Pod
	// cachedAt holds, by name, when the informer will have a pod's latest change.
	cachedAt map[string]time.Time
}

// pod is a pod and the process in it.
type pod struct {
	runner.Pod
	gone, nodeDead bool
	// run changes when the runner container stops, which voids all that it was about to do.
	run int
	// session is the registration under which the runner is connected.
	session *registration
	// configID is the registration whose JIT config the pod's Secret holds.
	configID int64
	// killAt is set once the kubelet has begun to stop the pod. It ignores a grace period that is shortened later.
	killAt time.Time
	// stoppedByUs is set when the operator chose the moment at which the pod is stopped.
	stoppedByUs bool
	// forced is set if the pod was deleted without waiting for the kubelet.
	forced bool
}

const (
	exitCrashed    = 70
	exitKilled     = 137
	exitTerminated = 143
)

var (
	pullProblem     = problem.New(v1alpha1.ReasonImagePullFailed, "the image cannot be pulled")
	scheduleProblem = problem.New(v1alpha1.ReasonUnschedulable, "no node fits")
)

func (w *world) podNamed(name string) *pod {
	if i := slices.IndexFunc(w.pods, func(p *pod) bool { return p.Name == name }); i >= 0 {
		return w.pods[i]
	}
	return nil
}

func (w *world) addPod(name, hash, fallback string) *pod {
	p := &pod{Pod: runner.Pod{
		Name: name, UID: types.UID(strconv.FormatUint(w.revision, 10)), Hash: hash, Fallback: fallback, Created: w.now,
		Phase: runner.Pending, Kind: runner.TokenAlways, Hook: runner.DrainHook, Grace: w.settings.DrainTimeout,
	}}
	switch w.history.Kind {
	case JIT:
		p.Kind, p.OneJob, p.Phase = runner.JIT, true, runner.Gated
	case OneJob:
		p.Kind, p.OneJob, p.FailsUnlessRegistered = runner.TokenOnce, true, true
	case LongLived:
		p.Kind = runner.TokenOnFailure
	case OwnPreStop:
		p.Hook, p.Grace = runner.TemplateHook, 30*time.Second
	}
	if w.history.Behavior.ShortTemplateGrace {
		p.Grace = 5 * time.Second
	}
	w.pods = append(w.pods, p)
	if p.Kind != runner.JIT {
		w.kubelet(p, 0, w.schedule)
	}
	w.changed(p)
	return p
}

func (w *world) addGAROPod(name string) {
	p := w.addPod(name, "", "")
	p.Hook, p.Grace, p.LegacyFinalizer = runner.NoHook, 30*time.Second, true
	w.changed(p)
}

// changed stores a pod's new state, which reaches the informer later, in order for each pod but not across pods.
func (w *world) changed(p *pod) {
	w.revision++
	p.Revision = w.revision
	view, gone := p.Pod, p.gone
	w.cachedAt[p.Name] = times.Later(w.cachedAt[p.Name], w.now.Add(w.lag(StaleCache, 25*time.Second)))
	w.after(w.cachedAt[p.Name].Sub(w.now), func() {
		w.cached = slices.DeleteFunc(w.cached, func(c runner.Pod) bool { return c.Name == view.Name })
		if gone {
			w.deleted = append(w.deleted, view)
		} else {
			w.cached = append(w.cached, view)
		}
		w.enqueue()
	})
}

// kubelet does something for a pod after a while, unless its container has stopped by then.
func (w *world) kubelet(p *pod, delay time.Duration, do func(*pod)) {
	run := p.run
	w.after(delay, func() {
		if p.run == run && !p.gone && !p.nodeDead {
			do(p)
		}
	})
}

func (w *world) schedule(p *pod) {
	if w.noNodeFor(p) {
		w.blame(p, false)
		w.holdUp(p, runner.Pending, scheduleProblem, w.schedule)
		return
	}
	if w.claimBlocks(p) {
		w.holdUp(p, runner.Pending, scheduleProblem, w.schedule)
		return
	}
	p.Scheduled, p.Problem = w.now, nil
	w.changed(p)
	w.kubelet(p, w.between(300*time.Millisecond, 4*time.Second), w.startContainer)
}

func (w *world) holdUp(p *pod, phase runner.Phase, why *problem.Problem, retry func(*pod)) {
	if why != nil {
		w.becameTrue(why.Reason)
	}
	if p.Problem != why {
		p.Phase, p.Problem = phase, why
		w.changed(p)
	}
	w.kubelet(p, 10*time.Second, retry)
}

func (w *world) startContainer(p *pod) {
	switch {
	case p.Phase == runner.Restarting:
		p.Restarts++
	case w.under(MountFails):
		w.holdUp(p, runner.Pending, nil, w.startContainer)
		return
	case w.suffers(p, PullFails):
		w.holdUp(p, runner.Blocked, pullProblem, w.startContainer)
		return
	}
	if w.setupRefuses(p) {
		return
	}
	p.Phase, p.Problem, p.RunningContainers = runner.Running, nil, "runner"
	w.changed(p)
	// GARO's pods have no hook, so one that hangs is left for a person.
	if w.suffers(p, StartsHang) && p.Hook != runner.NoHook {
		return
	}
	w.kubelet(p, w.between(time.Second, 3*time.Second), func(p *pod) {
		if w.suffers(p, StartsCrash) || !w.connect(p) {
			code := w.random.IntN(2)
			if p.FailsUnlessRegistered {
				code = 1
			}
			w.exit(p, code, "")
		}
	})
}

// exit ends the runner container.
func (w *world) exit(p *pod, code int, cause runner.Cause) {
	w.log("%s exits with %d %s", p.Name, code, cause)
	w.disconnect(p)
	w.onExit(p, code)
	p.run++
	p.Phase, p.ExitCode, p.Cause, p.RunningContainers = runner.Ended, code, cause, ""
	if w.history.Behavior.StubbornSidecar && cause != runner.Evicted {
		p.RunningContainers = "sidecar"
	}
	restarts := p.Kind == runner.TokenAlways || p.Kind == runner.TokenOnFailure && code != 0
	if restarts && p.Deadline.IsZero() && cause != runner.Evicted {
		p.Phase = runner.Restarting
		w.kubelet(p, w.between(time.Second, 10*time.Second), w.startContainer)
	}
	w.changed(p)
	if !p.Deadline.IsZero() {
		w.removeWhenStopped(p)
	}
}

func (w *world) removeWhenStopped(p *pod) {
	delay := w.between(100*time.Millisecond, 2*time.Second)
	if p.RunningContainers != "" {
		delay += max(0, p.killAt.Sub(w.now))
	}
	w.kubelet(p, delay, w.removePod)
}

func (w *world) removePod(p *pod) {
	if p.LegacyFinalizer {
		if p.RunningContainers != "" {
			p.RunningContainers = ""
			w.changed(p)
		}
		w.kubelet(p, 5*time.Second, w.removePod)
		return
	}
	w.log("%s is gone", p.Name)
	p.gone = true
	w.pods = slices.DeleteFunc(w.pods, func(other *pod) bool { return other == p })
	w.onPodRemoved(p)
	w.changed(p)
}

// deletePod starts a pod's grace period, or shortens it in the API server alone.
func (w *world) deletePod(p *pod, grace time.Duration, byUs bool) {
	deadline := w.now.Add(grace)
	if !p.Deadline.IsZero() && p.Deadline.Before(deadline) {
		return
	}
	p.Deadline = deadline
	w.changed(p)
	if !p.killAt.IsZero() {
		return
	}
	p.killAt, p.stoppedByUs = deadline, byUs
	if p.Phase != runner.Running {
		p.run++
		w.removeWhenStopped(p)
		return
	}
	w.kubelet(p, w.between(0, 300*time.Millisecond), w.stop)
	w.kubelet(p, grace, w.terminate)
}

// stop is the preStop hook, and then SIGTERM.
func (w *world) stop(p *pod) {
	if p.Hook != runner.DrainHook || !p.working() {
		w.terminate(p)
	}
}

func (w *world) terminate(p *pod) {
	if !p.working() {
		w.exit(p, 0, "")
		return
	}
	if p.stoppedByUs {
		w.checkKill(p)
	}
	w.abortJob(p)
	w.exit(p, exitTerminated, "")
}

func (p *pod) working() bool { return p.session != nil && p.session.job != nil }

func (w *world) disrupt(p *pod, what What) {
	running := p.Phase == runner.Running
	switch {
	case p.nodeDead:
	case what == Evict:
		w.deletePod(p, p.Grace, false)
	case what == HastyDelete:
		w.deletePod(p, 3*time.Second, false)
	case what == DiskEviction && running:
		w.abortJob(p)
		w.exit(p, exitTerminated, runner.Evicted)
	case what == OutOfMemory && running:
		w.exit(p, exitKilled, runner.OOMKilled)
	case what == ListenerCrashes && running && w.history.Behavior.CrashExitsZero:
		w.exit(p, 0, "")
	case what == ListenerCrashes && running:
		w.exit(p, exitCrashed, runner.Crashed)
	case what == PodForceDelete && !p.LegacyFinalizer:
		w.disconnect(p)
		p.Deadline, p.forced = w.now, true
		w.removePod(p)
	case what == NodeDies && !p.Scheduled.IsZero():
		w.killNode(p)
	}
}

// killNode has the node controller notice, and the taint manager delete the pod, which never finishes terminating.
func (w *world) killNode(p *pod) {
	w.disconnect(p)
	p.nodeDead = true
	w.onNodeDied(p)
	w.onLooksLost(p)
	w.after(40*time.Second, func() {
		p.NodeSilent = true
		w.changed(p)
	})
	w.after(time.Minute, func() {
		p.Disruption = runner.NodeLost
		w.changed(p)
		w.deletePod(p, p.Grace, false)
	})
}
